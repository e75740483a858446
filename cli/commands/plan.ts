import { uniqBy } from 'es-toolkit';
import { published, summarize } from '../../core/model/action.ts';
import type { Plan, PoolPlan } from '../../core/model/plan.ts';
import { titleOf, withTitles } from '../../core/model/pool-names.ts';
import { formatReason } from '../../core/model/reason.ts';
import { groupBy } from '../../core/support/collections.ts';
import { listOf } from '../../core/support/text.ts';
import { launchLine } from '../../core/tools/explain/views.ts';
import type { Dump } from '../../infra/adapters/files/dump.ts';
import { type InputOptions, planFor } from '../inputs.ts';
import { print, printJson } from '../output.ts';
import { table } from '../table.ts';

const priceOf = ({ price, priceSource }: PoolPlan) =>
  price === undefined
    ? priceSource
      ? 'by type'
      : '?'
    : `${price.toFixed(3)}${priceSource === 'estimate' ? ' (estimate)' : ''}`;

/** One row for each set of things that share all their other cells. */
function grouped<T extends { name: string }>(entries: readonly T[], cellsOf: (entry: T) => string[]): string[][] {
  const groups = [...groupBy(entries, (entry) => cellsOf(entry).join('\n')).values()];
  return groups.map((group) => [
    listOf(
      group.map(({ name }) => name),
      1,
    ),
    ...cellsOf(group[0] as T),
  ]);
}

function render({
  pools,
  launches,
  pods,
  demand,
  nodes,
  replacements,
  hpas,
  workloads,
  actions,
  warnings,
  withheld,
}: Plan): string[] {
  const titled = withTitles(pools);
  const floors = hpas.filter(({ reason }) => reason.code !== 'OwnerMinimum');
  return [
    ...table(
      ['POOL', 'TYPES', 'PRICE', 'MIN', 'MAX', 'DESIRED', 'TARGET'],
      pools.map((it) => [titleOf(it), listOf(it.instanceTypes, 2), priceOf(it), it.min, it.max, it.desired, it.target]),
    ),
    ...pools
      .filter(({ reason }) => reason.code === 'Outdated')
      .flatMap((it) => [`${titleOf(it)}: ${it.reason.message}`, '']),
    ...(pools.length ? [] : ['No Auto Scaling group is managed. Check the cluster name and the discovery tags.', '']),
    ...table(
      ['LAUNCH IN', 'NODES', 'MARKET', 'ZONE', 'PRICE', 'TYPES'],
      launches.map((it) => [it.pool, it.count, it.market, it.zone, it.price.toFixed(3), listOf(it.instanceTypes)]),
    ),
    ...table(
      ['PENDING POD', 'OUTCOME', 'WHY'],
      grouped(pods, (it) => [it.outcome, formatReason(it.reason)]),
    ),
    ...table(
      ['EXPECTED', 'PODS', 'WHY'],
      demand.map((it) => [it.source, it.pods, formatReason(it.reason)]),
    ),
    ...table(
      ['NODE', 'POOL', 'REMOVABLE', 'WHY'],
      grouped(nodes, (it) => [titled(it.pool ?? '-'), it.removable ? 'yes' : 'no', formatReason(it.reason)]),
    ),
    ...table(
      ['REPLACE', 'WITH', 'SAVES/H', 'WHY'],
      replacements.map((it) => [
        listOf(it.nodes),
        titled(launchLine(it)),
        it.savesPerHour.toFixed(3),
        formatReason(it.reason),
      ]),
    ),
    ...table(
      ['HPA', 'MIN', 'TARGET', 'WHY'],
      floors.map((it) => [it.name, it.minReplicas, it.target, formatReason(it.reason)]),
    ),
    ...table(
      ['WORKLOAD', 'KIND', 'STATE', 'WHY'],
      grouped(workloads, (it) => [it.kind, it.state, formatReason(it.reason)]),
    ),
    ...table(
      ['WARNING', 'WHY'],
      uniqBy(warnings, formatReason).map(({ code, message }) => [
        code,
        code === 'LeftBehind' ? message : titled(message),
      ]),
    ),
    ...table(
      ['ACTION', 'ON', 'WHY'],
      actions.map(published).map((it) => [it.type, titled(summarize(it)), formatReason(it.reason)]),
    ),
    ...(actions.length ? [] : ['Nothing to do.']),
    ...(withheld ? [`A pass would not act. ${formatReason(withheld)}`] : []),
  ];
}

/** Without pods every node looks empty, without nodes no instance has joined, and without groups nothing can be planned. */
function lacking({ kube, aws, header }: Dump): string[] {
  if (header) return [];
  return [
    ...(kube.all('Node').length && !kube.all('Pod').length ? ['pods'] : []),
    ...(!kube.all('Node').length && aws.AutoScalingGroups.some((it) => it.Instances?.length) ? ['nodes'] : []),
    ...(aws.AutoScalingGroups.length ? [] : ['Auto Scaling groups']),
  ];
}

export async function plan(files: string[], options: InputOptions & { json?: boolean }): Promise<void> {
  const { plan, dump } = await planFor(files, options);
  // Notes and timers are the pass's own business, and no part of the JSON contract.
  const { notes, nextLook, ...shown } = plan;
  if (options.json) return printJson({ ...shown, actions: shown.actions.map(published) });
  print([
    ...render(plan),
    ...(dump ? lacking(dump) : []).map((what) => `The files hold no ${what}, so this plan may mislead.`),
  ]);
}
