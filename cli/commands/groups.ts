import { sumBy } from 'es-toolkit';
import { stringify } from 'yaml';
import { rangeQueries } from '../../core/groups/family/blueprint.ts';
import { COMMON_TYPES } from '../../core/groups/family/common-types.ts';
import { groupsToPrice } from '../../core/groups/family/possible-groups.ts';
import { managedGroups } from '../../core/groups/managed.ts';
import { locationOf } from '../../core/model/catalog.ts';
import { hasAccelerator } from '../../core/model/resources.ts';
import { observe } from '../../core/observe/observe.ts';
import { readAndDecide } from '../../core/pass/planning.ts';
import { withListPrices } from '../../core/pass/read-prices.ts';
import { initialState } from '../../core/stored/state.ts';
import { own } from '../../core/support/collections.ts';
import { listOf } from '../../core/support/text.ts';
import type { SuggestedGroup, Suggestion } from '../../core/tools/suggest-groups.ts';
import { asIfLoosened, suggestFor, withTrials } from '../../core/tools/suggest-groups.ts';
import { apiOf, readHandlers } from '../../infra/adapters/aws/recorded-api.ts';
import { isRecordFile } from '../../infra/adapters/files/record.ts';
import { stageBusiest } from '../../infra/simulator/verdict/busiest.ts';
import { addTypesToChoose } from '../../infra/simulator/world/instance-types.ts';
import type { InputOptions } from '../inputs.ts';
import { openInputs, sourcesOf } from '../inputs.ts';
import { printAsIs, printJson } from '../output.ts';
import { type RecordOptions, readRecord } from '../record-inputs.ts';

/** Room to grow, over what the work needs today. */
const ceilingOf = ({ nodes }: SuggestedGroup) => Math.max(10, 3 * nodes);

