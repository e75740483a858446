import { daemonShapes, newNodes, usableOf } from '../groups/new-node.ts';
import { wholeOf } from '../groups/pool.ts';
import { mayRunOn } from '../model/admission.ts';
import type { Demands, Emptying } from '../model/demand.ts';
import { isInPool } from '../model/family-names.ts';
import type { PodShape } from '../model/pod.ts';
import { reason } from '../model/reason.ts';
import type { Machine, World } from '../observe/world.ts';
import { isWorker } from '../observe/world.ts';
import { volumeResolver } from '../scheduling/volumes.ts';
import { keepsClusterUp, wakeUpBlocker } from './drain/empty-cluster.ts';
import { forEmptying, forPool, occupantsOf, ruleContextOf } from './drain/occupants.ts';
import { optOut } from './drain/opt-out.ts';

/** Whether some node could ever hold such a pod. Demand that none could serve does not wake the cluster. */
function servability({ pools, unmade, snapshot, census, machines }: World) {
  const volumesOf = volumeResolver(snapshot, census.withClaims);
  const daemons = daemonShapes(snapshot);
  const places = [
    ...[...pools, ...unmade()].flatMap((pool) =>
      wholeOf(pool).ceiling.size > 0 ? newNodes(pool, snapshot).map(({ shape }) => ({ pool, shape })) : [],
    ),
    ...machines.filter(isWorker).map(({ node }) => ({ pool: undefined, shape: node })),
  ].map((it) => ({ ...it, usable: usableOf(it.shape, daemons) }));
  return (pod: PodShape, within?: string): boolean => {
    const { blocked, selectors, local } = volumesOf(pod);
    if (local) return !blocked && local.nodes.length > 0;
    const spec = { ...pod.spec, nodeSelectors: [...pod.spec.nodeSelectors, ...selectors] };
    return (
      !blocked &&
      places.some(
        ({ pool, shape, usable }) =>
          (!pool || isInPool(pool.name, within ?? pool.name)) &&
          mayRunOn(spec, shape, 'every') &&
          Object.entries(spec.requests).every(([name, amount]) => amount <= (usable[name] ?? 0)),
      )
    );
  };
}

function isIdle(world: World, { pending, anticipated }: Demands): boolean {
  const { config, snapshot, pools, machines, now } = world;
  const context = ruleContextOf(snapshot, config);
  const holdsOnlySystem = (machine: Machine) => {
    const rules = forPool(context, machine.pool?.settings);
    if (!machine.read || machine.pods.some((pod) => keepsClusterUp(pod, rules))) return false;
    const { pool, node, pods } = machine;
    const { pin, wait } = occupantsOf(pods, node.closure, forEmptying(context), now);
    return pool !== undefined && !(pin ?? wait ?? context.localVolumeOn(node.name) ?? optOut(node));
  };
  if (pools.some(({ floor }) => floor.size > 0) || !machines.filter(isWorker).every(holdsOnlySystem)) return false;
  const isServable = servability(world);
  return (
    pending.every((pod) => config.systemNamespaces.includes(pod.namespace) || !isServable(pod)) &&
    anticipated.every(({ shape, pool }) => !isServable(shape, pool))
  );
}

export function emptyingOf(world: World, demands: Demands): Emptying {
  if (!world.config.allowEmptyCluster) {
    const refusal = reason('LastNode', 'It is the last node. Set allowEmptyCluster to let it go too.');
    return { underWay: false, refusal };
  }
  const webhook = wakeUpBlocker(world.snapshot);
  if (!webhook) return { underWay: isIdle(world, demands) };
  const message = `The webhook ${webhook.name} of ${webhook.configuration} fails closed and runs in the cluster, so an empty cluster could not wake. Set its failurePolicy to Ignore.`;
  return { underWay: false, refusal: reason('WebhookBlocksWakeUp', message) };
}
