import { DAY, HOUR, MINUTE } from '../core/model/duration.ts';
import { isInPool } from '../core/model/family-names.ts';
import type { Clock, Store, Wake } from '../core/ports.ts';
import type { State } from '../core/stored/state.ts';
import { own } from '../core/support/collections.ts';
import { InputError } from '../core/support/errors.ts';
import {
  DENIED,
  HEALTH,
  isLight,
  LAUNCH_FAILED,
  RESERVATION,
  SPOT_INTERRUPTION,
  SPOT_REBALANCE,
  STATE_CHANGE,
  WAKE,
} from './contract.ts';

/** A node that AWS has not taken back within an hour of a recommendation is used again. */
const NOTICE_LASTS = HOUR;

/** EventBridge and Lambda may each hold an event for five minutes. An older time is a sample's or a replay's. */
const LONGEST_DELIVERY = 10 * MINUTE;
/** Two turns of the schedule. */
const STATE_FRESH_FOR = 2 * MINUTE;

/** The two minutes run from when AWS sent the warning, however late it arrives. */
function sentAt(time: unknown, now: number): number {
  const at = typeof time === 'string' ? Date.parse(time) : Number.NaN;
  return at <= now && now - at <= LONGEST_DELIVERY ? at : now;
}

/** An instance that no pass has seen may still be ours, if a pool is launching or the passes have fallen behind. */
function mayBeOurs(id: string, { joined, booting, summary, lastPassAt = 0 }: State, now: number): boolean {
  if (joined.includes(id) || own(booting, id) !== undefined) return true;
  const behind = now - lastPassAt > STATE_FRESH_FOR;
  return summary?.pools.some(({ desired, target, arriving }) => behind || target > desired || arriving > 0) ?? false;
}

const fieldsOf = (value: unknown): Record<string, unknown> => (typeof value === 'object' ? { ...value } : {});

/** Notes each of our instances that a scheduled change names. An event that is closed ends its notices. */
async function takeMaintenance(detail: Record<string, unknown>, { store, clock }: { store: Store; clock: Clock }) {
  const { affectedEntities, startTime, statusCode, eventTypeCategory } = detail;
  const { joined } = await store.readState();
  const ids = [affectedEntities]
    .flat()
    .map((it) => String(fieldsOf(it).entityValue))
    .filter((id) => joined.includes(id));
  if (eventTypeCategory !== 'scheduledChange') return false;
  const createdAt = clock.now();
  const until = statusCode === 'closed' ? createdAt : Math.max(createdAt, Date.parse(String(startTime)) || 0) + DAY;
  for (const id of ids) await store.post({ kind: 'maintenance', id, createdAt, until });
  return ids.length > 0;
}

/** Whether the event says that the API server refuses the forwarder. */
export function tellsOfDenial(event: unknown): boolean {
  const { 'detail-type': type, detail } = fieldsOf(event);
  const { causes } = fieldsOf(detail);
  return type === WAKE && Array.isArray(causes) && causes.includes(DENIED);
}

/**
 * Stores what an event says that cannot be read again, and returns the pass that it calls for. Undefined for another
 * cluster's event, which costs one read of the table at most. Anything else, the schedule included, is a full pass.
 */
export async function takeEvent(
  event: unknown,
  cluster: string,
  ports: { store: Store; clock: Clock },
): Promise<Wake | undefined> {
  const { store, clock } = ports;
  const { 'detail-type': type, detail, time } = fieldsOf(event);
  const required = (key: string): string => {
    const value = fieldsOf(detail)[key];
    if (typeof value === 'string') return value;
    throw new InputError(`The event "${type}": ${key}: ${value === undefined ? 'is required' : 'must be a string'}`);
  };
  switch (type) {
    case WAKE:
      return required('cluster') === cluster ? { light: isLight(fieldsOf(detail).causes) } : undefined;
    case RESERVATION: {
      const { takeReservation } = await import('./reservation.ts');
      return (await takeReservation(detail, cluster, ports)) ? { light: false } : undefined;
    }
    case LAUNCH_FAILED: {
      const group = required('AutoScalingGroupName');
      const { summary } = await store.readState();
      return summary?.pools.some(({ name }) => isInPool(group, name)) ? { light: true } : undefined;
    }
    case SPOT_INTERRUPTION:
    case SPOT_REBALANCE: {
      const id = required('instance-id');
      if (!mayBeOurs(id, await store.readState(), clock.now())) return undefined;
      const kind = type === SPOT_INTERRUPTION ? 'interruption' : 'rebalance';
      const createdAt = sentAt(time, clock.now());
      await store.post({ kind, id, createdAt, until: createdAt + NOTICE_LASTS }, { keepCurrent: true });
      return { light: false };
    }
    case HEALTH:
      return (await takeMaintenance(fieldsOf(detail), ports)) ? { light: false } : undefined;
    case STATE_CHANGE: {
      const [id, { joined, terminating }] = [required('instance-id'), await store.readState()];
      return joined.includes(id) && !own(terminating, id) ? { light: false } : undefined;
    }
    default:
      return { light: false };
  }
}
