import * as z from 'zod';
import { parseTaint } from '../model/taint.ts';
import { bounds, checkBounds, namespacedName, whateverElseFails } from './bounds.ts';
import { parseDocument } from './document.ts';
import { count, duration, labels, name, parsedBy, resources, strict } from './fields.ts';
import { params } from './params.ts';
import { schedule } from './schedule.ts';

/** Set at the top for every pool, or on one pool. */
const tuning = {
  idleAfter: duration.optional().describe("How long a node is surplus before it goes. Default: the profile's."),
  cooldown: duration.optional().describe('No evictions for this long after the pool grew. Default: `idleAfter`.'),
  joinTimeout: duration.optional().describe('How long an instance has to become a Node. Default: 15m.'),
  unreadyAfter: duration.optional().describe('How long a node is unready before it is replaced. Default: 20m.'),
  evictLocalStorage: z.boolean().optional().describe('Move pods that have `emptyDir` or `hostPath` volumes.'),
  keepAzRebalance: z.boolean().optional().describe('Leave AZRebalance on, though it terminates busy nodes.'),
  replace: strict({
    cheaper: z.boolean().optional().describe('Replace nodes with a cheaper set.'),
    outdated: z
      .boolean()
      .optional()
      .describe("Replace nodes that are not of their group's current launch template version."),
    maxAge: duration.optional().describe('Replace nodes before they are this old. 0s is never.'),
  })
    .optional()
    .describe('When to launch new nodes and then drain old ones. Each cause is off when absent.'),
  startBeforeEvict: z
    .boolean()
    .optional()
    .describe("Start a Deployment's new pod first, where an eviction would leave a gap."),
};

const pool = strict({
  name: name.describe(
    'An EKS, eksctl or kops node group, or an Auto Scaling group. `*` matches anything. Naming a group manages it.',
  ),
  manage: z.boolean().default(true).describe('False: never resized or drained.'),
  ...bounds,
  waitTarget: duration
    .optional()
    .describe('The mean wait for a node to aim at. The pool keeps the spare room that this takes.'),
  priority: z.int().optional().describe('Higher is tried first. Ties go to the cheaper plan. Default: 0.'),
  price: z.number().min(0).optional().describe('A node-hour. Default: the Spot or list price, else an estimate.'),
  ...tuning,
  template: strict({
    labels: labels.optional().describe('Labels to add.'),
    taints: z
      .array(z.string().transform(parsedBy(parseTaint)))
      .optional()
      .describe('All its taints, each as `key=value:Effect`.'),
    allocatable: resources.optional().describe('Allocatable amounts, such as `pods: 110`.'),
  })
    .optional()
    .describe('Overrides what Lowtide works out about a new node.'),
}).superRefine(checkBounds, whateverElseFails);

const quota = strict({
  name: namespacedName.describe('An existing ResourceQuota, as `namespace/name`.'),
  pool: name.describe('The pool whose ceiling it follows.'),
  percent: z.number().positive().max(1000).default(100).describe('Its share of what the pool can hold.'),
});

function uniquelyNamed<T extends { name: string }>(item: z.ZodType<T>) {
  const checkNames = (items: (T | undefined)[], context: z.RefinementCtx) => {
    const seen = new Set<string>();
    for (const [i, entry] of items.entries()) {
      if (typeof entry?.name !== 'string') continue;
      if (seen.has(entry.name)) {
        context.addIssue({ code: 'custom', path: [i, 'name'], message: `"${entry.name}" is listed twice` });
      }
      seen.add(entry.name);
    }
  };
  return z
    .array(item)
    .superRefine(checkNames, { when: ({ value }) => Array.isArray(value) })
    .default([]);
}

export const configSchema = strict({
  $schema: z.string().optional().describe('For editors. Ignored.'),
  cluster: name.describe('The EKS or kops name.'),
  discovery: z.boolean().default(true).describe("Manage the groups that have Cluster Autoscaler's discovery tags."),
  observeOnly: z.boolean().default(false).describe('Record decisions and change nothing.'),
  profile: z.enum(['balanced', 'optimize-utilization']).default('balanced').describe('How eagerly to shrink.'),
  maxNodes: count.optional().describe('A cap over all managed pools.'),
  maxExpectedPods: count
    .default(100)
    .describe('The most pods that one object, such as an HPA, gets room for ahead of time, where no quota bounds it.'),
  replaceAtOnce: count
    .min(1)
    .optional()
    .describe('No replacement begins past this many nodes being replaced or drained. Default: a tenth.'),
  systemNamespaces: z.array(name).default(['kube-system']).describe('Their pods never keep a cluster awake.'),
  allowEmptyCluster: z.boolean().default(false).describe('May the very last node go?'),
  relaxDnsAutoscaler: z
    .boolean()
    .default(false)
    .describe("Turn the DNS autoscaler's `preventSinglePointFailure` off when it holds a node."),
  ...tuning,
  pools: uniquelyNamed(pool).describe('Settings for single groups.'),
  schedules: uniquelyNamed(schedule).describe('Windows that change pools and HPAs, and put workloads to sleep.'),
  quotas: uniquelyNamed(quota).describe("ResourceQuotas to keep in step with a pool's ceiling."),
  params: params.optional().describe('How the stack is deployed. `--param key=value` overrides one.'),
});

/** Plain data, because it is packaged beside the functions' bundles as JSON. */
export type Config = z.infer<typeof configSchema>;
export type PoolConfig = z.infer<typeof pool>;

export const parseConfig = (text: string, file: string): Config => parseDocument(configSchema, text, file);
