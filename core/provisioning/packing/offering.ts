import type { Pool } from '../../groups/pool.ts';
import { HOSTNAME } from '../../model/names.ts';
import type { Host } from '../../scheduling/host.ts';
import type { Layout } from '../../scheduling/layout.ts';
import type { Route } from './need.ts';

export interface Stock {
  left: number;
}

export interface Draw {
  readonly stock: Stock;
  /** For each node. */
  readonly amount: number;
  /** For when it has run out. */
  readonly why: string;
}

/** Empty nodes of one kind that the packer may use. */
export interface Offering {
  readonly pool: Pool;
  readonly route: Extract<Route, 'arriving' | 'launch'>;
  /** A node with its DaemonSets, which is not in the layout. */
  readonly sample: Host;
  /** Shared among the zones of a group, since the group picks the zone. */
  readonly stock: Stock;
  /** What else each node uses up. */
  readonly draws: readonly Draw[];
  /** Its nodes are paid for anyway. */
  readonly prepaid?: boolean;
  /** Others like it have just failed to launch. */
  readonly doubtful?: boolean;
  /** The offerings for all the zones in which the node may turn up, this one included. */
  readonly siblings: readonly Offering[];
  /** The pool's nodes in this zone, for balance. */
  readonly population: { nodes: number };
}

export interface Market {
  /** Nodes that are on their way whatever this pass decides. */
  readonly upcoming: readonly Offering[];
  /** Nodes that could be asked for. Pools that cannot launch are here too, with no stock. */
  readonly extra: readonly Offering[];
  /** What `maxNodes` leaves. */
  readonly overall: Stock;
}

export const isInStock = ({ stock, draws }: Offering): boolean =>
  stock.left > 0 && draws.every((it) => it.stock.left >= it.amount);

/** Takes one node out of the stocks, until the layout's trial is undone. */
export function takeOne({ stock, draws }: Offering, overall: Stock, layout: Layout): void {
  layout.adjust(stock, 'left', -1);
  layout.adjust(overall, 'left', -1);
  for (const it of draws) layout.adjust(it.stock, 'left', -it.amount);
}

export function hostFrom({ sample }: Offering, name: string): Host {
  const labels = { ...sample.labels, [HOSTNAME]: name };
  return { ...sample, name, labels, free: [...sample.free], pods: new Map(sample.pods) };
}
