import { omit } from 'es-toolkit';
import { TEMPLATE_HASH } from '../../model/names.ts';
import type { Pod } from '../../model/pod.ts';
import { qualifiedName } from '../../model/pod.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import type { Host } from '../../scheduling/host.ts';
import type { Layout } from '../../scheduling/layout.ts';
import { closestObjection, lastZones } from './nowhere.ts';
import type { ZoneGuard } from './zone-guard.ts';

/**
 * The successor of a pod that is handed over is scheduled while that pod still counts. So it may be kept from places
 * that an eviction would free, and be let into places that leave its service in one zone once the old pod has gone.
 * Nothing steers the scheduler, so every place that it might choose must do. Call it in a trial that is undone.
 */
export function objectionToSurge(
  pod: Pod,
  from: Host,
  open: readonly Host[],
  { layout, zones }: { layout: Layout; zones: ZoneGuard },
): Reason | undefined {
  const podClass = layout.classOf(pod);
  const displaced = { podClass, count: 1, pod };
  const spread = zones.servicesOf(podClass).filter((it) => it.zones.size > 1);
  zones.count(from, podClass, -1);
  const lastZone = new Set(spread.flatMap((it) => (it.zones.size < 2 ? [...it.zones.keys()] : [])));
  // Its successor has its place already.
  if (pod.handover) return lastZone.size ? lastZones(displaced) : undefined;

  const handedOver = layout.classOf({ ...pod, labels: omit(pod.labels, [TEMPLATE_HASH]) });
  layout.put(from, podClass, -1);
  layout.put(from, handedOver, 1);
  const choices = open.filter((host) => !layout.objection(podClass, host));
  if (!choices.length) {
    const objection = closestObjection(podClass, open, layout);
    return reason(
      'NowhereToGo',
      `The successor of ${qualifiedName(pod)} has nowhere to start while that runs: ${objection}.`,
    );
  }
  layout.put(from, handedOver, -1);
  const isWrong = (host: Host) => lastZone.has(zones.zoneOf(host) ?? '') || layout.objection(podClass, host);
  if (!choices.some(isWrong)) return undefined;
  const message = `The successor of ${qualifiedName(pod)} would start while that still counts, and could end its spread. Add matchLabelKeys: [${TEMPLATE_HASH}] to a hard spread, or let its budget allow an eviction.`;
  return reason('LastZones', message);
}
