import type { NodeShape } from '../model/node.ts';

/** Part of the state: what a pool's nodes of one template version and type have shown. */
export interface LearnedShape extends NodeShape {
  /** A fingerprint of the group's template tags when this was learned. */
  declared: string;
  /** It was seen on a new node, so a label that the tags claim and it lacks is wrong, not merely newer. */
  fresh?: boolean;
  /** Only nodes that were still starting have shown it, so what it lacks may yet come. */
  young?: boolean;
  /** When the newest node that has shown it joined. */
  newest?: number;
  /** The declared taints that the pool's nodes lose as they start, as `key:Effect`. */
  shed?: string[];
}
