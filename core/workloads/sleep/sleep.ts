import { mapValues, once, uniqBy } from 'es-toolkit';
import { MINUTE, SECOND } from '../../model/duration.ts';
import type { Workload } from '../../model/objects.ts';
import type { WorkloadPlan } from '../../model/plan.ts';
import type { Pod } from '../../model/pod.ts';
import { isLive, objectKey, qualifiedName } from '../../model/pod.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import { matches } from '../../model/selector.ts';
import { isSystemNamespace } from '../../observe/nights.ts';
import type { Subject } from '../../observe/sleepers.ts';
import { isHeld, isWaking } from '../../observe/sleepers.ts';
import type { World } from '../../observe/world.ts';
import type { Snapshot } from '../../snapshot.ts';
import type { SleepingNamespace, SleepMemory } from '../../stored/sleep.ts';
import { copyOf } from '../../stored/sleep.ts';
import { groupBy, pickBy, sortBy } from '../../support/collections.ts';
import { listOf, timestamp } from '../../support/text.ts';
import { recentReverts } from '../reverts.ts';
import { exemptionsIn } from './exemptions.ts';
import type { SleepStep } from './life-cycle.ts';
import { advanceSleeper } from './life-cycle.ts';
import { floorsAsleep } from './overlap.ts';
import { jobsIn, stayersIn } from './stayers.ts';
import { vacatedNodes } from './vacated.ts';

/** More wait for the next pass, which follows at once, so that pending pods are served in between. */
const WRITES_IN_A_PASS = 500;
const RETRY_REFUSED_AFTER = 5 * MINUTE;
const MOST_NAMESPACES = 200;

const RIGHTS = 'Sleep needs the roles in rbac-sleep.yaml.';

/** Looks up the live pods of a namespace. */
function podsByNamespace({ pods }: Snapshot) {
  const all = once(() => groupBy(pods.filter(isLive), ({ namespace }) => namespace));
  return (namespace: string): readonly Pod[] => all().get(namespace) ?? [];
}

function stayersOf({ sleepers, census, overrides, snapshot }: World, podsIn: (namespace: string) => readonly Pod[]) {
  const subjects = groupBy(sleepers, ({ object }) => object.namespace);
  const sleeping = snapshot.gaps.length ? [] : [...census.namespaces].filter((name) => overrides.nightOf(name));
  return sleeping.flatMap((name) => stayersIn(podsIn(name), subjects.get(name) ?? []));
}

function holdOnSleep({ snapshot, overrides }: World): Reason | undefined {
  if (snapshot.sleepGap) return reason('SleepDenied', `Nothing is put to sleep. ${RIGHTS} ${snapshot.sleepGap}`);
  if (overrides.pause) return reason('Paused', 'Nothing is put to sleep during a pause. Resume to go on.');
  const [gap] = snapshot.gaps;
  return gap === undefined ? undefined : reason('IncompleteSnapshot', `Nothing is put to sleep: ${gap}`);
}

type Advanced = SleepStep & { readonly subject: Subject; readonly key: string };

function namespacesOf(steps: readonly Advanced[], { overrides }: World): SleepingNamespace[] {
  return [...groupBy(steps, ({ subject }) => subject.object.namespace)].flatMap(([name, its]) => {
    const night = overrides.nightOf(name);
    const count = (state: SleepStep['state']) => its.filter((it) => it.state === state).length;
    const roused = its.some(({ reason }) => reason.code === 'Roused') || undefined;
    return night
      ? { name, until: night.until, source: night.source, asleep: count('asleep'), awake: count('awake'), roused }
      : [];
  });
}

function copiesOf(steps: readonly Advanced[]): SleepMemory['copies'] {
  const held = steps
    .map(({ subject }) => subject)
    .filter((it) => isHeld(it) || it.mark?.rousedAt !== undefined || isWaking(it));
  return Object.fromEntries(
    held.flatMap(({ workload, mark }) => (workload && mark ? [[objectKey(workload), copyOf(mark, workload.uid)]] : [])),
  );
}

