import { isFinished, isNodeAgent } from '../../../model/pod.ts';
import { type DrainRule, ENDING, EXEMPT } from './rule.ts';

export const notWork: DrainRule = (pod) => {
  if (isFinished(pod) || isNodeAgent(pod)) return EXEMPT;
  return pod.deletedAt === undefined ? undefined : ENDING;
};
