import { upsert } from '../support/collections.ts';
import type { Host, PodClass } from './host.ts';
import { type Layout, suits } from './layout.ts';

const [UNKNOWN, SUITS, REPELS] = [0, 1, 2];

/**
 * Nodes that only fill up, in a fixed order. Most are too full for most pods, and a table of their free CPU and memory
 * finds that out far faster than asking the hosts. The table may show more room than there is, and never less.
 */
export class FreeRoomIndex<T extends { readonly host: Host }> {
  private readonly nodes: readonly T[];
  private readonly layout: Layout;
  private readonly positions = new Map<Host, number>();
  private readonly cpu: Float64Array;
  private readonly memory: Float64Array;
  private readonly byNodeFilter = new Map<string, Uint8Array>();

  constructor(nodes: readonly T[], layout: Layout) {
    this.nodes = nodes;
    this.layout = layout;
    this.cpu = new Float64Array(nodes.length);
    this.memory = new Float64Array(nodes.length);
    for (const [position, { host }] of nodes.entries()) {
      this.positions.set(host, position);
      this.update(host);
    }
  }

  /** Notes what the host has left. Do not call it while the host holds pods that will be taken off again. */
  update(host: Host): void {
    const position = this.positions.get(host);
    if (position === undefined) return;
    this.cpu[position] = this.layout.freeOn(host, 'cpu');
    this.memory[position] = this.layout.freeOn(host, 'memory');
  }

  /** The nodes that may have room for such a pod. */
  for(podClass: PodClass): T[] {
    const { cpu = 0, memory = 0 } = podClass.spec.requests;
    const suited = upsert(this.byNodeFilter, podClass.nodeFilterKey, () => new Uint8Array(this.nodes.length));
    const found: T[] = [];
    for (let i = 0; i < suited.length; i++) {
      if (suited[i] === REPELS || (this.cpu[i] ?? 0) < cpu || (this.memory[i] ?? 0) < memory) continue;
      const node = this.nodes[i] as T;
      if (suited[i] === UNKNOWN) suited[i] = suits(podClass, node.host) ? SUITS : REPELS;
      if (suited[i] === SUITS) found.push(node);
    }
    return found;
  }
}
