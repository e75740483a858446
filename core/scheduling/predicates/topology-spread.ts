import type { Host } from '../host.ts';
import type { TopologyRules } from '../topology.ts';
import { allowIf, type Predicate } from './predicate.ts';

function roomUnder({ constraint, counter, self }: TopologyRules['spread'][number], host: Host): number {
  const count = counter.countAt(host);
  if (count === undefined) return 0;
  const fewest = (counter.domains?.size ?? 0) < constraint.minDomains ? 0 : counter.fewest();
  const slack = constraint.maxSkew + fewest - count;
  return self ? Math.max(0, slack) : allowIf(slack >= 0);
}

export const topologySpread: Predicate = {
  room(_, host, { spread }) {
    let room = Infinity;
    for (const rule of spread) room = Math.min(room, roomUnder(rule, host));
    return room;
  },
  explain(_, host, { spread }) {
    const rule = spread.find((it) => roomUnder(it, host) === 0);
    const key = rule?.constraint.topologyKey;
    return rule?.counter.countAt(host) === undefined
      ? `its topology spread needs the node label ${key}`
      : `its topology spread over ${key} would pass maxSkew ${rule.constraint.maxSkew}`;
  },
};
