import { keepsClusterUp } from '../disruption/drain/empty-cluster.ts';
import { forEmptying, forPool, occupantsOf, ruleContextOf } from '../disruption/drain/occupants.ts';
import { optOut } from '../disruption/drain/opt-out.ts';
import type { Removal } from '../gate/gate.ts';
import { withWeights } from '../groups/launch-types.ts';
import { settingsOf } from '../groups/settings.ts';
import type { Drain, NodeRef, Terminate } from '../model/action.ts';
import { policyOf } from '../model/disruption.ts';
import { MINUTE, SECOND } from '../model/duration.ts';
import { capacityOf, type Group, isMember } from '../model/group.ts';
import { EVICT_DAEMON } from '../model/names.ts';
import type { Node } from '../model/node.ts';
import { isLive, isNodeAgent, qualifiedName } from '../model/pod.ts';
import { overridesAt } from '../observe/overrides.ts';
import { isCurrent } from '../stored/inbox.ts';
import { messageOf, RefusedError, StaleDecision } from '../support/errors.ts';
import { checkTime, type Execution } from './execution.ts';
import { checkNoneExposed, protectOutweighed } from './protect.ts';

/** Evictions and terminations. Neither can be undone, so each applies the drain rules again to a fresh read. */

/** When, after a Spot warning, AWS may have taken the instance although the last check of its group did not show it. */
const RECLAIM_UNSEEN = { from: 2 * MINUTE - 10 * SECOND, to: 3 * MINUTE };

async function readNode(execution: Execution, ref: NodeRef, pool: string) {
  const { cluster, clock, config, snapshot } = execution;
  const [node, { items: pods }] = await Promise.all([cluster.node(ref.node), cluster.pods({ node: ref.node })]);
  if (node?.uid !== ref.uid) throw new StaleDecision('The node is gone.');
  const group = snapshot.groups.find(({ name }) => name === pool) as Group;
  const settings = settingsOf(config, group);
  const context = forPool(ruleContextOf(snapshot, config), settings);
  const emptying = policyOf(node.closure?.cause).pods === 'deleted';
  const work = pods.find((pod) => isLive(pod) && keepsClusterUp(pod, context));
  if (emptying && work) throw new StaleDecision(`Pod ${qualifiedName(work)} has come, so the cluster is not empty.`);
  const rules = emptying ? forEmptying(context) : context;
  const removal: Omit<Removal, 'pod'> = {
    node: node.name,
    by: emptying ? 'deletion' : 'eviction',
    forced: isForced(node, group, execution),
  };
  return { node, pods, removal, ...occupantsOf(pods, node.closure, rules, clock.now()) };
}

/** Returns why the pod stays, if it does. A webhook may refuse one pod, and the others must still get their turn. */
async function tryToRemove({ gate }: Execution, removal: Removal): Promise<Error | undefined> {
  try {
    await gate.removePod(removal);
    return undefined;
  } catch (error) {
    return error instanceof StaleDecision
      ? error
      : new RefusedError(`${qualifiedName(removal.pod)}: ${messageOf(error)}`);
  }
}

/** Whether a drain may take a service down. The node's mark says so, but the planner wrote that, so the facts are checked. */
function isForced(node: Node, group: Group, { snapshot, config, clock }: Execution): boolean {
  const now = clock.now();
  const inbox = snapshot.inbox.filter((item) => isCurrent(item, now));
  switch (policyOf(node.closure?.cause).forcedBy) {
    case 'warning':
      return inbox.some(({ kind, id }) => kind === 'interruption' && id === node.instanceId);
    case 'ceiling': {
      const { ceiling } = overridesAt(now, config, { ...snapshot, inbox }, {}).limitsFor(group);
      const { instances } = withWeights(group, snapshot.catalog);
      return instances.some(({ id }) => id === node.instanceId) && capacityOf(instances) > ceiling.size;
    }
    case 'emptying':
      return config.allowEmptyCluster;
    case undefined:
      return false;
  }
}

