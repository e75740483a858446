import { sumBy } from 'es-toolkit';
import type { Config } from '../../../core/config/config.ts';
import { usableOf } from '../../../core/groups/new-node.ts';
import { inZone } from '../../../core/groups/template.ts';
import { mayRunOn } from '../../../core/model/admission.ts';
import { SECOND } from '../../../core/model/duration.ts';
import { hasReplacingOwner } from '../../../core/model/pod.ts';
import type { RecordedPool } from '../../../core/stored/record.ts';
import { groupBy, sortBy } from '../../../core/support/collections.ts';
import { Ledger } from '../scenarios/ledger.ts';
import type { Result } from '../scenarios/results.ts';
import { evictionsIn } from './evictions.ts';
import { priceIn, shapeIn } from './groups.ts';
import { type Measure, totalOf } from './measure.ts';
import type { PodLife, Stretch } from './stretch.ts';
import { movesIn } from './work.ts';

/** What really happened, kept in the same ledgers as a simulated run, up to the same moment and at the same times. */
export function measureActual(
  stretch: Stretch,
  config: Config,
  { end, times }: Pick<Result, 'end' | 'times'>,
): Measure {
  const { start } = stretch;
  const daemons = Array.from(stretch.daemonSets.values(), (it) => ({ ...it, claims: [] }));
  const ledgers = new Map(
    Array.from(stretch.pools, ([name, pool]) => {
      const shape = inZone(shapeIn(pool), pool.zones[0] ?? '', {});
      return [name, new Ledger(name, shape, usableOf(shape, daemons))];
    }),
  );
  const all = [...ledgers.values()];
  const ledgerOf = ({ node, shape }: PodLife) =>
    node ? ledgers.get(node.pool) : all.find((it) => mayRunOn(shape.spec, it.shape));

  const events: { at: number; run(): void }[] = [];
  const on = (at: number | undefined, run: () => void) => {
    if (at !== undefined && at <= end) events.push({ at: Math.max(start, at), run });
  };
  let peakNodes = 0;
  for (const [i, { pool, from, until, initial }] of stretch.nodes.entries()) {
    const ledger = ledgers.get(pool) as Ledger;
    on(from, () => {
      ledger.start(String(i), from);
      if (!initial) ledger.counts.launches++;
      peakNodes = Math.max(
        peakNodes,
        sumBy(all, ({ running }) => running.size),
      );
    });
    on(until, () => ledger.stop(String(i), until ?? end));
  }

  const [moves, evictions] = [movesIn(stretch), evictionsIn(stretch, config)];
  const present = new Map<PodLife, { spec: PodLife['shape']['spec']; nodeName?: string; ledger?: Ledger }>();
  for (const life of stretch.pods.filter(({ outside }) => !outside)) {
    const { createdAt, boundAt, leftAt, initial, shape, node } = life;
    const pod = { spec: shape.spec, nodeName: undefined as string | undefined, ledger: ledgerOf(life) };
    on(createdAt, () => present.set(life, pod));
    on(boundAt, () => {
      pod.nodeName = node?.name ?? 'unnamed';
      if (!initial)
        pod.ledger?.waits.push(Math.max(0, Math.round(((boundAt ?? 0) - Math.max(start, createdAt)) / SECOND)));
    });
    on(leftAt, () => {
      present.delete(life);
      if (pod.ledger && moves.has(life)) pod.ledger.counts.podsMoved++;
      if (pod.ledger && evictions.has(life) && !hasReplacingOwner(shape)) pod.ledger.counts.jobsLost++;
    });
  }
  for (const time of times) {
    on(time, () => {
      const byLedger = groupBy(present.values(), ({ ledger }) => ledger);
      for (const ledger of all) ledger.sample(byLedger.get(ledger) ?? []);
    });
  }
  for (const { run } of sortBy(events, ({ at }) => [at])) run();

  const waiting = [...present.values()].filter(({ nodeName }) => !nodeName);
  const pools = all.map((ledger) => {
    const pool = stretch.pools.get(ledger.name) as RecordedPool;
    const result = ledger.result(
      priceIn(ledger.name, pool, config),
      waiting.filter((it) => it.ledger === ledger).length,
      end,
    );
    return { ...result, nodeGroup: pool.nodeGroup };
  });
  const totals = totalOf(
    pools,
    all.flatMap(({ waits }) => waits),
  );
  const nothing = { decisions: [], replacements: [], warnings: [] };
  return {
    result: { ...totals, ...nothing, peakNodes, neverStarted: waiting.length, start, end, times, pools },
    waits: new Map(all.map(({ name, waits }) => [name, waits])),
  };
}
