import { ACTION_RULES } from '../model/action-rules.ts';
import type { Group } from '../model/group.ts';
import { NODEGROUP_TAG } from '../model/names.ts';
import type { Plan } from '../model/plan.ts';
import type { Cloud } from '../ports.ts';
import type { Snapshot } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { own } from '../support/collections.ts';
import { askEach } from './ask-each.ts';

export type Intentions = Pick<Plan, 'nodes' | 'actions' | 'replacements'>;

/** Whether the plan would be wrong if the group were being updated. */
function dependsOnUpdate(
  { name, desired, tags }: Group,
  { nodes, actions, replacements }: Intentions,
  state: State,
): boolean {
  const clashes = actions.flatMap(
    (it) => ('pool' in it && it.pool === name && ACTION_RULES[it.type].clashesWith) || [],
  );
  const shrinks = nodes.some((it) => it.removable && it.pool === name) || clashes.includes('any-update');
  const replaced = replacements.some(
    (it) => name in it.launch || nodes.some((node) => node.pool === name && it.nodes.includes(node.name)),
  );
  if (shrinks || replaced) return true;
  if (!(NODEGROUP_TAG in tags)) return false;
  return clashes.includes('eks-update') || desired !== (own(state.pools, name)?.expected ?? desired);
}

/**
 * Whether a group is being updated takes calls of its own, so it is asked only where a plan depends on it, and once.
 * The reader returns the snapshot with what it has found, or nothing if the plan stands.
 */
export function updateReader(cloud: Cloud, state: State) {
  const asked = new Set<string>();
  return async (snapshot: Snapshot, plan: Intentions): Promise<Snapshot | undefined> => {
    const toAsk = snapshot.groups.filter((group) => !asked.has(group.name) && dependsOnUpdate(group, plan, state));
    for (const { name } of toAsk) asked.add(name);
    const { answers, errors } = await askEach(toAsk, (group) => cloud.updateUnderWay(group));
    for (const [name, error] of Object.entries(errors)) answers[name] = { what: `what may be an update (${error})` };
    return Object.keys(answers).length ? { ...snapshot, updates: { ...snapshot.updates, ...answers } } : undefined;
  };
}
