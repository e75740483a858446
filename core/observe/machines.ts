import { isArriving } from '../groups/arriving.ts';
import type { Pool } from '../groups/pool.ts';
import type { Census } from '../model/census.ts';
import { noLoad } from '../model/census.ts';
import { hasBegunDrain } from '../model/closure.ts';
import { policyOf } from '../model/disruption.ts';
import { isMember } from '../model/group.ts';
import type { Node } from '../model/node.ts';
import type { Snapshot } from '../snapshot.ts';
import type { SpotNotice } from '../stored/inbox.ts';
import type { State } from '../stored/state.ts';
import { detachingSince } from '../stored/state.ts';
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
    const memory = memories.get(node.name);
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
      read: read?.has(node.name) ?? true,
      notice,
      returning: !node.ready && (returnedAt ?? 0) > (place.pool?.memory.firstSeenAt ?? Infinity),
      phase,
      serves: servesOf(node, notice),
    };
  });
}
