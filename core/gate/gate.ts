import { sumBy } from 'es-toolkit';
import type { Terminate } from '../model/action.ts';
import { SECOND } from '../model/duration.ts';
import type { Group, Instance } from '../model/group.ts';
import { capacityOf, isMember } from '../model/group.ts';
import { READ_LAG } from '../model/lags.ts';
import type { Node } from '../model/node.ts';
import type { Listing, Ports } from '../ports.ts';
import type { Unjoined } from '../stored/unjoined.ts';
import type { Written } from '../stored/written.ts';
import { own } from '../support/collections.ts';
import { messageOf, Outdated } from '../support/errors.ts';
import type { Watched } from './money.ts';
import { launchRoom } from './money.ts';
import { workOn } from './work.ts';

/**
 * Every termination and every change of desired capacity is made here, and judged from what the gate reads itself.
 * It imports nothing from the planner, so its promises hold whatever the plan says: see `work.ts` and `money.ts`.
 */

/** A read that was slow to answer may describe a world that has changed. A node's pods can take a while to list. */
const HOLDS_FOR = { group: 8 * SECOND, node: 30 * SECOND };

/** Terminations that follow each other this closely share one list of Nodes. Pods are always read afresh. */
const NODES_FRESH_FOR = 3 * SECOND;

export interface GateInputs extends Pick<Ports, 'cluster' | 'cloud' | 'clock'> {
  /** Reads a managed group, or throws. */
  readPool(name: string): Promise<Watched>;
  /** Up to date with this pass's snapshot. */
  readonly unjoined: Readonly<Record<string, Unjoined>>;
  /** By the gates of earlier passes. */
  readonly written?: Written;
  /** No write starts after this, so that none can land once the lease has passed to someone else. */
  readonly stopAt: number;
}

/** The caller's own checks, on the gate's read of the group. What it returns runs in the instant before the call. */
export type LastCheck = (group: Group) => Promise<() => void>;

export class Gate {
  /** By pool: when this gate last let it launch. */
  readonly launchedAt = new Map<string, number>();
  private readonly inputs: GateInputs;
  /** What this gate has written, which reads may not show yet. */
  private readonly terminated: Map<string, number>;
  private readonly sizes: Map<string, Written['sizes'][string]>;
  private nodes?: { at: number; listing: Promise<Listing<Node>> };

  constructor(inputs: GateInputs) {
    this.inputs = inputs;
    const { sizes = {}, terminated = {} } = inputs.written ?? {};
    const isRecent = (at: number) => inputs.clock.now() - at < READ_LAG;
    this.sizes = new Map(Object.entries(sizes).filter(([, { at }]) => isRecent(at)));
    this.terminated = new Map(Object.entries(terminated).filter(([, at]) => isRecent(at)));
  }

  /** For the next pass's gate. */
  get written(): Written | undefined {
    const { sizes, terminated } = this;
    return sizes.size + terminated.size
      ? { sizes: Object.fromEntries(sizes), terminated: Object.fromEntries(terminated) }
      : undefined;
  }

  /** Writes the size that `choose` picks for the group as it is now, if it picks one. */
  async setDesiredCapacity(name: string, choose: (group: Group) => number | undefined): Promise<void> {
    const { clock } = this.inputs;
    const confirmFresh = this.startCheck('group');
    const pool = await this.inputs.readPool(name);
    const { desired: current, instances } = pool.group;
    const desired = choose(pool.group);
    if (desired === undefined) return;
    if (desired < Math.min(current, capacityOf(instances)))
      throw new Outdated('The group would have more than it wants, and AWS would pick the victims.');
    const last = this.sizes.get(name);
    if (last && clock.now() - last.at < READ_LAG && Math.max(current, desired) < last.size)
      throw new Outdated('The read does not show the last request yet, and a lower size would undo it.');
    if (desired > current) this.admitLaunch(pool, desired);
    confirmFresh();
    if (desired > current) this.launchedAt.set(name, clock.now());
    // If the call fails, either size may be in force.
    this.sizes.set(name, { size: Math.max(current, desired), at: clock.now() });
    await this.inputs.cloud.setDesiredCapacity(name, desired);
    this.sizes.set(name, { size: desired, at: clock.now() });
  }

  async terminate({ pool: name, instance: id, decrement }: Terminate, lastCheck: LastCheck): Promise<void> {
    const { cluster, cloud, clock, readPool } = this.inputs;
    const confirmFresh = this.startCheck('node');
    try {
      const pool = await readPool(name);
      const instance = pool.group.instances.find((it) => it.id === id && isMember(it) && !this.terminated.has(id));
      if (!instance) throw new Outdated('It is already leaving.');
      const desired = Math.max(pool.group.desired, this.sizes.get(name)?.size ?? 0);
      if (!decrement) this.admitLaunch(pool, desired, instance);
      const confirm = await lastCheck(pool.group);
      const work = await workOn(id, await this.listNodes(), cluster, clock.now());
      if (work) throw new Outdated(work);
      confirmFresh();
      confirm();
    } catch (error) {
      // Whatever went wrong, the call has not been made, so the node need not be taken for leaving.
      throw error instanceof Outdated ? error : new Outdated(`The last check failed: ${messageOf(error)}`);
    }
    this.terminated.set(id, clock.now());
    if (!decrement) this.launchedAt.set(name, clock.now());
    await cloud.terminate(id, decrement);
  }

  /** Throws if reaching `desired`, without the instance that is being replaced, takes more launches than are left. */
  private admitLaunch(pool: Watched, desired: number, replaced?: Instance): void {
    const { group } = pool;
    const record = own(this.inputs.unjoined, group.name);
    const room = launchRoom(record, pool, this.inputs.clock.now());
    if (!record || !room) return;
    // Only what the record knows has been paid for, so an instance that has come since is one of the launches.
    const held = new Map(record.launched.flatMap((it) => (it.leftAt === undefined ? [[it.id, it.weight]] : [])));
    const staying = group.instances.filter(
      (it) => it !== replaced && !this.terminated.has(it.id) && (held.has(it.id) || record.before.includes(it.id)),
    );
    const launches = desired - capacityOf(staying);
    for (const it of staying) if (isMember(it)) held.delete(it.id);
    const freed = sumBy([...held.values()], (weight) => weight);
    if (launches > Math.min(room.launches, room.holds + freed))
      throw new Outdated(`${group.name} may not launch: ${room.why}.`);
  }

  private listNodes(): Promise<Listing<Node>> {
    const at = this.inputs.clock.now();
    if (!this.nodes || at - this.nodes.at > NODES_FRESH_FOR)
      this.nodes = { at, listing: this.inputs.cluster.list('nodes') };
    return this.nodes.listing;
  }

  /** Call it before a read, and call what it returns just before the write that relies on that read. */
  private startCheck(of: keyof typeof HOLDS_FOR): () => void {
    const { clock, stopAt } = this.inputs;
    const expiresAt = clock.now() + HOLDS_FOR[of];
    return () => {
      if (clock.now() >= stopAt) throw new Outdated('The pass ran out of time.');
      if (clock.now() > expiresAt) throw new Outdated('The last check took too long to rely on.');
    };
  }
}
