import type { Predicate } from './predicate.ts';

export const podAntiAffinity: Predicate = {
  room(_, host, { antiAffinity }) {
    let room = Infinity;
    for (const { counter, self } of antiAffinity) {
      const count = counter.countAt(host);
      if (count) return 0;
      if (count === 0 && self) room = 1;
    }
    return room;
  },
  explain(_, host, { antiAffinity }) {
    const key = antiAffinity.find(({ counter }) => counter.countAt(host))?.counter.topologyKey;
    return `pod anti-affinity keeps it from a pod in the same ${key}`;
  },
};
