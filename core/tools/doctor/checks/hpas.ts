import { sumBy } from 'es-toolkit';
import { hpaTargets, requestBehind } from '../../../demand/hpa-targets.ts';
import { unitOf } from '../../../groups/pool.ts';
import { admit, mayRunOn } from '../../../model/admission.ts';
import { objectKey } from '../../../model/pod.ts';
import { formatAmount } from '../../../model/quantity.ts';
import type { Resources } from '../../../model/resources.ts';
import type { Snapshot } from '../../../snapshot.ts';
import { groupBy, largest } from '../../../support/collections.ts';
import { listOf } from '../../../support/text.ts';
import type { Check, Place } from '../examination.ts';
import { patch, setRequests } from '../fixes.ts';

const KIND = 'HorizontalPodAutoscaler';
/** In millicores: what probes, metrics and garbage collection take with no traffic, and the most that passes for idle. */
const IDLE_CPU = { usual: 10, most: 50 };

/** Each metric that is relative to requests, with the request of one pod if it has all that it needs. */
function utilizations(snapshot: Snapshot) {
  return hpaTargets(snapshot).targets.flatMap((target) =>
    target.hpa.metrics.flatMap((metric) => {
      const { resource, targetType } = metric;
      if (!resource || targetType !== 'Utilization') return [];
      return { ...target, metric, resource, ...requestBehind(metric, target, snapshot) };
    }),
  );
}

export const hpaMissingRequest: Check = ({ snapshot }) =>
  utilizations(snapshot)
    .filter(({ lacking }) => lacking.length)
    .map(({ hpa, workload, resource, lacking }) => {
      const requests = { [resource]: resource === 'cpu' ? '100m' : '128Mi' };
      const ofRole = (role: string) =>
        lacking.filter((it) => it.role === role).map(({ name }) => ({ name, resources: { requests } }));
      const [containers, sidecars] = [ofRole('app'), ofRole('sidecar')];
      const spec = { ...(containers.length && { containers }), ...(sidecars.length && { initContainers: sidecars }) };
      return {
        code: 'HpaMissingRequest',
        object: objectKey({ ...hpa, kind: KIND }),
        consequence: `It measures ${resource} against requests, but ${listOf(lacking.map(({ name }) => name))} in ${workload.name} requests none, so that metric never scales it.`,
        advice: 'Add a request near what the container uses',
        fix: patch(workload, { spec: { template: { spec } } }, 'strategic'),
      };
    });

export const hpaRequestTooSmall: Check = ({ snapshot }) =>
  utilizations(snapshot).flatMap(({ hpa, workload, metric, resource, containers, lacking, request }) => {
    const threshold = (request * metric.target) / 100;
    const used = metric.currentAmount;
    const idle = used === undefined || used > IDLE_CPU.most ? IDLE_CPU.usual : used;
    if (resource !== 'cpu' || lacking.length || !containers.length || idle <= threshold) return [];
    const enough = Math.max(100, Math.ceil((2 * idle) / metric.target) * 100);
    return {
      code: 'HpaRequestTooSmall',
      object: objectKey({ ...hpa, kind: KIND }),
      consequence: `Its target is ${metric.target}% of a ${formatAmount('cpu', request)} request, and an idle pod uses about ${idle}m. New replicas idle above the target too, so it climbs to ${hpa.maxReplicas} and stays.`,
      advice: 'Request what a busy pod uses, and at least',
      fix: setRequests(workload, containers.find(({ role }) => role === 'app')?.name, {
        cpu: formatAmount('cpu', enough),
      }),
    };
  });

function podsPerNode(requests: Resources, { usable }: Place): number {
  const amounts = Object.entries({ ...requests, pods: 1 }).filter(([, amount]) => amount > 0);
  return Math.floor(Math.min(...amounts.map(([name, amount]) => (usable[name] ?? 0) / amount)));
}

export const hpaMaxUnreachable: Check = ({ snapshot, places, config }) =>
  hpaTargets(snapshot).targets.flatMap(({ hpa, workload }) => {
    const { spec } = admit(workload.template, snapshot);
    const allowed = places.filter(({ shape }) => mayRunOn(spec, shape));
    // A pool has a place in each of its zones, and counts once.
    const room = sumBy([...groupBy(allowed, (place) => place.pool ?? place).values()], (alike) => {
      const pool = alike[0]?.pool;
      const nodes = pool ? Math.min(Math.floor(pool.most / unitOf(pool)), config.maxNodes ?? Infinity) : 1;
      return nodes * largest(alike, (place) => podsPerNode(spec.requests, place));
    });
    const pools = [...new Set(allowed.flatMap(({ pool }) => pool?.name ?? []))];
    // With no room at all, the pod is too large, and that is the finding.
    if (!pools.length || room === 0 || room >= hpa.maxReplicas) return [];
    return {
      code: 'HpaMaxUnreachable',
      object: objectKey({ ...hpa, kind: KIND }),
      consequence: `Its maxReplicas is ${hpa.maxReplicas}, but with ${listOf(pools)} at the ceiling and nothing else running there is room for ${room}. The rest would stay pending.`,
      advice: "Raise a pool's ceiling, or lower the maximum",
      fix: patch(
        { ...hpa, kind: KIND },
        { spec: { maxReplicas: room, ...(hpa.minReplicas > room && { minReplicas: room }) } },
      ),
    };
  });

export const hpaWithoutProbe: Check = ({ snapshot }) =>
  hpaTargets(snapshot).targets.flatMap(({ hpa, workload }) => {
    const running = workload.template.containers.filter(({ role }) => role !== 'init');
    const main = running.find(({ role }) => role === 'app');
    if (!main || running.some(({ probed }) => probed) || !hpa.metrics.some((it) => it.resource === 'cpu')) return [];
    const containers = [{ name: main.name, readinessProbe: { tcpSocket: { port: 8080 } } }];
    return {
      code: 'HpaWithoutProbe',
      object: objectKey({ ...hpa, kind: KIND }),
      consequence: `It follows CPU, and the pods of ${workload.name} have no readiness or startup probe. They count as ready at once, so the CPU that they use to start adds replicas, and nodes for those.`,
      advice: 'Add a probe, with the port that it serves on',
      fix: patch(workload, { spec: { template: { spec: { containers } } } }, 'strategic'),
    };
  });
