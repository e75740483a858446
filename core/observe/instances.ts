import { once } from 'es-toolkit';
import type { Group, Instance } from '../model/group.ts';
import { isInService, isMember } from '../model/group.ts';
import { EFFECT_SHOWS_WITHIN, READ_LAG } from '../model/lags.ts';
import type { Node } from '../model/node.ts';
import type { State } from '../stored/state.ts';
import { trackReturning } from './warm-pools.ts';

/** What is still worth remembering of the instances that were told to terminate. */
function stillTerminating(state: State, groups: readonly Group[], nodes: ReadonlyMap<string, Node>, now: number) {
  if (!Object.keys(state.terminating).length) return {};
  const listed = new Map<string, { group: Group; instance: Instance }>();
  for (const group of groups) for (const instance of group.instances) listed.set(instance.id, { group, instance });
  const entries = Object.entries(state.terminating).flatMap(([id, told]) => {
    const { group, instance } = listed.get(id) ?? {};
    const member = instance !== undefined && isMember(instance);
    const shown = now - told.at >= READ_LAG;
    // Back from a warm pool, it begins a new life.
    if (member && shown && group?.warmPoolSize !== undefined && nodes.has(id) && (told.left || !isInService(instance)))
      return [];
    // A Node outlives its instance for a while, and must not be taken for a live one.
    if (now - told.at >= EFFECT_SHOWS_WITHIN && (member || !nodes.has(id))) return [];
    return [[id, member ? told : { ...told, left: true }] as const];
  });
  return Object.fromEntries(entries);
}

/** The state's lists of joined, booting, returning and terminating instances, brought up to date. */
export function trackInstances(
  state: State,
  groups: readonly Group[],
  nodes: ReadonlyMap<string, Node>,
  now: number,
): Pick<State, 'joined' | 'booting' | 'returning' | 'terminating'> {
  const joinedBefore = once(() => new Set(state.joined));
  const joined: string[] = [];
  const booting: State['booting'] = {};
  for (const { instances } of groups) {
    for (const { id } of instances.filter(isMember)) {
      if (nodes.has(id) || joinedBefore().has(id)) joined.push(id);
      else booting[id] = state.booting[id] ?? now;
    }
  }
  const returning = trackReturning(state, groups, nodes, now);
  return { joined, booting, returning, terminating: stillTerminating(state, groups, nodes, now) };
}
