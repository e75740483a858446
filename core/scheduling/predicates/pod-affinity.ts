import { formatSelector } from '../../model/selector.ts';
import { allowIf, type Predicate } from './predicate.ts';

export const podAffinity: Predicate = {
  room(_, host, { affinity }) {
    const counts = affinity.map(({ counter }) => counter.countAt(host));
    if (counts.includes(undefined)) return 0;
    // The first of a set of pods that want each other may go anywhere.
    return allowIf(!counts.includes(0) || affinity.every(({ counter, self }) => self && counter.isEmpty));
  },
  explain: ({ spec }) =>
    `its pod affinity needs ${spec.affinity
      .map((term) => `a pod with ${formatSelector(term.selector)} in the same ${term.topologyKey}`)
      .join(' and ')}`,
};
