import type { Config } from '../config/config.ts';
import { LEAD_AFTER_REQUEST } from '../observe/nights.ts';
import { isMarked } from '../observe/sleepers.ts';
import type { Cluster } from '../ports.ts';
import type { Snapshot } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { largest } from '../support/collections.ts';
import { messageOf, RefusedError } from '../support/errors.ts';

/** What only sleep needs. Its roles are optional, so a list that fails holds back sleep and nothing else. */

const LISTS = ['rollouts', 'cronJobs', 'scaledObjects', 'backends', 'services'] as const;

export const mayHaveSleepers = ({ workloads, inbox }: Snapshot, config: Config, state: State): boolean =>
  config.schedules.some(({ sleep }) => sleep) ||
  state.sleep?.marked === true ||
  inbox.some((item) => item.kind === 'sleep' && item.asleep) ||
  workloads.some(isMarked);

export async function readSleep(cluster: Cluster, { sleep }: State): Promise<Partial<Snapshot>> {
  const holdsRollouts = Object.keys(sleep?.copies ?? {}).some((key) => key.startsWith('Rollout '));
  const gaps: string[] = [];
  const read = async (kind: (typeof LISTS)[number]) => {
    try {
      const { items, problems } = await cluster.list(kind, { optional: true });
      gaps.push(...problems);
      return [kind, items];
    } catch (error) {
      // A role without Rollouts is refused them even where there are none. The plan names those that then stay awake.
      if (kind !== 'rollouts' || !(error instanceof RefusedError) || holdsRollouts) gaps.push(messageOf(error));
      return [kind, []];
    }
  };
  return { ...Object.fromEntries(await Promise.all(LISTS.map(read))), sleepGap: gaps.sort()[0] };
}

/** Whether nodes may be launched for workloads that have no pods yet. */
export function wakesSoon({ sleep }: State, { schedules }: Config, now: number): boolean {
  const lead = largest(schedules, (it) => it.lead);
  return sleep?.namespaces.some(({ until }) => until - now <= Math.max(lead, LEAD_AFTER_REQUEST)) === true;
}
