import { sum, sumBy } from 'es-toolkit';
import type { PodRef, Terminate } from '../model/action.ts';
import { isReplica } from '../model/availability.ts';
import { SECOND } from '../model/duration.ts';
import { parseMemberName } from '../model/family-names.ts';
import type { Group, Instance } from '../model/group.ts';
import { capacityOf, isMember } from '../model/group.ts';
import { READ_LAG } from '../model/lags.ts';
import type { Pod } from '../model/pod.ts';
import { isLive, isNodeAgent, qualifiedName } from '../model/pod.ts';
import type { Listing, Ports } from '../ports.ts';
import type { Unjoined } from '../stored/unjoined.ts';
import type { Written } from '../stored/written.ts';
import { own } from '../support/collections.ts';
import { messageOf, RefusedError, StaleDecision } from '../support/errors.ts';
import type { Watched } from './money.ts';
import { launchRoom } from './money.ts';
import type { SharedRead } from './services.ts';
import { readNeighbours, serviceOf } from './services.ts';
import { isIrreplaceable, workOn } from './work.ts';

/**
 * Every termination, eviction, deletion of a pod and change of desired capacity is made here, and judged from what the
 * gate reads itself. It imports nothing from the planner, so its promises hold whatever the plan says: see `work.ts`,
 * `money.ts` and `services.ts`.
 */

/** A read that was slow to answer may describe a world that has changed. A node's pods can take a while to list. */
const HOLDS_FOR = { group: 8 * SECOND, node: 30 * SECOND };

/** Calls that follow each other this closely share their lists. A termination always reads its pods afresh. */
const SHARED_FOR = 3 * SECOND;

export interface GateInputs extends Pick<Ports, 'cluster' | 'cloud' | 'clock'> {
  /** Reads a managed group, which for a family may be absent, or throws. */
  readPool(name: string): Promise<{ group: Group; watched: Watched }>;
  /** Up to date with this pass's snapshot. */
  readonly unjoined: Readonly<Record<string, Unjoined>>;
  /** By the gates of earlier passes. */
  readonly written?: Written;
  /** No write starts after this, so that none can land once the lease has passed to someone else. */
  readonly stopAt: number;
}

/** The caller's own checks, on the gate's read of the group. What it returns runs in the instant before the call. */
export type LastCheck = (group: Group) => Promise<() => void>;

export interface Removal {
  readonly pod: PodRef;
  readonly node: string;
  /** To `discard` is for a pod that was handed over and has nothing to go back to, so no budget can speak for it. */
  readonly by: 'eviction' | 'deletion' | 'discard';
  /** A Spot warning, a ceiling or an emptying cluster takes it, whatever that does to its workload. */
  readonly forced?: boolean;
}

