import { differenceBy, pick, sumBy } from 'es-toolkit';
import type { Action, SetStatus } from '../model/action.ts';
import { admit } from '../model/admission.ts';
import type { CapacityBuffer, Condition, ProvisioningRequest, WithConditions } from '../model/batch.ts';
import { isOpenRequest, requestConsumedBy, trueSince } from '../model/batch.ts';
import type { Demand, DemandOutcome } from '../model/demand.ts';
import { MINUTE } from '../model/duration.ts';
import type { Pod } from '../model/pod.ts';
import { isPending, objectKey, qualifiedName } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Resources } from '../model/resources.ts';
import type { World } from '../observe/world.ts';
import { groupBy, own, sortBy } from '../support/collections.ts';
import { plural, timestamp, truncate } from '../support/text.ts';
import type { DemandAllowance } from './allowance.ts';
import { demandFor } from './sized.ts';

/** ProvisioningRequests and CapacityBuffers: room that is asked for from inside the cluster, and answered in a status. */

const CLASSES: Record<string, { onlyChecks: boolean }> = {
  'check-capacity.autoscaling.x-k8s.io': { onlyChecks: true },
  'best-effort-atomic-scale-up.autoscaling.x-k8s.io': { onlyChecks: false },
};
const BOOKING_LASTS = 10 * MINUTE;
/** Kueue makes a request and its templates one after the other. */
const TEMPLATES_WITHIN = 2 * MINUTE;
const ASK_AGAIN_AFTER = 10 * MINUTE;

type Wanted = Omit<Condition, 'lastTransitionTime'>;

/** One object's demand, and its status once it is known what became of that. */
export interface Asking {
  readonly demands: readonly Demand[];
  answer(outcome: (demand: Demand) => DemandOutcome): Action[];
}

const condition = (type: string, holds: boolean, why: string, message: string): Wanted => ({
  type,
  status: holds ? 'True' : 'False',
  reason: why,
  message: truncate(message, 1000),
});

const isDenied = (kind: SetStatus['kind'], { state, now }: World) =>
  now - (state.statusDeniedAt?.[kind] ?? -Infinity) < ASK_AGAIN_AFTER;

/** Nothing if only messages would change, since those name times and counts. */
function setStatus(
  kind: SetStatus['kind'],
  object: WithConditions & { reported?: number },
  wanted: readonly Wanted[],
  world: World,
  replicas?: number,
): Action[] {
  const before = ({ type, status }: Wanted) => object.conditions.find((it) => it.type === type && it.status === status);
  const news =
    wanted.findLast((it) => before(it)?.reason !== it.reason) ?? (replicas === object.reported ? undefined : wanted[0]);
  if (!news || isDenied(kind, world)) return [];
  const conditions = [
    ...differenceBy(object.conditions, wanted, ({ type }) => type),
    ...wanted.map((it) => ({ ...it, lastTransitionTime: before(it)?.lastTransitionTime ?? timestamp(world.now) })),
  ];
  const why = reason('RequestAnswered', `${news.type} is ${news.status}. ${news.message}`);
  return [
    {
      type: 'set-status',
      kind,
      ...pick(object, ['namespace', 'name', 'resourceVersion']),
      status: { conditions, replicas },
      reason: why,
    },
  ];
}

const templateNamed = (namespace: string, name: string | undefined, { snapshot }: World) =>
  snapshot.podTemplates.find((it) => it.namespace === namespace && it.name === name)?.template;

function askingOfRequest(
  request: ProvisioningRequest,
  onlyChecks: boolean,
  consumers: readonly Pod[],
  allowance: DemandAllowance,
  world: World,
): Asking {
  const { namespace, createdAt, podSets, validFor = Infinity } = request;
  const { now } = world;
  const source = `ProvisioningRequest ${qualifiedName(request)}`;
  const accepted = condition('Accepted', true, 'Accepted', 'Lowtide has taken it up.');
  const answer = (it: Wanted) => setStatus('ProvisioningRequest', request, [accepted, it], world);
  const only = (it: Wanted): Asking => ({ demands: [], answer: () => answer(it) });
  const provisionedAt = trueSince(request, 'Provisioned');
  const isBooked = provisionedAt !== undefined;
  if (isBooked && now - provisionedAt >= BOOKING_LASTS)
    return only(condition('BookingExpired', true, 'CapacityReservationTimeExpired', 'Its room is no longer kept.'));
  if (!isBooked && now - createdAt >= validFor)
    return only(
      condition('Failed', true, 'ProvisioningRequestExpired', 'It was not provisioned within ValidUntilSeconds.'),
    );

  // Its pods take their room themselves once it is booked, or they are bound.
  let come = consumers.filter(({ nodeName }) => isBooked || nodeName).length;
  const gang = { name: source, least: sumBy(podSets, ({ count }) => count) - come, createdAt, onlyChecks };
  const demands: Demand[] = [];
  for (const set of podSets) {
    const template = templateNamed(namespace, set.template, world);
    const count = Math.max(0, set.count - come);
    come -= set.count - count;
    if (isBooked) {
      const allowed = template ? allowance.take({ source, template, count }) : 0;
      if (template)
        demands.push(...demandFor(world, source, template, allowed).map((it) => ({ ...it, untried: true })));
    } else if (!template) {
      const isLate = now - createdAt >= TEMPLATES_WITHIN;
      return only(
        condition(
          isLate ? 'Failed' : 'Provisioned',
          isLate,
          'FailedToCreatePods',
          `The PodTemplate ${set.template} was not found.`,
        ),
      );
    } else if (allowance.take({ source, template, count }) < count) {
      return only(condition('Provisioned', false, 'LimitedByQuotas', allowance.warnings.at(-1)?.message ?? ''));
    } else demands.push(...demandFor(world, source, template, count).map((it) => ({ ...it, gang })));
  }
  if (isBooked) return { demands, answer: () => [] };
  return {
    demands,
    answer(outcomeOf) {
      const outcomes = demands.map(outcomeOf);
      const lacking = outcomes.find(({ room }) => room === 'lacking');
      if (lacking) return answer(condition('Provisioned', false, 'CapacityIsNotFound', lacking.reason.message));
      if (outcomes.some(({ room }) => room === 'coming'))
        return answer(condition('Provisioned', false, 'CapacityIsComing', 'Its nodes are on their way.'));
      return answer(
        condition(
          'Provisioned',
          true,
          onlyChecks ? 'CapacityIsFound' : 'CapacityIsProvisioned',
          'Ready nodes have room for all its pods.',
        ),
      );
    },
  };
}

