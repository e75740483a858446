import { isInPool } from '../../model/family-names.ts';
import { selectsNode } from '../../model/node.ts';
import { formatSelector } from '../../model/selector.ts';
import type { Host, PodClass } from '../host.ts';
import { allowIf, type Predicate } from './predicate.ts';

const unmet = ({ spec }: PodClass, host: Host) =>
  spec.nodeSelectors.find((terms) => !selectsNode(terms, host, host.name, 'every'));

export const nodeAffinity: Predicate = {
  room: (podClass, host) => allowIf((!podClass.pool || isInPool(host.pool, podClass.pool)) && !unmet(podClass, host)),
  explain(podClass, host) {
    const terms = unmet(podClass, host);
    return terms
      ? `the node's labels do not match ${terms.map(formatSelector).join(' or ')}`
      : 'it is for another pool';
  },
};
