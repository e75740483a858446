import * as z from 'zod';
import { SECOND } from '../model/duration.ts';
import type { Taint } from '../model/taint.ts';

/** What Lowtide writes on cluster objects. These are stored formats: change one only with a new version. */

export const CLOSED_TAINT = 'lowtide/closed';
export const CLOSURE_ANNOTATION = 'lowtide/closure';
export const REASON_ANNOTATION = 'lowtide/reason';
export const FLOOR_ANNOTATION = 'lowtide/floor';
export const HANDOVER_ANNOTATION = 'lowtide/handover';
export const SLEEP_ANNOTATION = 'lowtide/asleep';
export const ORIGINAL_ANNOTATION = 'lowtide/original';

export const closedTaint = (since: number): Taint => ({
  key: CLOSED_TAINT,
  value: `v1.${Math.ceil(since / SECOND)}`,
  effect: 'NoSchedule',
});

export function closedSince(taint: Taint): number | undefined {
  const seconds = /^v1\.(\d+)$/.exec(taint.value ?? '')?.[1];
  return seconds === undefined ? undefined : Number(seconds) * SECOND;
}

function annotation<Shape extends z.ZodRawShape>(shape: Shape) {
  const schema = z.object(shape);
  return {
    encode: (value: z.infer<typeof schema>): string => JSON.stringify({ version: 1, ...schema.parse(value) }),
    /** Undefined for anything that someone else wrote there. */
    decode(text: string | undefined): z.infer<typeof schema> | undefined {
      if (text === undefined) return undefined;
      try {
        const value = JSON.parse(text);
        return value.version === 1 ? schema.parse(value) : undefined;
      } catch {
        return undefined;
      }
    },
  };
}

export const closureMark = annotation({
  cause: z.string(),
  drainingSince: z.number().optional(),
  excludedSince: z.number().optional(),
  awaits: z.array(z.string()).readonly().optional(),
});

export const floorMark = annotation({ owner: z.number(), floor: z.number(), applied: z.number().optional() });

export const handoverMark = annotation({ replicaSet: z.string(), hash: z.string() });

export const sleepMark = annotation({
  since: z.number(),
  replicas: z.int().min(0).max(150_000).optional(),
  revision: z.string().optional(),
  requests: z.record(z.string(), z.number()).optional(),
  rousedAt: z.number().optional(),
  wakingSince: z.number().optional(),
});

export const originalMark = annotation({ values: z.record(z.string(), z.string().nullable()) });
