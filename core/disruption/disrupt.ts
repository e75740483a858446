import { compact } from 'es-toolkit';
import type { Pool } from '../groups/pool.ts';
import { poolBrake, wholeOf } from '../groups/pool.ts';
import type { PoolSize } from '../groups/size.ts';
import type { Action } from '../model/action.ts';
import { hasBegunDrain } from '../model/closure.ts';
import type { Emptying } from '../model/demand.ts';
import { POLICIES } from '../model/disruption.ts';
import type { NodePlan, ReplacementPlan } from '../model/plan.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Machine, World } from '../observe/world.ts';
import type { Growth } from '../provisioning/provision.ts';
import { isFullRead } from '../snapshot.ts';
import type { NodeMemory, State } from '../stored/state.ts';
import { Allowance } from './allowance.ts';
import type { Candidate } from './candidates.ts';
import { candidateOf, LONGEST_WAIT } from './candidates.ts';
import type { Disposition } from './causes/cause.ts';
import { kept, untouched } from './causes/cause.ts';
import { interruption } from './causes/interruption.ts';
import { unready } from './causes/unready.ts';
import { choose } from './choose.ts';
import { forEmptying, ruleContextOf } from './drain/occupants.ts';
import type { RuleContext } from './drain/rules/rule.ts';
import { Handovers } from './handovers.ts';
import type { NodeStep } from './life-cycle.ts';
import { advanceNode } from './life-cycle.ts';
import { beginReplacements } from './replacement/begin.ts';
import { replacementPlan } from './replacement/proposal.ts';
import { restOf } from './rest.ts';
import type { BoardWithMarket } from './selection.ts';

export interface Disruption {
  /** In the order of the machines. */
  readonly nodes: readonly NodePlan[];
  readonly replacements: readonly ReplacementPlan[];
  readonly sizes: ReadonlyMap<Pool, PoolSize>;
  /** Set if the DNS autoscaler is what keeps a node. */
  readonly heldByDns?: Reason;
  readonly actions: readonly Action[];
  readonly timers: readonly number[];
  readonly memory: Pick<State, 'nodes' | 'replacements' | 'searchedInVain' | 'proveFrom'>;
}

/** A recommendation is often followed by nothing, so the node is not drained, and still serves pods that nothing else can. */
function closedIfAtRisk({ notice, pool }: Machine, chosen: Disposition): Disposition {
  if (chosen.is !== 'kept' || notice !== 'rebalance' || !pool) return chosen;
  const why = reason(
    'RebalanceRecommended',
    `AWS may take it back soon, so it takes no new pods. ${chosen.reason.message}`,
  );
  return { is: 'kept-closed', cause: POLICIES.rebalance, reason: why, remember: chosen.remember };
}

/** The disposition of a node that needs no proof, or else the node as a candidate. */
function triage(machine: Machine, world: World, context: RuleContext, allowance: Allowance): Disposition | Candidate {
  const { brake, overrides, now } = world;
  if (machine.phase === 'parked') return kept(reason('Parked', 'Its instance waits in a warm pool.'));
  if (machine.phase === 'booting' && machine.node.closure)
    return kept(reason('Booting', 'It is back from a warm pool, and still has the marks of its last life.'));
  if (machine.phase === 'terminating')
    return untouched(reason('Terminating', 'Its instance is terminating, or has left the group.'));
  if (!machine.pool) return kept(reason('NotManaged', 'It is not in a managed pool.'));
  if (brake?.code === 'LightRead') return untouched(brake);
  const candidate = candidateOf(machine, context, now) as Candidate;
  const compelled = interruption(candidate, allowance);
  if (compelled) return compelled;
  if (overrides.pause) return kept(reason('Paused', 'Scale-down is paused. Resume to go on.'));
  if (machine.phase === 'booting') return untouched(reason('Booting', 'It is still starting.'));
  const held = brake ?? world.holds.get(machine.node) ?? poolBrake(candidate.pool);
  if (held) return untouched(held);
  return unready(candidate, allowance) ?? candidate;
}

/** The scheduler may have put a drain's evicted pods where the proof did not, and would do so again. */
const afterReopening = (machine: Machine, why: Reason, now: number): Disposition => ({
  ...untouched(why),
  remember: hasBegunDrain(machine.node) ? restOf(machine, now).rest : undefined,
});

function nodePlan({ node, pool }: Machine, disposition: Disposition, { waitingFor }: NodeStep): NodePlan {
  const { code, message } = disposition.reason;
  return {
    name: node.name,
    pool: pool && wholeOf(pool).name,
    removable: disposition.is === 'leaving' && !disposition.candidate.waited.length && !disposition.candidate.pin,
    reason: waitingFor ? { code, message: `${message} ${waitingFor}` } : disposition.reason,
  };
}

/** The fourth stage: gives every node a disposition, and takes it one step towards it. */
export function disrupt(observed: World, emptying: Emptying, growth: Growth, board: BoardWithMarket): Disruption {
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
  const advance = (machine: Machine, chosen: Disposition) => {
    const disposition = closedIfAtRisk(machine, chosen);
    const step = advanceNode(machine, disposition, allowance, world);
    steps.set(machine, { plan: nodePlan(machine, disposition, step), memory: step.memory });
    for (const action of step.actions) actions.push(action);
    const { closure } = machine.node;
    timers.push(
      ...compact([
        step.wakeAt,
        step.memory?.restUntil,
        step.memory?.replacement?.after,
        closure && closure.since + LONGEST_WAIT,
      ]),
    );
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
  const { dispositions = [], resumed = [], proposals = [] } = choice ?? {};
  for (const [{ machine }, disposition] of dispositions) {
    advance(machine, disposition);
    if (disposition.reason.code === 'DnsAutoscaler') heldByDns ??= disposition.reason;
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

      proveFrom: (choice ?? state).proveFrom,
    },
  };
}
