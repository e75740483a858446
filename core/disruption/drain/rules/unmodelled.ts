import { SAFE_TO_EVICT } from '../../../model/names.ts';
import { hasOwnScheduler } from '../../../model/pod.ts';
import type { DrainRule } from './rule.ts';
import { pinned } from './rule.ts';

/** An owner who marks a pod safe to evict vouches that its own scheduler places it where the default one would. */
export const unmodelled: DrainRule = (pod) => {
  const { spec, annotations } = pod;
  const unproven = 'so Lowtide cannot prove that it fits elsewhere.';
  if (spec.unmodelled) return pinned('UnmodelledRule', pod, `${spec.unmodelled}, ${unproven}`);
  if (!hasOwnScheduler(spec) || annotations[SAFE_TO_EVICT] === 'true') return undefined;
  const advice = `If that keeps the usual rules, annotate the pod ${SAFE_TO_EVICT}: "true".`;
  return pinned('UnmodelledRule', pod, `is placed by the scheduler ${spec.schedulerName}, ${unproven} ${advice}`);
};
