import { formatTaint, untolerated } from '../../model/taint.ts';
import { allowIf, type Predicate } from './predicate.ts';

export const taints: Predicate = {
  room: ({ spec }, host) => allowIf(!untolerated(host.taints, spec.tolerations)),
  explain({ spec }, host) {
    const taint = untolerated(host.taints, spec.tolerations);
    return `it does not tolerate the taint ${taint && formatTaint(taint)}`;
  },
};