export async function drain(execution: Execution, action: Drain): Promise<string | undefined> {
  const policy = policyOf(action.closure.cause);
  await execution.cluster.setClosure(action, action.closure);
  const { node, removal, movable, pin, wait } = await readNode(execution, action, action.pool);
  const protection = policy.compulsory ? undefined : (optOut(node) ?? pin ?? wait);
  if (protection) throw new StaleDecision(protection.message);

  const planned = action.pods.flatMap(({ uid }) => movable.find((pod) => pod.uid === uid) ?? []);
  const refusals: Error[] = [];
  for (const pod of planned) {
    checkTime(execution);
    const refusal = await tryToRemove(execution, { ...removal, pod });
    if (refusal) refusals.push(refusal);
  }
  if (refusals.length && refusals.length === planned.length) throw refusals[0];
  return refusals.slice(0, 3).map(messageOf).join(' ') || undefined;
}

function checkGroupMayShrink(execution: Execution, group: Group, { decrement, weight, floor }: Terminate): void {
  const { desired, min } = group;
  if (decrement && desired - weight < Math.max(floor, min)) throw new StaleDecision('The group is at its floor.');
  if (!decrement) checkNoneExposed(execution, group);
  // AWS bears such a surplus only while it replaces an instance, which may be this one and then no longer counts.
  const surplus = group.capacityRebalance && decrement ? capacityOf(group.instances) - desired : 0;
  if (group.instances.some((it) => isMember(it) && !it.protected && it.weight <= surplus))
    throw new StaleDecision('Capacity Rebalancing is replacing an instance.');
}

async function checkNodeMayGo(execution: Execution, { node: name, uid, instance, pool, expect }: Terminate) {
  const { cluster } = execution;
  if (name === undefined || uid === undefined) {
    const { items, problems } = await cluster.list('nodes');
    const joined = problems.length > 0 || items.some(({ instanceId }) => instanceId === instance);
    if (joined) throw new StaleDecision('It may have joined after all.');
    return;
  }
  const { node, pods, removal, movable, ending, returned, pin, wait } = await readNode(
    execution,
    { node: name, uid },
    pool,
  );
  const policy = policyOf(node.closure?.cause);
  const protection = pin ?? wait ?? (policy.compulsory ? undefined : optOut(node));
  if (protection) throw new StaleDecision(protection.message);
  if (expect === 'unready') {
    if (node.ready) throw new StaleDecision('The node has recovered.');
    return;
  }
  if (!node.ready && !policy.compulsory) throw new StaleDecision('The node has become unready.');
  if (!node.closure) throw new StaleDecision('Someone has reopened the node.');
  const [left] = [...movable, ...ending];
  if (left) throw new StaleDecision(`Pod ${qualifiedName(left)} is still there.`);

  const optedIn = pods.filter((pod) => isNodeAgent(pod) && isLive(pod) && pod.annotations[EVICT_DAEMON] === 'true');
  // A pod that keeps coming back is sent away once more, in the same policy as before.
  for (const pod of [...returned, ...optedIn]) {
    checkTime(execution);
    const refusal = await tryToRemove(execution, { ...removal, pod, ...(isNodeAgent(pod) && { by: 'eviction' }) });
    if (refusal && !isNodeAgent(pod)) throw refusal;
  }
}

/** AWS replaces an instance that it has taken. A decrement after that leaves one too many, and AWS picks the victim. */
function checkNotReclaimed({ snapshot, clock }: Execution, { instance, decrement }: Terminate): void {
  const warning = snapshot.inbox.find(({ kind, id }) => kind === 'interruption' && id === instance);
  if (!decrement || !warning) return;
  const age = clock.now() - warning.createdAt;
  if (age >= RECLAIM_UNSEEN.from && age < RECLAIM_UNSEEN.to) throw new StaleDecision('AWS is taking it back just now.');
}

export async function terminate(execution: Execution, action: Terminate): Promise<undefined> {
  if (!action.decrement) await protectOutweighed(execution, action.pool);
  await execution.gate.terminate(action, async (group) => {
    checkGroupMayShrink(execution, group, action);
    await checkNodeMayGo(execution, action);
    return () => checkNotReclaimed(execution, action);
  });
  return undefined;
}
