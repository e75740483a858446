import type { Reason } from '../../model/reason.ts';
import type { World } from '../../world.ts';
import type { Candidate } from '../candidates.ts';
import type { Cause, Fate } from './cause.ts';
import { ceiling } from './ceiling.ts';
import { cheaper } from './cheaper.ts';
import { emptyCluster } from './empty-cluster.ts';
import { interruption } from './interruption.ts';
import type { Manner } from './manner.ts';
import { maxAge } from './max-age.ts';
import { outdated } from './outdated.ts';
import { rebalance } from './rebalance.ts';
import { surplus } from './surplus.ts';
import { unready } from './unready.ts';

/** Among causes with the same hook, the first with an answer decides. */
const CAUSES: readonly Cause[] = [
  interruption,
  unready,
  emptyCluster,
  ceiling,
  surplus,
  rebalance,
  outdated,
  maxAge,
  cheaper,
];

/** Asks each cause that has the hook. */
function asking<Given extends unknown[]>(
  hookOf: (cause: Cause) => ((...given: Given) => Fate | undefined) | undefined,
) {
  const hooks = CAUSES.flatMap((cause) => hookOf(cause) ?? []);
  return (...given: Given): Fate | undefined => {
    for (const hook of hooks) {
      const fate = hook(...given);
      if (fate) return fate;
    }
    return undefined;
  };
}

export const anyCause = {
  compels: asking((cause) => cause.compels),
  condemns: asking((cause) => cause.condemns),
  chooses: asking((cause) => cause.chooses),
  closes: asking((cause) => cause.closes),
};

/** The first cause for which the node should be replaced. */
export function expiryOf(candidate: Candidate, world: World): { cause: Cause; reason: Reason } | undefined {
  for (const cause of CAUSES) {
    const why = cause.expires?.(candidate, world);
    if (why) return { cause, reason: why };
  }
  return undefined;
}

const BY_NAME = new Map<string | undefined, Manner>(CAUSES.map((cause) => [cause.name, cause]));

/** A name that this release does not know gets the most careful manner. */
export const mannerOf = (name: string | undefined): Manner => BY_NAME.get(name) ?? surplus;
