import { forEmptying, ruleContextOf } from '../drain/occupants.ts';
import type { RuleContext } from '../drain/rules/rule.ts';
import type { Action } from '../model/action.ts';
import { hasBegunDrain } from '../model/closure.ts';
import type { Emptying } from '../model/demand.ts';
import type { NodePlan, ReplacementPlan } from '../model/plan.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Growth } from '../placement/place.ts';
import type { Pool } from '../pools/pool.ts';
import type { PoolSize } from '../pools/size.ts';
import { isFullRead } from '../snapshot.ts';
import type { NodeMemory, State } from '../stored/state.ts';
import type { Machine, World } from '../world.ts';
import { Allowance } from './allowance.ts';
import type { Candidate } from './candidates.ts';
import { candidateOf } from './candidates.ts';
import type { Fate } from './causes/cause.ts';
import { kept, untouched } from './causes/cause.ts';
import { anyCause } from './causes/index.ts';
import { choose } from './choose.ts';
import { Handovers } from './handovers.ts';
import type { NodeStep } from './life-cycle.ts';
import { advanceNode } from './life-cycle.ts';
import { beginReplacements } from './replacement/begin.ts';
import { replacementPlan } from './replacement/proposal.ts';
import { restOf } from './rest.ts';
import type { Handed } from './selection.ts';

export interface Retirement {
  /** In the order of the machines. */
  readonly nodes: readonly NodePlan[];
  readonly replacements: readonly ReplacementPlan[];
  readonly sizes: ReadonlyMap<Pool, PoolSize>;
  /** Set if the DNS autoscaler is what keeps a node. */
  readonly heldByDns?: Reason;
  readonly actions: readonly Action[];
  readonly timers: readonly number[];
  readonly memory: Pick<State, 'nodes' | 'replacements' | 'searchedInVain' | 'mergeable' | 'proveFrom'>;
}

function poolBrake({ name, update, group, beingReplaced }: Pool): Reason | undefined {
  if (beingReplaced)
    return reason('GroupUpdating', `Nothing is removed from ${name} while Capacity Rebalancing replaces a node.`);
  if (update) return reason('GroupUpdating', `Nothing is removed from ${name} during ${update}.`);
  return group.deleting ? reason('GroupUpdating', `${name} is being deleted.`) : undefined;
}

/** The fate of a node that needs no proof, or else the node as a candidate. */
function triage(machine: Machine, world: World, context: RuleContext, allowance: Allowance): Fate | Candidate {
  const { brake, overrides, now } = world;
  if (machine.phase === 'parked') return kept(reason('Parked', 'Its instance waits in a warm pool.'));
  if (machine.phase === 'booting' && machine.node.closure)
    return kept(reason('Booting', 'It is back from a warm pool, and still has the marks of its last life.'));
  if (machine.phase === 'terminating')
    return untouched(reason('Terminating', 'Its instance is terminating, or has left the group.'));
  if (!machine.pool) return kept(reason('NotManaged', 'It is not in a managed pool.'));
  if (brake?.code === 'LightRead') return untouched(brake);
  const candidate = candidateOf(machine, context, now) as Candidate;
  const compelled = anyCause.compels(candidate);
  if (compelled) return compelled;
  if (overrides.pause) return kept(reason('Paused', 'Scale-down is paused. Resume to go on.'));
  if (machine.phase === 'booting') return untouched(reason('Booting', 'It is still starting.'));
  const held = brake ?? world.holds.get(machine.node) ?? poolBrake(candidate.pool);
  if (held) return untouched(held);
  return anyCause.condemns(candidate, allowance.sizeOf(candidate.pool), now) ?? candidate;
}

/** The scheduler may have put a drain's evicted pods where the proof did not, and would do so again. */
const afterReopening = (machine: Machine, why: Reason, now: number): Fate => ({
  ...untouched(why),
  remember: hasBegunDrain(machine.node) ? restOf(machine, now).rest : undefined,
});

function nodePlan({ node, pool }: Machine, fate: Fate, { waitingFor }: NodeStep): NodePlan {
  const { code, message } = fate.reason;
  return {
    name: node.name,
    pool: pool?.name,
    removable: fate.is === 'leaving' && !fate.candidate.waited.length && !fate.candidate.pin,
    reason: waitingFor ? { code, message: `${message} ${waitingFor}` } : fate.reason,
  };
}

/** The fourth stage: gives every node a fate, and takes it one step towards it. */
export function retire(observed: World, emptying: Emptying, growth: Growth, board: Handed): Retirement {
  const world = { ...observed, machines: growth.machines };
  const { machines, snapshot, config, state } = world;
  const rules = ruleContextOf(snapshot, config);
  const context = emptying.underWay ? forEmptying(rules) : rules;
  const { budgetsOf } = context;
  const handovers = new Handovers(snapshot, world.now, budgetsOf);
  const allowance = new Allowance(world, growth.launches, budgetsOf, handovers);

  const steps = new Map<Machine, { plan: NodePlan; memory?: NodeMemory }>();
  const actions: Action[] = [];
  const timers: number[] = [];
  let heldByDns: Reason | undefined;
  const advance = (machine: Machine, chosen: Fate) => {
    const closed = chosen.is === 'kept' && anyCause.closes(machine, chosen.reason);
    const fate = closed ? { ...closed, remember: chosen.remember } : chosen;
    const step = advanceNode(machine, fate, allowance, world);
    steps.set(machine, { plan: nodePlan(machine, fate, step), memory: step.memory });
    for (const action of step.actions) actions.push(action);
    if (step.wakeAt !== undefined) timers.push(step.wakeAt);
  };

  const candidates: Candidate[] = [];
  for (const machine of machines) {
    const held = growth.held.get(machine.node);
    const result = held ? afterReopening(machine, held, world.now) : triage(machine, world, context, allowance);
    if ('machine' in result) candidates.push(result);
    else advance(machine, result);
  }
  const givens = { world, emptying, board, budgetsOf, handovers };
  const choice = candidates.length ? choose(candidates, givens) : undefined;
  const { fates = [], resumed = [], proposals = [] } = choice ?? {};
  for (const [{ machine }, fate] of fates) {
    advance(machine, fate);
    if (fate.reason.code === 'DnsAutoscaler') heldByDns ??= fate.reason;
  }
  // A pause ends the replacements. A light read or a brake only puts them off.
  const underWay =
    choice || world.overrides.pause ? resumed.flatMap(({ record }) => record ?? []) : (state.replacements ?? []);
  const { begun, actions: launches } = beginReplacements(proposals, underWay, growth.launches, allowance.sizes, world);
  // What is only observed has not begun.
  const records = world.withheld ? [] : [...underWay, ...begun.values()];

  const taken = machines.map((machine) => steps.get(machine)).filter((step) => step !== undefined);
  const remembered: State['nodes'] = isFullRead(snapshot) ? {} : { ...state.nodes };
  for (const { plan, memory } of taken) if (memory) remembered[plan.name] = memory;
  return {
    nodes: taken.map(({ plan }) => plan),
    replacements: [...resumed.flatMap(({ plan }) => plan ?? []), ...proposals.map(replacementPlan)],
    sizes: allowance.sizes,
    heldByDns,
    actions: [...actions, ...launches],
    timers,
    memory: {
      nodes: remembered,
      replacements: records.length ? records : undefined,
      searchedInVain: (choice ?? state).searchedInVain,
      mergeable: (isFullRead(snapshot) ? choice : state)?.mergeable,
      proveFrom: (choice ?? state).proveFrom,
    },
  };
}
