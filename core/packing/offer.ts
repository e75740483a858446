import { HOSTNAME } from '../model/names.ts';
import type { Pool } from '../pools/pool.ts';
import type { Host } from '../scheduling/host.ts';
import type { Route } from './need.ts';

export interface Stock {
  left: number;
}

/** Empty nodes of one kind that the packer may use. */
export interface Offer {
  readonly pool: Pool;
  readonly route: Extract<Route, 'arriving' | 'launch'>;
  /** A node with its DaemonSets, which is not in the layout. */
  readonly sample: Host;
  /** Shared among the zones of a group, since the group picks the zone. */
  readonly stock: Stock;
  /** The offers for all the zones in which the node may turn up, this one included. */
  readonly siblings: readonly Offer[];
  /** The pool's nodes in this zone, for balance. */
  population: number;
}

export interface Market {
  /** Nodes that are on their way whatever this pass decides. */
  readonly upcoming: readonly Offer[];
  /** Nodes that could be asked for. Pools that cannot launch are here too, with no stock. */
  readonly extra: readonly Offer[];
  /** What `maxNodes` leaves. */
  readonly overall: Stock;
}

export function hostFrom({ sample }: Offer, name: string): Host {
  const labels = { ...sample.labels, [HOSTNAME]: name };
  return { ...sample, name, labels, free: [...sample.free], pods: new Map(sample.pods) };
}
