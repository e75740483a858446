import * as z from 'zod';
import { isQuantity, notAQuantity } from '../../../../core/model/quantity.ts';

/**
 * The fields of Kubernetes objects that Lowtide reads. These schemas give the types, check files, and are the allowlist
 * for snapshots, since parsing drops every other field. Replies of an API server are trusted and not parsed.
 */

export const text = z.string().optional();
export const number = z.number().optional();
export const strings = z.array(z.string()).optional();
export const stringMap = z.record(z.string(), z.string()).optional();
export const listOf = <Shape extends z.ZodRawShape>(shape: Shape) => z.array(z.object(shape)).optional();
export const part = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).optional();

export const time = z
  .string()
  .refine((value) => !Number.isNaN(Date.parse(value)), 'is not a time')
  .optional();

/** Only the form is checked. The API server takes `1e400`, and that must cost a plan no more than the one object. */
export const signedQuantity = z
  .union([z.string(), z.number(), z.literal(Infinity).transform(() => '1e999')])
  .refine(isQuantity, { error: ({ input }) => notAQuantity(String(input)), abort: true });

export const quantity = signedQuantity.refine((value) => !(Number.parseFloat(String(value)) < 0), {
  error: ({ input }) => `"${input}" is negative`,
});
export const quantities = z.record(z.string(), quantity).optional();

export const metadata = z.object({
  name: z.string(),
  namespace: text,
  uid: text,
  resourceVersion: text,
  creationTimestamp: time,
  deletionTimestamp: time,
  labels: stringMap,
  annotations: stringMap,
  ownerReferences: listOf({ kind: z.string(), name: z.string(), controller: z.boolean().optional() }),
});

export const conditions = listOf({
  type: z.string(),
  status: z.string(),
  reason: text,
  message: text,
  lastTransitionTime: time,
});

export const operator = z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']);
const requirements = listOf({ key: z.string(), operator, values: strings });

export const labelSelector = part({ matchLabels: stringMap, matchExpressions: requirements });
export const nodeSelector = part({
  nodeSelectorTerms: listOf({ matchExpressions: requirements, matchFields: requirements }),
});

export const object = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.object({ apiVersion: text, kind: text, metadata, ...shape });

export type RawMetadata = z.infer<typeof metadata>;
export type RawConditions = z.infer<typeof conditions>;
export type RawLabelSelector = z.infer<typeof labelSelector>;
export type RawNodeSelector = z.infer<typeof nodeSelector>;