/** The larger of its replicas and its percentage, within its limits. With limits alone, as many as they hold. */
function sizeOfBuffer({ replicas, percentage, limits = {} }: CapacityBuffer, requests: Resources, scaled = 0): number {
  const caps = Object.entries(limits).flatMap(([name, most]) =>
    requests[name] ? Math.floor(most / requests[name]) : [],
  );
  const stated =
    (replicas ?? percentage) === undefined
      ? Infinity
      : Math.max(replicas ?? 0, Math.ceil(((percentage ?? 0) * scaled) / 100));
  return Math.min(stated, ...caps);
}

function askingOfBuffer(buffer: CapacityBuffer, allowance: DemandAllowance, world: World): Asking {
  const { namespace, scalable } = buffer;
  const source = `CapacityBuffer ${qualifiedName(buffer)}`;
  const workload =
    scalable && world.snapshot.workloads.find((it) => objectKey(it) === objectKey({ ...scalable, namespace }));
  const template = workload?.template ?? templateNamed(namespace, buffer.template, world);
  const wanted = template
    ? sizeOfBuffer(buffer, admit(template, world.snapshot).spec.requests, workload?.replicas)
    : Infinity;
  if (!template || wanted === Infinity) {
    const why = template
      ? 'It needs replicas, a percentage or limits.'
      : `${scalable?.name ?? buffer.template} was not found.`;
    return {
      demands: [],
      answer: () =>
        setStatus('CapacityBuffer', buffer, [condition('ReadyForProvisioning', false, 'Invalid', why)], world, 0),
    };
  }
  const count = allowance.take({ source, template, count: wanted });
  const demands = demandFor(world, source, template, count);
  return {
    demands,
    answer(outcomeOf) {
      const lacking = demands.map(outcomeOf).find(({ room }) => room === 'lacking');
      const conditions = [
        condition('ReadyForProvisioning', true, 'Ready', `It stands for ${plural(count, 'pod')}.`),
        condition(
          'LimitedByQuotas',
          count < wanted,
          count < wanted ? 'Limited' : 'NotLimited',
          `${count} of ${wanted} are allowed.`,
        ),
        condition(
          'Provisioning',
          !lacking,
          lacking ? 'CapacityIsNotFound' : 'RoomIsKept',
          lacking?.reason.message ?? 'Room is kept for them.',
        ),
      ];
      return setStatus('CapacityBuffer', buffer, conditions, world, count);
    },
  };
}

export function capacityRequests(world: World, allowance: DemandAllowance) {
  const { snapshot, now } = world;
  const open = sortBy(snapshot.provisioningRequests.filter(isOpenRequest), ({ createdAt }) => [createdAt]);
  const consumers = groupBy(
    open.length ? snapshot.pods.filter(requestConsumedBy) : [],
    (pod) => `${pod.namespace}/${requestConsumedBy(pod)}`,
  );
  const unanswered = (what: string, why: string) => reason('RequestUnanswered', `${what} cannot be answered: ${why}.`);
  const warnings: Reason[] = [];
  const held = new Map<Pod, Reason>();
  const requests = open.flatMap((request) => {
    const name = `ProvisioningRequest ${qualifiedName(request)}`;
    const known = own(CLASSES, request.className);
    // Nobody would learn that its nodes are there, so none is launched.
    if (!known || isDenied('ProvisioningRequest', world)) {
      const why = known
        ? 'Lowtide may not write its status. Set provisioningRequests: true, and upgrade the chart'
        : `Lowtide does not know the class ${request.className}`;
      warnings.push(unanswered(name, why));
      return [];
    }
    const pods = consumers.get(qualifiedName(request)) ?? [];
    const asking = askingOfRequest(request, known.onlyChecks, pods, allowance, world);
    if (asking.demands.some(({ gang }) => gang && !gang.onlyChecks))
      for (const pod of pods.filter(isPending))
        held.set(pod, reason('AwaitsRequest', `Its nodes are launched for ${name}.`));
    return asking;
  });
  const active = snapshot.capacityBuffers.filter(({ strategy }) => !strategy || strategy.endsWith('/active-capacity'));
  if (active.length && isDenied('CapacityBuffer', world))
    warnings.push(
      unanswered(
        'CapacityBuffers have their room, but',
        'Lowtide may not write their status. Set capacityBuffers: true, and upgrade the chart',
      ),
    );
  const askings = [...requests, ...active.map((it) => askingOfBuffer(it, allowance, world))];
  const timers = open.map((it) => (trueSince(it, 'Provisioned') ?? now) + BOOKING_LASTS);
  return { askings, held, warnings, timers };
}
