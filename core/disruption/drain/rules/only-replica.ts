import { SAFE_TO_EVICT } from '../../../model/names.ts';
import { type DrainRule, pinned } from './rule.ts';

/** Moving a Jenkins controller or a lone database is an outage. */
export const onlyReplica: DrainRule = (pod, context) => {
  if (pod.owner?.kind !== 'StatefulSet' || pod.annotations[SAFE_TO_EVICT] === 'true') return undefined;
  if (context.replicasOf(pod) > 1) return undefined;
  const why = `is the only replica of StatefulSet ${pod.owner.name}. Annotate it ${SAFE_TO_EVICT}: "true" if it may move.`;
  return pinned('OnlyReplica', pod, why);
};
