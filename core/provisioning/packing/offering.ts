import type { Pool } from '../../groups/pool.ts';
import { HOSTNAME } from '../../model/names.ts';
import type { Host } from '../../scheduling/host.ts';
import type { Route } from './need.ts';

export interface Stock {
  left: number;
}

/** Empty nodes of one kind that the packer may use. */
export interface Offering {
  readonly pool: Pool;
  readonly route: Extract<Route, 'arriving' | 'launch'>;
  /** A node with its DaemonSets, which is not in the layout. */
  readonly sample: Host;
  /** Shared among the zones of a group, since the group picks the zone. */
  readonly stock: Stock;
  /** The offerings for all the zones in which the node may turn up, this one included. */
  readonly siblings: readonly Offering[];
  /** The pool's nodes in this zone, for balance. */
  population: number;
}

export interface Market {
  /** Nodes that are on their way whatever this pass decides. */
  readonly upcoming: readonly Offering[];
  /** Nodes that could be asked for. Pools that cannot launch are here too, with no stock. */
  readonly extra: readonly Offering[];
  /** What `maxNodes` leaves. */
  readonly overall: Stock;
}

export function hostFrom({ sample }: Offering, name: string): Host {
  const labels = { ...sample.labels, [HOSTNAME]: name };
  return { ...sample, name, labels, free: [...sample.free], pods: new Map(sample.pods) };
}
