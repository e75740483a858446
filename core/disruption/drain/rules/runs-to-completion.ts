import { SAFE_TO_EVICT, SPARK_ROLE } from '../../../model/names.ts';
import { hasReplacingOwner, neverFinishes, type Pod, qualifiedName } from '../../../model/pod.ts';
import { reason } from '../../../model/reason.ts';
import type { DrainRule } from './rule.ts';
import { pinned } from './rule.ts';

function whatItIs(pod: Pod): string | undefined {
  const { annotations, labels, owner } = pod;
  if (annotations[SAFE_TO_EVICT] === 'true') return undefined;
  if (annotations[SAFE_TO_EVICT] === 'on-completion') return 'is safe to evict only on completion';
  if (labels[SPARK_ROLE]) return `is a Spark ${labels[SPARK_ROLE]}`;
  if (!owner) return 'has no controller to replace it';
  return hasReplacingOwner(pod) ? undefined : `belongs to ${owner.kind} ${owner.name}`;
}

/** Builds, jobs and anything else that an eviction would lose. */
export const runsToCompletion: DrainRule = (pod) => {
  const what = whatItIs(pod);
  if (!what) return undefined;
  if (neverFinishes(pod)) {
    const advice = pod.owner ? 'If its owner starts it again elsewhere' : 'Delete it, or if it may be lost';
    return pinned(
      'NeverFinishes',
      pod,
      `${what} and always restarts, so it will not end. ${advice}, annotate it ${SAFE_TO_EVICT}: "true".`,
    );
  }
  return {
    kind: 'waited',
    reason: reason('RunningJob', `Pod ${qualifiedName(pod)} ${what}, so it is left to finish.`),
  };
};
