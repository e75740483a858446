import type { Decision, Lease, Store, Wake } from '../../../core/ports.ts';
import { type InboxItem, isCurrent } from '../../../core/stored/inbox.ts';
import { initialState, type State } from '../../../core/stored/state.ts';
import { sortBy } from '../../../core/support/collections.ts';
import { LeaseLostError } from '../../../core/support/errors.ts';

/** The Store port in memory. The state goes through JSON, as it does in DynamoDB. */
export class MemoryStore implements Store {
  readonly decisions = new Map<string, Decision>();
  private readonly items = new Map<string, InboxItem>();
  private state: string | State = '';
  private throughJson = true;
  private quietPassAt?: number;
  private holder?: { owner: string; until: number };
  private again?: Wake;

  constructor(state = initialState()) {
    this.write(state);
  }

  /** Leaves what a full pass that changed nothing would have. */
  noteQuietPass(now: number): void {
    this.quietPassAt = now;
  }

  /** From now on a saved state is kept as it is. That comes to the same as long as no pass dies between two saves. */
  skipJson(): void {
    this.throughJson = false;
  }

  private write(state: State): void {
    this.state = this.throughJson ? JSON.stringify(state) : state;
    this.quietPassAt = undefined;
  }

  read(): State {
    const { quietPassAt } = this;
    const state: State = typeof this.state === 'string' ? JSON.parse(this.state) : this.state;
    return quietPassAt === undefined ? state : { ...state, lastPassAt: quietPassAt, lastFullReadAt: quietPassAt };
  }

  async acquire(owner: string, now: number, until: number, wake: Wake): Promise<Lease | undefined> {
    if (this.holder && this.holder.owner !== owner && now < this.holder.until) {
      this.again = { light: wake.light && (this.again?.light ?? true) };
      return undefined;
    }
    const inherited = this.holder ? { light: false } : this.again;
    this.holder = { owner, until };
    this.again = undefined;
    const isOurs = () => this.holder?.owner === owner;
    return {
      state: this.read(),
      inherited,
      save: async (state) => {
        if (!isOurs()) throw new LeaseLostError('Another pass has taken over the lease.');
        this.write(state);
      },
      release: async () => {
        if (!isOurs()) return undefined;
        const { again } = this;
        this.again = undefined;
        if (!again) this.holder = undefined;
        return again;
      },
      abandon: async () => {
        if (isOurs()) this.holder = undefined;
      },
    };
  }

  async readState(): Promise<State> {
    return this.read();
  }

  async record(decisions: readonly Decision[]): Promise<void> {
    for (const decision of decisions) this.decisions.set(decision.id, decision);
  }

  async history({ since, limit, pool }: Parameters<Store['history']>[0]): Promise<Decision[]> {
    const wanted = [...this.decisions.values()].filter((it) => it.at >= since && (pool ?? it.pool) === it.pool);
    return sortBy(wanted, ({ id }) => [id])
      .reverse()
      .slice(0, limit);
  }

  async inbox(): Promise<InboxItem[]> {
    return [...this.items.values()];
  }

  async post(item: InboxItem, options?: { keepCurrent: boolean }): Promise<boolean> {
    const key = `${item.kind}#${item.id}`;
    const existing = this.items.get(key);
    if (
      options?.keepCurrent &&
      existing &&
      existing.createdAt !== item.createdAt &&
      isCurrent(existing, item.createdAt)
    )
      return false;
    this.items.set(key, item);
    return true;
  }

  async retract({ kind, id }: Pick<InboxItem, 'kind' | 'id'>): Promise<void> {
    this.items.delete(`${kind}#${id}`);
  }
}
