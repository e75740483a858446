import { isArriving } from '../groups/arriving.ts';
import type { Pool } from '../groups/pool.ts';
import type { Census } from '../model/census.ts';
import { noLoad } from '../model/census.ts';
import { hasBegunDrain } from '../model/closure.ts';
import { policyOf } from '../model/disruption.ts';
import { isMember } from '../model/group.ts';
import type { Node } from '../model/node.ts';
import { arrivalOf } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { isNodeAgent, startOf } from '../model/pod.ts';
import type { Compute } from '../model/resources.ts';
import type { Snapshot } from '../snapshot.ts';
import type { SpotNotice } from '../stored/inbox.ts';
import type { NodeMemory, State } from '../stored/state.ts';
import { detachingSince } from '../stored/state.ts';
import { largest } from '../support/collections.ts';
import { parkedNodes } from './warm-pools.ts';
import type { Machine, NodePhase } from './world.ts';

const UNREACHABLE = 'node.kubernetes.io/unreachable';

type Place = Pick<Machine, 'pool' | 'instance'>;

interface Past extends Pick<Machine, 'memory'> {
  readonly returnedAt?: number;
}

interface Sources {
  readonly snapshot: Snapshot;
  readonly census: Census;
  readonly state: State;
  readonly terminating: ReadonlyMap<string, unknown>;
  readonly now: number;
}

function phaseOf(
  node: Node,
  { pool, instance }: Place,
  { memory, returnedAt }: Past,
  { terminating, now }: Sources,
): NodePhase {
  if (terminating.has(node.instanceId ?? '') || (instance && !isMember(instance))) return 'terminating';
  if (pool && returnedAt !== undefined && now - returnedAt < pool.settings.joinTimeout) return 'booting';
  if (!node.closure && isArriving(node, now - node.createdAt, pool, instance)) return 'booting';
  if (!node.ready) return 'unready';
  if (!node.closure) return 'open';
  if (detachingSince(node.closure, memory) !== undefined) return 'detaching';
  return hasBegunDrain(node) ? 'draining' : 'closed';
}

/** A recommendation that has run out no longer counts, though its mark is still there. */
const servesOf = ({ closure }: Node, notice: Machine['notice']) =>
  policyOf(notice ?? (closure?.cause === 'rebalance' ? undefined : closure?.cause)).reopens;

/** Notes since when the node's pods have requested what they do. A restart that changes nothing does not count. */
function withLoad(
  memory: NodeMemory | undefined,
  node: Node,
  pods: readonly Pod[],
  { cpu, memory: bytes }: Compute,
  now: number,
): NodeMemory {
  const { load } = memory ?? {};
  if (memory && load?.cpu === cpu && load.memory === bytes) return memory;
  const since = load
    ? now
    : Math.min(
        now,
        Math.max(
          arrivalOf(node),
          largest(pods, (pod) => (isNodeAgent(pod) ? 0 : startOf(pod))),
        ),
      );
  return { ...memory, load: { cpu, memory: bytes, since } };
}

export function observeMachines(pools: readonly Pool[], sources: Sources): Machine[] {
  const { snapshot, census, state } = sources;
  const memories = new Map(Object.entries(state.nodes));
  const returning = new Map(Object.entries(state.returning ?? {}));
  const places = new Map<string | undefined, Place>();
  for (const pool of pools) for (const instance of pool.group.instances) places.set(instance.id, { pool, instance });

  const read = snapshot.nodesRead && new Set(snapshot.nodesRead);
  const noticed = (node: Node, kind: SpotNotice['kind']) =>
    snapshot.inbox.some((item) => item.kind === kind && item.id === node.instanceId) ? kind : undefined;
  const parked = parkedNodes(snapshot);
  return snapshot.nodes.map((node) => {
    const place = places.get(node.instanceId) ?? {};
    // Outside the pools nothing ends a closed node, so only a current warning keeps it closed.
    const interrupted =
      place.pool && node.closure?.cause === 'interruption' ? 'interruption' : noticed(node, 'interruption');
    const notice = interrupted ?? noticed(node, 'rebalance');
    const { pods, fillers, requested } = census.byNode.get(node.name) ?? noLoad();
    const isRead = read?.has(node.name) ?? true;
    const before = memories.get(node.name);
    const memory =
      isRead && place.pool?.settings.replace.cheaper ? withLoad(before, node, pods, requested, sources.now) : before;
    const returnedAt = returning.get(node.instanceId ?? '');
    const phase = parked.has(node) ? 'parked' : phaseOf(node, place, { memory, returnedAt }, sources);
    return {
      // The node controller lifts that taint when the kubelet is back.
      node: phase === 'booting' ? { ...node, taints: node.taints.filter(({ key }) => key !== UNREACHABLE) } : node,
      pool: place.pool,
      instance: place.instance,
      memory,
      pods,
      fillers,
      requested,
      read: isRead,
      notice,
      returning: !node.ready && (returnedAt ?? 0) > (place.pool?.memory.firstSeenAt ?? Infinity),
      phase,
      serves: servesOf(node, notice),
    };
  });
}
