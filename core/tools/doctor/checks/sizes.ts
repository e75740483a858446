import { admit, mayRunOn } from '../../../model/admission.ts';
import { isForeign } from '../../../model/node.ts';
import { isPending, objectKey, qualifiedName } from '../../../model/pod.ts';
import { formatAmount } from '../../../model/quantity.ts';
import type { Resources } from '../../../model/resources.ts';
import { isExtended } from '../../../model/resources.ts';
import { sortBy } from '../../../support/collections.ts';
import { type Check, type Place, placesFor } from '../examination.ts';
import { kubectl, setRequests } from '../fixes.ts';
import { ownerOf } from '../object-ref.ts';

const SIZES = ['cpu', 'memory', 'ephemeral-storage'];

/** If no place holds `wanted`: the pool that comes nearest, and the amounts that are too much for it. */
function shortfall(wanted: Resources, places: readonly Place[]) {
  const excessAt = ({ usable }: Place) => SIZES.filter((name) => (wanted[name] ?? 0) > (usable[name] ?? Infinity));
  if (places.some((place) => !excessAt(place).length)) return undefined;
  const overBy = (place: Place) =>
    Math.max(...excessAt(place).map((it) => (wanted[it] ?? 0) / (place.usable[it] || 1)));
  const [nearest] = sortBy(
    places.filter(({ pool }) => pool),
    (place) => [overBy(place)],
  );
  if (!nearest) return undefined;
  const names = excessAt(nearest);
  const show = (amounts: Resources) => names.map((it) => `${formatAmount(it, amounts[it] ?? 0)} ${it}`).join(' and ');
  return {
    asks: show(wanted),
    offer: `a node of ${nearest.pool?.name} has ${show(nearest.usable)} left after its DaemonSets`,
    most: Object.fromEntries(names.map((it) => [it, formatAmount(it, nearest.usable[it] ?? 0)])),
  };
}

export const podTooLarge: Check = (examination) => {
  const { snapshot, places, machines } = examination;
  const elsewhere = new Set(
    machines.filter(({ node }) => isForeign(node)).flatMap(({ pods }) => pods.map((it) => it.namespace)),
  );
  const subjects = [
    ...snapshot.pods.filter(isPending).map((pod) => ({ owner: ownerOf(pod, examination), spec: pod.spec })),
    ...snapshot.workloads
      // Fargate and Auto Mode make a node to fit each pod.
      .filter(({ replicas, namespace }) => replicas > 0 && !elsewhere.has(namespace))
      .map((workload) => ({ owner: workload, spec: admit(workload.template, snapshot).spec })),
  ];
  return subjects.flatMap(({ owner, spec }) => {
    const allowed = places.filter(({ shape }) => mayRunOn(spec, shape));
    const short = spec.schedulerName !== 'fargate-scheduler' && shortfall(spec.requests, allowed);
    if (!short) return [];
    const containers = snapshot.workloads.find((it) => it === owner)?.template.containers;
    const remedy =
      containers?.length === 1
        ? { advice: 'Add a pool of larger nodes, or ask for less', fix: setRequests(owner, undefined, short.most) }
        : {
            advice:
              'Add a pool of larger nodes, or lower the requests where the pod is defined. The most for all its containers together is',
            fix: ['requests:', ...Object.entries(short.most).map(([name, most]) => `  ${name}: ${most}`)].join('\n'),
          };
    return {
      code: 'PodTooLarge',
      object: objectKey(owner),
      consequence: `A pod asks for ${short.asks}, but ${short.offer}. No new node can run it.`,
      ...remedy,
    };
  });
};

export const limitRangeTooLarge: Check = (examination) =>
  examination.snapshot.limitRanges.flatMap((range) => {
    const short = shortfall({ ...range.containerMax, ...range.podMax }, placesFor(range.namespace, examination));
    if (!short) return [];
    const most = Object.entries(short.most).map((pair) => pair.join(': '));
    return {
      code: 'LimitRangeTooLarge',
      object: objectKey({ ...range, kind: 'LimitRange' }),
      consequence: `It admits pods of ${short.asks}, but ${short.offer}. Such a pod would stay pending instead of being refused at once.`,
      advice: `Lower its max, and any default above that, to ${most.join(', ')}`,
      fix: kubectl('edit', { ...range, kind: 'LimitRange' }),
    };
  });

export const requestUnanswered: Check = ({ plan }) =>
  plan.warnings
    .filter(({ code }) => code === 'RequestUnanswered')
    .map(({ message }) => ({
      code: 'RequestUnanswered',
      object: message.split(' ', 2).join(' '),
      consequence: `${message} Its job waits for ever.`,
      advice: "Give Kueue's ProvisioningRequestConfig a class that Lowtide knows",
      fix: 'provisioningClassName: best-effort-atomic-scale-up.autoscaling.x-k8s.io',
    }));

/** For a selector, taint or device. Size and a namespace's own selector have findings of their own. */
export const podFitsNoPool: Check = (examination) => {
  const { snapshot, plan, places } = examination;
  const stuck = new Map(plan.pods.filter((it) => it.reason.code === 'NoPoolFits').map((it) => [it.name, it.reason]));
  return snapshot.pods.flatMap((pod) => {
    const why = stuck.get(qualifiedName(pod));
    if (!why || !places.length || !placesFor(pod.namespace, examination).length) return [];
    const devices = Object.keys(pod.spec.requests).filter(isExtended);
    if (places.some(({ shape, usable }) => mayRunOn(pod.spec, shape) && devices.every((it) => usable[it]))) return [];
    const owner = ownerOf(pod, examination);
    return {
      code: 'PodFitsNoPool',
      object: objectKey(owner),
      consequence: why.message,
      advice: 'Add a pool that suits it, or correct its selector, tolerations or requests',
      fix: kubectl('edit', owner),
    };
  });
};
