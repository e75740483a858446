import { type DrainRule, pinned } from './rule.ts';

export const unmodelled: DrainRule = (pod) =>
  pod.spec.unmodelled
    ? pinned('UnmodelledRule', pod, `${pod.spec.unmodelled}, so Lowtide cannot prove that it fits elsewhere.`)
    : undefined;
