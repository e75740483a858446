import { type Reason, reason } from '../model/reason.ts';
import type { Candidate } from './candidates.ts';

/** Steps for new removals in one pass: a few seconds, and ten times what 5,000 ordinary nodes take on the defaults. */
const EFFORT = 1_000_000;

const WAITING = reason('AwaitingProof', 'There were too many nodes to try in this pass. A later one tries it.');

/** Bounds the search for nodes that can go. A pass that runs out names the node at which the next one goes on. */
export class Turns {
  /** The first node that this pass had no effort left for. */
  next?: string;
  private readonly hadTheirs: ReadonlySet<Candidate>;
  private limit?: number;

  constructor(order: readonly Candidate[], resumeAt: string | undefined) {
    const position = resumeAt === undefined ? -1 : order.findIndex(({ node }) => node.name === resumeAt);
    this.hadTheirs = new Set(position < 0 ? [] : order.slice(0, position));
  }

  /** Why the node is not tried now. `steps` are all that this pass's proofs have taken. */
  hold(candidate: Candidate, steps: number): Reason | undefined {
    const { node, movable, waited } = candidate;
    // A removal under way is proved again in every pass, and an empty node costs nothing.
    if (node.closure || movable.length + waited.length === 0) return undefined;
    if (this.hadTheirs.has(candidate)) return WAITING;
    this.limit ??= steps + EFFORT;
    if (steps < this.limit) return undefined;
    this.next ??= node.name;
    return WAITING;
  }
}
