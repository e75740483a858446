import { DO_NOT_DISRUPT, SAFE_TO_EVICT } from '../../../model/names.ts';
import { type DrainRule, pinned } from './rule.ts';

export const doNotDisrupt: DrainRule = (pod) => {
  if (pod.annotations[SAFE_TO_EVICT] === 'false') {
    return pinned('PodNotEvictable', pod, `is annotated ${SAFE_TO_EVICT}: "false".`);
  }
  if ((pod.annotations[DO_NOT_DISRUPT] ?? 'false') !== 'false') {
    return pinned('PodNotEvictable', pod, `is annotated ${DO_NOT_DISRUPT}.`);
  }
  return undefined;
};
