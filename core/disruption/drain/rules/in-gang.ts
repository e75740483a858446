import { gangNameOf } from '../../../model/batch.ts';
import type { DrainRule } from './rule.ts';
import { pinned } from './rule.ts';

/** Volcano makes a group of one for each pod that names none, under this prefix. */
const OF_ONE = 'podgroup-';

export const inGang: DrainRule = (pod) => {
  const name = gangNameOf(pod);
  return name && !name.startsWith(OF_ONE)
    ? pinned('InGang', pod, `is of the PodGroup ${name}, which would stop without it.`)
    : undefined;
};
