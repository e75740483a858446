import * as z from 'zod';
import { parseValue } from '../core/config/check.ts';
import { name, strict } from '../core/config/fields.ts';
import { HOUR } from '../core/model/duration.ts';
import { reservationFields, reserve } from '../core/operations/reserve.ts';
import type { Clock, Store, Wake } from '../core/ports.ts';
import { own } from '../core/support/collections.ts';
import { isLight, LAUNCH_FAILED, RESERVATION, SPOT_INTERRUPTION, SPOT_REBALANCE, WAKE } from './contract.ts';

/** A node that AWS has not taken back within an hour of a recommendation is used again. */
const NOTICE_LASTS = HOUR;

const envelope = z.object({ 'detail-type': z.string(), detail: z.unknown() }).partial().catch({});
const wakeDetail = z.object({ cluster: z.string(), causes: z.array(z.string()).default([]) });
const reservationDetail = strict({ version: z.literal(1).optional(), cluster: name, ...reservationFields });
const launchDetail = z.object({ AutoScalingGroupName: z.string() });
const spotDetail = z.object({ 'instance-id': z.string() });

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
  const { 'detail-type': type, detail } = envelope.parse(event);
  const read = <T>(schema: z.ZodType<T>) => parseValue(schema, detail, `The event "${type}"`);
  switch (type) {
    case WAKE: {
      const wake = read(wakeDetail);
      return wake.cluster === cluster ? { light: isLight(wake.causes) } : undefined;
    }
    case RESERVATION: {
      const request = read(reservationDetail);
      if (request.cluster !== cluster) return undefined;
      await reserve(request, { store, clock, author: 'an event' });
      return { light: false };
    }
    case LAUNCH_FAILED: {
      const { summary } = await store.readState();
      return summary?.pools.some((pool) => pool.name === read(launchDetail).AutoScalingGroupName)
        ? { light: true }
        : undefined;
    }
    case SPOT_INTERRUPTION:
    case SPOT_REBALANCE: {
      const id = read(spotDetail)['instance-id'];
      const { joined, booting } = await store.readState();
      if (!joined.includes(id) && own(booting, id) === undefined) return undefined;
      const kind = type === SPOT_INTERRUPTION ? 'interruption' : 'rebalance';
      await store.post({ kind, id, createdAt: clock.now(), until: clock.now() + NOTICE_LASTS }, { keepCurrent: true });
      return { light: false };
    }
    default:
      return { light: false };
  }
}
