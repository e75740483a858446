import { sumBy } from 'es-toolkit';
import type { DisruptionPolicy } from '../../model/disruption.ts';
import { poolNameOf } from '../../model/family-names.ts';
import type { ReplacementPlan } from '../../model/plan.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import type { World } from '../../observe/world.ts';
import { groupBy } from '../../support/collections.ts';
import { timestamp } from '../../support/text.ts';
import type { Candidate } from '../candidates.ts';
import type { Swap } from './swap.ts';
import { launchOf } from './swap.ts';

/** A replacement that has been proved, and has not begun. */
export interface Proposal extends Swap {
  readonly cause: DisruptionPolicy;
  readonly reason: Reason;
}

/** A replacement begins only while fewer nodes than this are being replaced or drained. */
export const atOnce = ({ config, pools }: World): number =>
  config.replaceAtOnce ?? Math.max(1, Math.floor(pools.reduce((nodes, { members }) => nodes + members.length, 0) / 10));

/** Why its replacement is not tried again yet. */
export function holdAfterFailure({ machine }: Candidate, { now }: World): Reason | undefined {
  const after = machine.memory?.replacement?.after ?? 0;
  return now < after
    ? reason('Resting', `Its replacement was given up, and is tried again at ${timestamp(after)}.`)
    : undefined;
}

/** Counts by group, as counts by the pools that people know. */
export const byWholePools = (launch: Readonly<Record<string, number>>): Record<string, number> =>
  Object.fromEntries(
    Array.from(
      groupBy(Object.entries(launch), ([group]) => poolNameOf(group)),
      ([pool, its]) => [pool, sumBy(its, ([, count]) => count)],
    ),
  );

export const replacementPlan = (proposal: Proposal): ReplacementPlan => ({
  nodes: proposal.old.map(({ node }) => node.name).sort(),
  launch: byWholePools(launchOf(proposal)),
  savesPerHour: proposal.savesPerHour,
  reason: proposal.reason,
});