/** Terraform would expand these inside a string. */
const hcl = (value: unknown) => JSON.stringify(value).replace(/([$%])\{/g, '$1$1{');

const EFFECTS: Record<string, string> = {
  NoSchedule: 'NO_SCHEDULE',
  NoExecute: 'NO_EXECUTE',
  PreferNoSchedule: 'PREFER_NO_SCHEDULE',
};

function terraform(suggestions: readonly Suggestion[], cluster: string): string[] {
  const resources = suggestions.flatMap(({ groups, source, labels, taints }) =>
    groups.flatMap((group) => [
      '',
      `resource "aws_eks_node_group" ${hcl(`lowtide_${group.name}`)} {`,
      `  cluster_name    = ${hcl(cluster)}`,
      `  node_group_name = ${hcl(group.name)}`,
      '  node_role_arn   = var.node_role_arn',
      `  subnet_ids      = ${source.subnets ? hcl(source.subnets) : 'var.subnet_ids'}`,
      `  instance_types  = ${hcl(group.instanceTypes)}`,
      `  capacity_type   = "${group.market === 'spot' ? 'SPOT' : 'ON_DEMAND'}"`,
      `  labels          = ${hcl(labels)}`,
      ...taints.flatMap(({ key, value = '', effect }) => [
        '  taint {',
        `    key    = ${hcl(key)}`,
        `    value  = ${hcl(value)}`,
        `    effect = ${hcl(own(EFFECTS, effect) ?? effect)}`,
        '  }',
      ]),
      '  scaling_config {',
      '    min_size     = 0',
      '    desired_size = 0',
      `    max_size     = ${ceilingOf(group)}`,
      '  }',
      '  lifecycle {',
      '    ignore_changes = [scaling_config[0].desired_size]',
      '  }',
      '}',
    ]),
  );
  const variable = (name: string, type: string) => ['', `variable "${name}" {`, `  type = ${type}`, '}'];
  return [
    ...variable('node_role_arn', 'string'),
    ...(suggestions.every(({ source }) => source.subnets) ? [] : variable('subnet_ids', 'list(string)')),
    ...resources,
  ];
}

function eksctl(suggestions: readonly Suggestion[], cluster: string): string[] {
  const managedNodeGroups = suggestions.flatMap(({ groups, source, labels, taints }) =>
    groups.map((group) => ({
      name: group.name,
      instanceTypes: group.instanceTypes,
      spot: group.market === 'spot',
      minSize: 0,
      desiredCapacity: 0,
      maxSize: ceilingOf(group),
      ...(source.subnets ? { subnets: source.subnets } : { availabilityZones: source.zones }),
      labels,
      taints,
    })),
  );
  const metadata = { name: cluster, region: locationOf(suggestions[0]?.source ?? { zones: [] }) };
  const file = { apiVersion: 'eksctl.io/v1alpha5', kind: 'ClusterConfig', metadata, managedNodeGroups };
  return ['', ...stringify(file, { aliasDuplicateObjects: false }).trimEnd().split('\n')];
}

function summary({ pool, groups, today, suggested, estimated }: Suggestion): string[] {
  const saving = today > suggested ? `saves $${today - suggested} a month` : 'would save nothing';
  return [
    `# ${pool}: ${saving}, from $${today} to $${suggested}${estimated ? ', by estimated prices' : ''}.`,
    ...groups.map(({ nodes, instanceTypes, market }) => `#   ${nodes} of ${listOf(instanceTypes)} (${market})`),
  ];
}

async function fromRecord(file: string | undefined, options: RecordOptions) {
  const recorded = await readRecord(file, options);
  const { world, config, usualShares } = stageBusiest(recorded.period, recorded.config);
  const dump = { kube: world.cluster, aws: world.account.records, problems: [] };
  return { kube: dump.kube, aws: apiOf(readHandlers(dump.aws)), now: world.clock.now(), dump, config, usualShares };
}

export async function groupsCommand(
  files: string[],
  options: InputOptions & RecordOptions & { format: string; json?: boolean },
): Promise<void> {
  const [file] = files;
  const isRecord = file === undefined ? options.since !== undefined : files.length === 1 && isRecordFile(file);
  const inputs = isRecord
    ? await fromRecord(file, options)
    : { ...(await openInputs(files, options)), usualShares: undefined };
  const { config, now, dump, usualShares } = inputs;
  const sources = sourcesOf(inputs);
  const today = await readAndDecide(sources, config, initialState());
  const world = observe(today.snapshot, initialState(), config, now);
  const pools = world.pools.filter(
    ({ family, template }) => !family && !hasAccelerator(template?.shape.allocatable ?? {}),
  );
  const trials = withTrials(config, pools);
  if (dump && dump.aws.InstanceTypes.length < Object.keys(COMMON_TYPES).length) addTypesToChoose(dump.aws, trials);
  const { groups } = today.snapshot;
  const read = await sources.cloud.catalog(
    managedGroups(groups, config),
    today.snapshot.catalog,
    now,
    rangeQueries(groups, trials),
  );
  const unpriced = asIfLoosened({ ...today.snapshot, catalog: read });
  const catalog = await withListPrices(sources.cloud, groupsToPrice(unpriced, trials), unpriced.catalog, now);
  const all = pools.flatMap(
    (pool) => suggestFor(pool, world, { ...unpriced, catalog }, trials, usualShares?.get(pool.name)) ?? [],
  );
  const worthwhile = all.filter((it) => it.suggested < it.today);
  const savesPerMonth = sumBy(worthwhile, (it) => it.today - it.suggested);
  if (options.json) return printJson({ savesPerMonth, pools: all.map(({ source, ...rest }) => rest) });
  printAsIs([
    `# These groups would save $${savesPerMonth} a month, were the load to stay as it is and be packed afresh.`,
    ...(isRecord ? ["# They are sized for each pool's busiest moment, and the dollars are for its mean size."] : []),
    ...all.flatMap(summary),
    ...(worthwhile.length ? (options.format === 'eksctl' ? eksctl : terraform)(worthwhile, config.cluster) : []),
  ]);
}
