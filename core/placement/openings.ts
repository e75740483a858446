import { upsert } from '../support/collections.ts';
import type { Destination } from './need.ts';
import type { Host, PodClass } from './scheduling/host.ts';
import { suits } from './scheduling/layout.ts';

const [UNKNOWN, SUITS, REPELS] = [0, 1, 2];

/**
 * Nodes that only fill up, in a fixed order. Most are too full for most pods, and a table of what each has left finds
 * that out far faster than asking the hosts. The table may show more room than there is, and never less.
 */
export class Openings<T extends Destination> {
  private readonly nodes: readonly T[];
  private readonly positions = new Map<Host, number>();
  /** By `Request.index`, and then by position. */
  private readonly free: Float64Array[] = [];
  private readonly byTaste = new Map<string, Uint8Array>();

  constructor(nodes: readonly T[]) {
    this.nodes = nodes;
    for (const [position, { host }] of nodes.entries()) {
      this.positions.set(host, position);
      this.update(host);
    }
  }

  /** Notes what the host has left. Do not call it while the host holds pods that will be taken off again. */
  update(host: Host): void {
    const position = this.positions.get(host);
    if (position === undefined) return;
    host.free.forEach((amount, index) => {
      this.free[index] ??= new Float64Array(this.nodes.length);
      this.free[index][position] = amount;
    });
  }

  /** The nodes that may have room for such a pod. */
  for(podClass: PodClass): T[] {
    const verdicts = upsert(this.byTaste, podClass.taste, () => new Uint8Array(this.nodes.length));
    const wanted = podClass.requests.map(({ index, amount }) => ({ free: this.free[index], amount }));
    return this.nodes.filter((node, position) => {
      for (const { free, amount } of wanted) if ((free?.[position] ?? 0) < amount) return false;
      if (verdicts[position] === UNKNOWN) verdicts[position] = suits(podClass, node.host) ? SUITS : REPELS;
      return verdicts[position] === SUITS;
    });
  }
}
