import { cached } from '../../support/collections.ts';
import type { Host, PodClass, VolumeNeeds } from '../host.ts';
import type { Predicate } from './predicate.ts';

function roomFor(driver: string, podClass: PodClass, host: Host): number {
  const limit = host.attachLimits?.[driver];
  if (limit === undefined) return Infinity;
  const shared = new Set<string>();
  /** Notes the class's shared volumes, and returns how many each of its pods has to itself. */
  const countOwn = ({ volumes }: PodClass) => {
    let count = 0;
    for (const attachment of volumes.attachments) {
      if (attachment.driver !== driver) continue;
      if (attachment.sharedClaim) shared.add(attachment.sharedClaim);
      else count++;
    }
    return count;
  };
  let attached = 0;
  for (const [other, count] of host.pods) attached += countOwn(other) * count;
  const sharedBefore = shared.size;
  const each = countOwn(podClass);
  if (each === 0 && shared.size === sharedBefore) return Infinity;
  const left = limit - attached - shared.size;
  if (left < 0) return 0;
  return each ? Math.floor(left / each) : Infinity;
}

const driversOf = cached(({ attachments }: VolumeNeeds) => [...new Set(attachments.map(({ driver }) => driver))]);

export const attachLimits: Predicate = {
  room(podClass, host) {
    let room = Infinity;
    for (const driver of driversOf(podClass.volumes)) room = Math.min(room, roomFor(driver, podClass, host));
    return room;
  },
  explain(podClass, host) {
    const full = driversOf(podClass.volumes).find((driver) => roomFor(driver, podClass, host) === 0) ?? '';
    return `${full} can attach only ${host.attachLimits?.[full]} volumes`;
  },
};
