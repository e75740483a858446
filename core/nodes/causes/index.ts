import type { Reason } from '../../model/reason.ts';
import type { World } from '../../world.ts';
import type { Candidate } from '../candidates.ts';
import type { Cause, Fate, Manner } from './cause.ts';
import { ceiling } from './ceiling.ts';
import { cheaper } from './cheaper.ts';
import { emptyCluster } from './empty-cluster.ts';
import { interruption } from './interruption.ts';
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

export function askCauses(ask: (cause: Cause) => Fate | undefined): Fate | undefined {
  for (const cause of CAUSES) {
    const fate = ask(cause);
    if (fate) return fate;
  }
  return undefined;
}

/** The first cause for which the node should be replaced. */
export function expiryOf(candidate: Candidate, world: World): { cause: Cause; reason: Reason } | undefined {
  for (const cause of CAUSES) {
    const why = cause.expires?.(candidate, world);
    if (why) return { cause, reason: why };
  }
  return undefined;
}

/** A name that this release does not know gets the most careful manner. */
export const mannerOf = (name: string | undefined): Manner => CAUSES.find((cause) => cause.name === name) ?? surplus;
