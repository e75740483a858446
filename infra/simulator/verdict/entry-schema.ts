import * as z from 'zod';
import { parseValue } from '../../../core/config/check.ts';
import { type Entry, RECORD_VERSION } from '../../../core/stored/record.ts';
import { InputError } from '../../../core/support/errors.ts';

/** A record may come from a file, so it is checked like any other input. */

const text = z.string();
const flag = z.boolean().optional();
const amount = z.number().min(0);
const time = amount.max(Date.UTC(9999, 0));
const seconds = amount.max(Date.UTC(9999, 0) / 1000);
const labels = z.record(text, text);
const resources = z.record(text, amount);
const listOf = <T extends z.ZodRawShape>(shape: T) => z.array(z.object(shape));

const selector = listOf({
  key: text,
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']),
  values: z.array(text),
});
const term = { topologyKey: text, selector, namespaces: z.array(text), namespaceSelector: selector.optional() };

const spec = z.object({
  requests: resources,
  nodeSelectors: z.array(z.array(selector)),
  tolerations: z.array(z.object({ key: text, operator: text, value: text, effect: text }).partial()),
  hostPorts: listOf({ ip: text, protocol: text, port: amount }),
  affinity: listOf(term),
  antiAffinity: listOf(term),
  spread: listOf({
    topologyKey: text,
    selector,
    maxSkew: amount,
    minDomains: amount,
    honorAffinity: z.boolean(),
    honorTaints: z.boolean(),
  }),
  zoneRules: listOf({ ...term, by: z.enum(['spread', 'anti-affinity']) }).optional(),
  priority: z.number(),
  neverPreempts: z.literal(true).optional(),
  schedulerName: text,
  unmodelled: text.optional(),
});

const shape = z.object({
  namespace: text,
  labels,
  spec,
  owner: z.object({ kind: text, name: text }).optional(),
  annotations: labels.optional(),
  localVolumes: listOf({ name: text, kind: z.enum(['emptyDir', 'hostPath']) }).optional(),
  zonal: flag,
  alwaysRestarts: flag,
});

const pool = z.object({
  nodeGroup: text.optional(),
  min: z.int().min(0).max(100_000),
  max: z.int().min(0),
  zones: z.array(text),
  spot: z.boolean(),
  tags: labels,
  price: amount.optional(),
  priceSource: z.enum(['config', 'spot', 'list', 'estimate']).optional(),
  types: listOf({
    name: text,
    weight: z.number().min(1).optional(),
    vcpus: amount,
    memoryMiB: amount,
    labels,
    taints: listOf({ key: text, value: text.optional(), effect: text }),
    allocatable: resources,
  }),
});

const node = z.object({
  pool: text,
  zone: text,
  type: text.optional(),
  weight: amount,
  name: text.optional(),
  readyAt: time.optional(),
  remover: z.enum(['lowtide', 'autoscaler', 'spot']).optional(),
  terminated: flag,
});

const pod = z.object({
  shape: text,
  created: seconds,
  node: text.optional(),
  waited: seconds.optional(),
  succeeded: flag,
  name: text.optional(),
});

const share = z.union([amount, text]).optional();
const budget = z.object({ namespace: text, selector, minAvailable: share, maxUnavailable: share });

const request = { id: text, createdAt: time, until: time };
const inboxItem = z.discriminatedUnion('kind', [
  z.object({ ...request, kind: z.literal('pause'), id: z.enum(['all', 'scale-down']), until: time.optional() }),
  z.object({ ...request, kind: z.literal('hold'), size: amount }),
  z.object({
    ...request,
    kind: z.literal('reservation'),
    pool: text.optional(),
    pods: amount,
    requests: resources,
    namespace: text.optional(),
    labels: labels.optional(),
  }),
]);

const rows = <T extends z.ZodType>(row: T) => z.array(z.tuple([text, row.optional()])).optional();

const entry = z.object({
  version: z.literal(RECORD_VERSION),
  at: time,
  cluster: text,
  chain: text,
  index: z.int().min(0),
  every: z.number().min(1000),
  light: flag,
  acted: flag,
  otherWorkers: flag,
  changes: z.object({
    pools: rows(pool),
    nodes: rows(node),
    shapes: rows(shape),
    pods: rows(pod),
    daemonSets: rows(shape),
    budgets: rows(budget),
    limitRanges: rows(z.object({ namespace: text, defaultRequest: resources })),
    inbox: rows(inboxItem),
  }),
});

export function parseEntry(value: unknown, place: string): Entry {
  const version = (value as { version?: unknown } | null)?.version;
  if (typeof version === 'number' && version > RECORD_VERSION)
    throw new InputError(`${place}: is of format version ${version}, which a newer Lowtide wrote. Upgrade to read it.`);
  return parseValue(entry, value, place);
}
