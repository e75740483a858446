import type { Config } from '../config/config.ts';
import type { Member, Pool } from '../groups/pool.ts';
import type { Prepaid } from '../groups/prepaid.ts';
import type { Census } from '../model/census.ts';
import { MINUTE } from '../model/duration.ts';
import type { Impairment, Instance } from '../model/group.ts';
import type { Node } from '../model/node.ts';
import { isControlPlane, isForeign } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { isNodeAgent } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import type { Compute } from '../model/resources.ts';
import type { Snapshot } from '../snapshot.ts';
import type { Pause, SpotNotice } from '../stored/inbox.ts';
import type { NodeMemory, State } from '../stored/state.ts';
import type { Night } from './nights.ts';
import type { Subject } from './sleepers.ts';

/** What `observe` makes of a snapshot and the state. Every later stage reads it, and none changes it. */

/** Where a node is in its life. It follows from the Node, our marks on it and the state, and is never stored. */
export type NodePhase = 'booting' | 'open' | 'unready' | 'closed' | 'draining' | 'detaching' | 'terminating' | 'parked';

/** A Node joined with its instance, its pool, its pods and what the state remembers of it. */
export interface Machine {
  readonly node: Node;
  readonly pool?: Pool;
  readonly instance?: Instance;
  readonly memory?: Readonly<NodeMemory>;
  /** Those that have not finished. */
  readonly pods: readonly Pod[];
  /** Those of them that the scheduler would preempt for any other. */
  readonly fillers: readonly Pod[];
  readonly requested: Readonly<Compute>;
  /** False after a light read that skipped its pods. */
  readonly read: boolean;
  /** AWS is about to take it back, or may. */
  readonly notice?: SpotNotice['kind'];
  /** It is back from a warm pool, and has not been ready since. */
  readonly returning: boolean;
  readonly phase: NodePhase;
  /** When pods that need room may have it. */
  readonly serves: 'at-once' | 'last-resort' | 'never';
}

export interface HpaFloor {
  readonly replicas: number;
  readonly source: string;
}

/** What windows and pauses ask of the whole cluster. What they and holds ask of a pool is in its limits. */
export interface Overrides {
  /** A pause of everything includes scale-down. */
  readonly pause?: Pause['id'];
  /** The open window that forbids voluntary disruption. */
  readonly quiet?: string;
  /** By HPA: the highest floor of the open windows. */
  readonly heldFloors: ReadonlyMap<string, HpaFloor>;
  /** The same, counting the windows that are in their lead time. */
  readonly expectedFloors: ReadonlyMap<string, HpaFloor>;
  /** Undefined for a namespace that is awake. */
  nightOf(namespace: string): Night | undefined;
  /** When a window opens or closes. */
  readonly timers: readonly number[];
}

export interface World {
  /** Its inbox holds only current items. */
  readonly snapshot: Snapshot;
  readonly census: Census;
  readonly config: Config;
  readonly now: number;
  /** The last state, brought up to date with what was read. */
  readonly state: Readonly<State>;
  readonly overrides: Overrides;
  /** One for each group. */
  readonly pools: readonly Pool[];
  /** As people name them: each family is one. */
  readonly wholePools: readonly Pool[];
  /** The groups that the families could make. */
  unmade(): readonly Pool[];
  readonly prepaid: Prepaid;
  readonly machines: readonly Machine[];
  /** The objects of sleeping namespaces, and all that have a mark of sleep. */
  readonly sleepers: readonly Subject[];
  /** The members that have had their time to become Nodes, and are safe to replace. */
  readonly neverJoined: ReadonlySet<Member>;
  /** By zone. */
  readonly impaired: ReadonlyMap<string, Impairment>;
  /** Why no node may take a step towards removal. */
  readonly brake?: Reason;
  /** The same for single nodes. */
  readonly holds: ReadonlyMap<Node, Reason>;
  /** Why the plan must not be carried out. */
  readonly withheld?: Reason;
  readonly warnings: readonly Reason[];
}

export const holdsWork = (machine: Machine): boolean => !machine.read || machine.pods.some((pod) => !isNodeAgent(pod));

/** It is ready and has our taint. */
export const isClosed = ({ phase }: Pick<Machine, 'phase'>): boolean =>
  phase === 'closed' || phase === 'draining' || phase === 'detaching';

/** It is ready, whether open or closed. */
export const isRunning = (machine: Pick<Machine, 'phase'>): boolean => machine.phase === 'open' || isClosed(machine);

export const isWorker = ({ node, phase }: Machine): boolean =>
  phase !== 'terminating' && phase !== 'parked' && !isControlPlane(node) && !isForeign(node);

/** It came under our eyes and has not been ready since, which speaks of its pool's image and not of the cluster. */
const wasNeverReady = ({ node, pool, returning }: Machine) =>
  returning ||
  (!node.ready && node.readySince - node.createdAt < MINUTE && node.createdAt > (pool?.memory.firstSeenAt ?? Infinity));

/** It has been ready, however young it is. */
export const hasFallenSilent = (machine: Machine): boolean =>
  machine.phase === 'unready' ||
  (machine.phase === 'booting' &&
    !machine.node.ready &&
    machine.node.readySince - machine.node.createdAt >= MINUTE &&
    !machine.returning);

/** It should be ready by now, so its being unready says something about the cluster. */
export const isSettled = (machine: Machine): boolean =>
  machine.phase !== 'booting' &&
  machine.phase !== 'terminating' &&
  machine.phase !== 'parked' &&
  !isForeign(machine.node) &&
  !wasNeverReady(machine);

/** It is settled, or has shown by falling silent that it was ready. */
export const isWitness = (machine: Machine): boolean =>
  isSettled(machine) || (machine.phase === 'booting' && hasFallenSilent(machine));
