import type { Plan } from '../../../core/model/plan.ts';
import type { Replacement } from '../../../core/stored/replacement.ts';
import { largest } from '../../../core/support/collections.ts';
import type { SimulatedWorld } from '../world/world.ts';
import type { ReplacementResult } from './results.ts';

interface Entry {
  readonly record: Replacement;
  readonly old: readonly { readonly name: string; readonly instance?: string }[];
  /** When Lowtide no longer pursued it. */
  droppedAt?: number;
}

const keyOf = ({ at, nodes }: Replacement) => `${at} ${nodes}`;

/** Follows each replacement from its request. It is done only if the account stopped all of its old instances. */
export class ReplacementLog {
  private readonly world: SimulatedWorld;
  private readonly entries: Entry[] = [];
  private readonly underWay = new Map<string, Entry>();
  private readonly stoppedAt = new Map<string | undefined, number>();

  constructor(world: SimulatedWorld) {
    this.world = world;
    world.account.on('stop', (_, { InstanceId }) => this.stoppedAt.set(InstanceId, world.clock.now()));
  }

  onPass({ replacements }: Plan): void {
    // The plan also lists those that have not begun. Only the state tells, and reading it after every pass is slow.
    if (!replacements.length && !this.underWay.size) return;
    const records = new Map(this.world.store.read().replacements?.map((it) => [keyOf(it), it]));
    for (const [key, entry] of this.underWay) {
      if (records.has(key)) continue;
      entry.droppedAt = this.world.clock.now();
      this.underWay.delete(key);
    }
    for (const [key, record] of records) if (!this.underWay.has(key)) this.begin(key, record);
  }

  results(): ReplacementResult[] {
    return this.entries.map(({ record: { at, cause, launch, savesPerHour, reason }, old, droppedAt }) => {
      const goneAt = largest(old, ({ instance }) => this.stoppedAt.get(instance) ?? Infinity);
      const isDone = goneAt <= (droppedAt ?? this.world.clock.now());
      const otherwise = droppedAt === undefined ? 'under-way' : 'given-up';
      const nodes = old.map(({ name }) => name).sort();
      return { at, cause, nodes, launch, savesPerHour, outcome: isDone ? 'done' : otherwise, reason };
    });
  }

  private begin(key: string, record: Replacement): void {
    const old = this.world.cluster
      .all('Node')
      .filter(({ metadata }) => record.nodes.includes(metadata.uid ?? metadata.name))
      .map(({ metadata, spec }) => ({ name: metadata.name, instance: spec?.providerID?.split('/').at(-1) }));
    const entry = { record, old };
    this.entries.push(entry);
    this.underWay.set(key, entry);
  }
}
