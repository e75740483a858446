import * as z from 'zod';
import { parseValue } from '../core/config/check.ts';
import { name, strict } from '../core/config/fields.ts';
import type { Ports } from '../core/ports.ts';
import { reservationFields, reserve } from '../core/tools/operations/reserve.ts';
import { RESERVATION } from './contract.ts';

const schema = strict({ version: z.literal(1).optional(), cluster: name, ...reservationFields });

/** Stores the reservation that a pipeline sent. False if it is for another cluster. */
export async function takeReservation(
  detail: unknown,
  cluster: string,
  ports: Pick<Ports, 'store' | 'clock'>,
): Promise<boolean> {
  const request = parseValue(schema, detail, `The event "${RESERVATION}"`);
  if (request.cluster !== cluster) return false;
  await reserve(request, { ...ports, author: 'an event' });
  return true;
}