function warningsOf(steps: readonly Advanced[], refused: readonly string[], world: World): Reason[] {
  const { snapshot, state, config } = world;
  const hold = holdOnSleep(world);
  const said = state.sleep?.refusal ?? '';
  // No role would help against a webhook or a policy.
  const advice = /admission webhook|AdmissionPolicy/.test(said) ? '' : `${RIGHTS} `;
  const refusal = `${listOf(refused)} could not be put to sleep or woken. ${advice}${said}`;
  const unknown = snapshot.inbox.filter(
    ({ kind, id }) => kind === 'sleep' && !snapshot.namespaces.some(({ name }) => name === id),
  );
  const system = snapshot.inbox.filter(({ kind, id }) => kind === 'sleep' && isSystemNamespace(id, config));
  return [
    ...(hold?.code === 'SleepDenied' ? [hold] : refused.length ? [reason('SleepDenied', refusal)] : []),
    ...unknown.map(({ id }) => reason('NotFound', `A request names the namespace ${id}, which does not exist.`)),
    ...system.map(({ id }) => reason('KeptAwake', `${id} is a system namespace, and never sleeps.`)),
    ...floorsAsleep(config, snapshot.namespaces, world.now),
    ...uniqBy(
      steps.flatMap((it) => (it.isWarning ? it.reason : [])),
      ({ message }) => message,
    ),
  ];
}

/** Puts the workloads of sleeping namespaces to sleep, and gives all others back to their owners. It needs a full read. */
export function planSleep(world: World) {
  const { snapshot, overrides, state, now } = world;
  const requestsEnd = snapshot.inbox.flatMap((item) => (item.kind === 'sleep' ? item.until : []));
  const podsIn = podsByNamespace(snapshot);
  const stayers = stayersOf(world, podsIn);
  if (!world.sleepers.length && !state.sleep)
    return {
      workloads: stayers,
      actions: [],
      warnings: warningsOf([], [], world),
      timers: requestsEnd,
      memory: { sleep: undefined },
    };

  const exemptionOf = exemptionsIn(snapshot, now);
  const since = state.sleep?.since ?? now;
  const podsOf = ({ namespace, selector }: Workload) =>
    podsIn(namespace).filter(({ labels }) => matches(selector, labels));
  const shared = { since, hold: holdOnSleep(world), podsOf, jobOf: jobsIn(podsIn, since, now), now };
  const reverts = mapValues(state.sleep?.reverts ?? {}, (times) => recentReverts(times, now));
  const steps = world.sleepers.flatMap((subject): Advanced[] => {
    const key = objectKey(subject.object);
    const night = overrides.nightOf(subject.object.namespace);
    const exemption = night && exemptionOf(subject);
    const step = advanceSleeper(subject, { ...shared, night, exemption, reverts: reverts[key] ?? [] });
    return step ? [{ ...step, subject, key }] : [];
  });

  const wanted = steps.filter(({ action }) => action);
  const refusedAt = ({ key }: Advanced) => state.sleep?.refused[key] ?? -Infinity;
  const refused = wanted.filter((it) => refusedAt(it) > -Infinity);
  const due = sortBy(
    wanted.filter((it) => now - refusedAt(it) >= RETRY_REFUSED_AFTER),
    (it) => [refusedAt(it), it.action?.type !== 'wake'],
  );
  const unseen = snapshot.sleepGap !== undefined || snapshot.gaps.length > 0;
  const memory: SleepMemory = {
    marked: steps.some(({ subject, action }) => subject.mark || action) || (unseen && state.sleep?.marked === true),
    since,
    copies: { ...(unseen && state.sleep?.copies), ...copiesOf(steps) },
    namespaces: namespacesOf(steps, world).slice(0, MOST_NAMESPACES),
    reverts: pickBy(reverts, (times) => times.length > 0),
    refused: Object.fromEntries(refused.map((it) => [it.key, refusedAt(it)])),
    refusal: refused.length ? state.sleep?.refusal : undefined,
    vacated: vacatedNodes(world),
  };
  const nights = steps.flatMap(({ subject }) => overrides.nightOf(subject.object.namespace) ?? []);
  return {
    workloads: steps
      .map(({ subject: { object }, state, until, reason }): WorkloadPlan => {
        return {
          kind: object.kind,
          name: qualifiedName(object),
          state,
          until: until === undefined ? undefined : timestamp(until),
          reason,
        };
      })
      .concat(stayers),
    actions: due.slice(0, WRITES_IN_A_PASS).flatMap(({ action }) => action ?? []),
    warnings: warningsOf(
      steps,
      refused.map(({ key }) => key),
      world,
    ),
    timers: [
      ...steps.flatMap(({ until, wakeAt }) => wakeAt ?? until ?? []),
      ...[...new Set(nights)].flatMap(({ until, lead }) => [until - lead, until]),
      ...requestsEnd,
      ...(due.length > WRITES_IN_A_PASS ? [now + SECOND] : []),
    ],
    memory: { sleep: steps.length || memory.marked ? memory : undefined },
  };
}