export class Gate {
  /** By pool: when this gate last let it launch. */
  readonly launchedAt = new Map<string, number>();
  private readonly inputs: GateInputs;
  /** What this gate has written, which reads may not show yet. */
  private readonly terminated: Map<string, number>;
  private readonly sizes: Map<string, Written['sizes'][string]>;
  private readonly removed = new Set<string>();
  private readonly reads = new Map<string, { at: number; listing: Promise<Listing<unknown>> }>();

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
      throw new StaleDecision('The group would have more than it wants, and AWS would pick the victims.');
    const last = this.sizes.get(name);
    if (last && clock.now() - last.at < READ_LAG && Math.max(current, desired) < last.size)
      throw new StaleDecision('The read does not show the last request yet, and a lower size would undo it.');
    if (desired > current) this.admitLaunch(pool.watched, this.desiredWith(pool.watched, name, desired));
    if (desired > current) this.admitCpus(pool.watched, name, desired);
    confirmFresh();
    if (desired > current) this.launchedAt.set(name, clock.now());
    // If the call fails, either size may be in force.
    this.sizes.set(name, { size: Math.max(current, desired), at: clock.now() });
    if (pool.group.absent)
      await this.inputs.cloud.createGroup(pool.group, desired).catch((error) => this.forgetIfRefused(name, error));
    else await this.inputs.cloud.setDesiredCapacity(name, desired);
    this.sizes.set(name, { size: desired, at: clock.now() });
  }

  /** A group that was not made must not use up its family's `maxCpu`. */
  private forgetIfRefused(name: string, error: unknown): never {
    if (error instanceof RefusedError) this.sizes.delete(name);
    throw error;
  }

  /** Only a family's, and only if it has no instance and has not been asked for one. */
  async deleteGroup(name: string): Promise<void> {
    const confirmFresh = this.startCheck('group');
    const { group, watched } = await this.inputs.readPool(name);
    if (!watched.family) throw new StaleDecision('Lowtide did not make the group.');
    if (group.absent || group.deleting) throw new StaleDecision('The group is gone.');
    if (group.instances.length || group.desired || this.sizes.get(name)?.size)
      throw new StaleDecision('The group is in use.');
    confirmFresh();
    await this.inputs.cloud.deleteGroup(name);
  }

  async terminate({ pool: name, instance: id, decrement }: Terminate, lastCheck: LastCheck): Promise<void> {
    const { cluster, cloud, clock, readPool } = this.inputs;
    const confirmFresh = this.startCheck('node');
    try {
      const pool = await readPool(name);
      const instance = pool.group.instances.find((it) => it.id === id && isMember(it) && !this.terminated.has(id));
      if (!instance) throw new StaleDecision('It is already leaving.');
      // The read may not show the last write, so each check takes the size that is worse for it.
      const written = this.sizes.get(name)?.size ?? pool.group.desired;
      const desired = Math.max(pool.group.desired, written);
      if (!decrement) this.admitLaunch(pool.watched, this.desiredWith(pool.watched, name, desired), instance);
      const confirm = await lastCheck(
        decrement ? { ...pool.group, desired: Math.min(pool.group.desired, written) } : pool.group,
      );
      const nodes = await this.shared('nodes', () => cluster.list('nodes'));
      const work = await workOn(id, nodes, cluster, clock.now());
      if (work) throw new StaleDecision(work);
      confirmFresh();
      confirm();
    } catch (error) {
      // Whatever went wrong, the call has not been made, so the node need not be taken for leaving.
      throw error instanceof StaleDecision ? error : new StaleDecision(`The last check failed: ${messageOf(error)}`);
    }
    this.terminated.set(id, clock.now());
    if (!decrement) this.launchedAt.set(name, clock.now());
    await cloud.terminate(id, decrement);
  }

  /** Throws `StaleDecision` if the pod must stay, or a budget refuses. A pod that is gone counts as removed. */
  async removePod({ pod: ref, node, by, forced }: Removal): Promise<void> {
    const { cluster, clock } = this.inputs;
    const confirmFresh = this.startCheck('node');
    const find = ({ items }: Listing<Pod>) => items.find(({ uid }) => uid === ref.uid);
    const onNode = () => cluster.pods({ node });
    // A shared list may be older than the pod.
    const pod = find(await this.shared(`pods on ${node}`, onNode)) ?? find(await onNode());
    if (!pod || !isLive(pod)) return;
    const name = qualifiedName(pod);
    if (!isNodeAgent(pod) && isIrreplaceable(pod)) throw new StaleDecision(`${name} must not be lost.`);
    if ((by === 'deletion' && !forced) || (by === 'discard' && !pod.handover))
      throw new StaleDecision(`${name} may only be evicted.`);
    const neighbours = forced || !isReplica(pod) ? undefined : await readNeighbours(pod, cluster, this.shared);
    // Nothing is awaited from the judgement to the note, so two drains cannot both count on the other's pod.
    const service = neighbours && serviceOf(pod, neighbours, this.removed, clock.now());
    if (service) throw new StaleDecision(service);
    confirmFresh();
    this.removed.add(pod.uid);
    if (by !== 'deletion' && (await cluster.evict(pod))) return;
    if (by !== 'eviction') return cluster.deletePod(pod);
    this.removed.delete(pod.uid);
    throw new StaleDecision(`A budget refused ${name}.`);
  }

  /** By group of a family: its size once `name` has this one, with the writes that the read may not show. */
  private familySizes({ group, family }: Watched, name: string, desired: number): Map<string, number> {
    const sizes = new Map(family?.groups.map((it) => [it.name, it.desired]));
    for (const [other, { size }] of this.sizes)
      if (family && other.startsWith(group.name)) sizes.set(other, Math.max(size, sizes.get(other) ?? 0));
    return sizes.set(name, desired);
  }

  private desiredWith(watched: Watched, name: string, desired: number): number {
    return sum([...this.familySizes(watched, name, desired).values()]);
  }

  private admitCpus(watched: Watched, name: string, desired: number): void {
    const { maxCpu = Infinity } = watched.family ?? {};
    const sizes = [...this.familySizes(watched, name, desired)];
    const cpus = sumBy(sizes, ([group, size]) => size * (parseMemberName(group)?.vcpus ?? 0));
    if (cpus > maxCpu) throw new StaleDecision(`The pool would have ${cpus} vCPUs, and its maxCpu is ${maxCpu}.`);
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
      throw new StaleDecision(`${pool.family ? 'The pool' : group.name} may not launch: ${room.why}.`);
  }

  private readonly shared: SharedRead = <T>(key: string, read: () => Promise<Listing<T>>) => {
    const at = this.inputs.clock.now();
    let last = this.reads.get(key);
    if (!last || at - last.at > SHARED_FOR) last = { at, listing: read() };
    this.reads.set(key, last);
    return last.listing as Promise<Listing<T>>;
  };

  /** Call it before a read, and call what it returns just before the write that relies on that read. */
  private startCheck(of: keyof typeof HOLDS_FOR): () => void {
    const { clock, stopAt } = this.inputs;
    const expiresAt = clock.now() + HOLDS_FOR[of];
    return () => {
      if (clock.now() >= stopAt) throw new StaleDecision('The pass ran out of time.');
      if (clock.now() > expiresAt) throw new StaleDecision('The last check took too long to rely on.');
    };
  }
}
