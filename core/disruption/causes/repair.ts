import { isPartOf } from '../../groups/pool.ts';
import { POLICIES } from '../../model/disruption.ts';
import { MINUTE } from '../../model/duration.ts';
import { reason } from '../../model/reason.ts';
import { timestamp } from '../../support/text.ts';
import type { Cause } from './cause.ts';
import { leaving } from './cause.ts';

/** As long as Karpenter waits. An accelerator seldom recovers. */
const lastsFor = (condition: string) => (condition === 'AcceleratedHardwareReady' ? 10 : 30) * MINUTE;
/** Beyond this share of a pool the fault is more likely in its image, its network or the monitoring itself. */
const MOST_UNHEALTHY = 0.2;

export const unhealthy: Cause = (candidate, { world: { now, pools } }) => {
  const { node, pool } = candidate;
  const [condition, since = 0] =
    Object.entries(node.faults ?? {}).find(([type, at]) => now - at >= lastsFor(type)) ?? [];
  if (!condition || !pool.settings.replace.unhealthy) return undefined;
  const members = pools.flatMap((it) => (isPartOf(it, pool) ? it.members : []));
  if (members.filter((it) => it.node?.faults).length > Math.ceil(MOST_UNHEALTHY * members.length)) return undefined;
  return leaving(
    candidate,
    POLICIES.unhealthy,
    reason('Unhealthy', `Its ${condition} has been false since ${timestamp(since)}.`),
  );
};

export const maintenance: Cause = (candidate, { world: { snapshot } }) => {
  const notice = snapshot.inbox.find((it) => it.kind === 'maintenance' && it.id === candidate.instance.id);
  return (
    notice &&
    leaving(
      candidate,
      POLICIES.maintenance,
      reason('Maintenance', 'AWS has scheduled its instance for maintenance or retirement.'),
    )
  );
};
