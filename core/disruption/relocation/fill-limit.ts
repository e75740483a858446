import type { WholePool } from '../../groups/pool.ts';
import type { Compute, Resources } from '../../model/resources.ts';
import type { Host } from '../../scheduling/host.ts';
import type { Layout } from '../../scheduling/layout.ts';
import { upsert } from '../../support/collections.ts';

const NOTHING: Compute = { cpu: 0, memory: 0 };

const timesIn = (left: number, amount = 0) => (amount ? Math.max(0, Math.floor(left / amount)) : Infinity);

/** Keeps consolidation from filling a pool's open nodes past a share of their CPU and memory. Trials undo its sums. */
export class FillLimit {
  readonly share: number;
  private readonly layout: Layout;
  private readonly totals = new Map<WholePool | undefined, Record<'requested' | 'allocatable', Compute>>();

  constructor(layout: Layout, share: number) {
    this.layout = layout;
    this.share = share;
  }

  /** Adds the amounts that many times, or with a negative number takes them away. */
  add(pool: WholePool | undefined, to: 'requested' | 'allocatable', amounts: Resources, times: number): void {
    addCompute(this.layout, this.totalsOf(pool)[to], amounts, times);
  }

  /** How many more pods of this size the pool takes, perhaps `without` one of its nodes. */
  room(pool: WholePool | undefined, requests: Resources, without?: { requested: Compute; host: Host }): number {
    if (!pool || this.share >= 1) return Infinity;
    const { requested, allocatable } = this.totalsOf(pool);
    const { cpu = 0, memory = 0 } = without?.host.allocatable ?? NOTHING;
    const freed = without?.requested ?? NOTHING;
    return Math.min(
      timesIn((allocatable.cpu - cpu) * this.share - requested.cpu + freed.cpu, requests.cpu),
      timesIn((allocatable.memory - memory) * this.share - requested.memory + freed.memory, requests.memory),
    );
  }

  private totalsOf(pool: WholePool | undefined) {
    return upsert(this.totals, pool, () => ({ requested: { cpu: 0, memory: 0 }, allocatable: { cpu: 0, memory: 0 } }));
  }
}

export function addCompute(layout: Layout, total: Compute, { cpu = 0, memory = 0 }: Resources, times: number): void {
  total.cpu += times * cpu;
  total.memory += times * memory;
  layout.onUndo(() => {
    total.cpu -= times * cpu;
    total.memory -= times * memory;
  });
}
