import type { Action } from '../model/action.ts';
import type { Hpa } from '../model/objects.ts';
import type { HpaPlan } from '../model/plan.ts';
import { qualifiedName } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import type { HpaFloor, World } from '../observe/world.ts';
import { own } from '../support/collections.ts';
import { fightOver, recentReverts } from './reverts.ts';

/** The owner's minimum: the saved one, unless a deploy has set another since. */
export function ownerMinimum({ minReplicas, savedFloor, appliedMinReplicas }: Hpa): number {
  if (savedFloor?.floor !== minReplicas) return minReplicas;
  // A deploy that sets exactly the floor shows only in kubectl's own annotation.
  return appliedMinReplicas === minReplicas && savedFloor.applied !== minReplicas ? minReplicas : savedFloor.owner;
}

export function setMinimum(hpa: Hpa, to: number, why: Reason): Action {
  const { namespace, name, resourceVersion, minReplicas: from } = hpa;
  const owner = ownerMinimum(hpa);
  const saved = to > owner ? { owner, floor: to, applied: hpa.appliedMinReplicas } : undefined;
  return { type: 'set-hpa-minimum', namespace, name, resourceVersion, from, to, saved, reason: why };
}

function wantedMinimum(hpa: Hpa, floor: HpaFloor | undefined): { target: number; why: Reason; warning?: Reason } {
  const owner = ownerMinimum(hpa);
  if (!floor) {
    const why = hpa.savedFloor
      ? reason('FloorEnded', `No window is open, so it goes back to its owner's minimum of ${owner}.`)
      : reason('OwnerMinimum', 'No window is open.');
    return { target: owner, why };
  }
  if (hpa.ownedByKeda) {
    const why = reason('OwnedByKeda', `KEDA owns ${qualifiedName(hpa)}, so it is left alone. Use a KEDA cron trigger.`);
    return { target: owner, why, warning: why };
  }
  const cut = `The floor of ${floor.replicas} in ${floor.source} is cut to the maxReplicas of ${qualifiedName(hpa)}, ${hpa.maxReplicas}.`;
  const warning = floor.replicas > hpa.maxReplicas ? reason('FloorAboveMaximum', cut) : undefined;
  const target = Math.max(owner, Math.min(floor.replicas, hpa.maxReplicas));
  const why =
    target > owner
      ? reason('FloorHeld', `${floor.source} holds it at ${target}; its owner's minimum is ${owner}.`)
      : reason('OwnerMinimum', `Its own minimum of ${owner} already meets ${floor.source}.`);
  return { target, why, warning };
}

function planFloor(hpa: Hpa, { overrides, state, now }: World) {
  const name = qualifiedName(hpa);
  const { minReplicas, savedFloor } = hpa;
  const { target, why, warning } = wantedMinimum(hpa, overrides.heldFloors.get(name));
  const reverts = recentReverts(own(state.floorReverts, name) ?? [], now);
  const reverted = target > minReplicas && savedFloor?.floor !== minReplicas;
  const fight = reverted ? fightOver({ ...hpa, kind: 'HorizontalPodAutoscaler' }, reverts) : undefined;
  const waiting = fight && now < fight.retryAt ? fight.why : undefined;
  const due = !waiting && (target !== minReplicas || (savedFloor && target === ownerMinimum(hpa)));
  const plan: HpaPlan = { name, minReplicas, target: waiting ? minReplicas : target, reason: waiting ?? why };
  return {
    plan,
    reverts,
    retryAt: fight?.retryAt,
    actions: due ? [setMinimum(hpa, target, why)] : [],
    warnings: [warning ?? [], fight?.why ?? []].flat(),
  };
}

function missingHpas({ snapshot, config }: World): Reason[] {
  if (snapshot.gaps.length) return [];
  return [...new Set(config.schedules.flatMap(({ hpas }) => Object.keys(hpas)))]
    .filter((name) => !snapshot.hpas.some((hpa) => qualifiedName(hpa) === name))
    .map((name) => reason('NotFound', `A schedule names the HPA ${name}, which does not exist.`));
}

/** Holds each HPA at its scheduled floor, and hands it back afterwards. */
export function planFloors(world: World) {
  const floors = world.snapshot.hpas.map((hpa) => planFloor(hpa, world));
  const reverted = floors.filter(({ reverts }) => reverts.length);
  return {
    hpas: floors.map(({ plan }) => plan),
    actions: floors.flatMap(({ actions }) => actions),
    warnings: [...missingHpas(world), ...floors.flatMap(({ warnings }) => warnings)],
    timers: floors.flatMap(({ retryAt }) => retryAt ?? []),
    memory: { floorReverts: Object.fromEntries(reverted.map(({ plan, reverts }) => [plan.name, reverts])) },
  };
}
