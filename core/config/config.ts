import * as z from 'zod';
import { MARKETS } from '../model/family-names.ts';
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
    unhealthy: z.boolean().optional().describe('Replace nodes whose conditions say that a part of them is broken.'),
    maxAge: duration.optional().describe('Replace nodes before they are this old. 0s is never.'),
  })
    .optional()
    .describe('When to launch new nodes and then drain old ones. Each cause is off when absent.'),
  startBeforeEvict: z
    .boolean()
    .optional()
    .describe("Start a Deployment's new pod first, where an eviction would leave a gap."),
};

const typePatterns = z
  .array(z.string().regex(/^[a-z0-9*][a-z0-9.*-]{0,40}$/, 'write it like m5.*, c* or m6a.large'))
  .min(1)
  .max(50);

const choose = strict({
  like: name.describe('A working group. New nodes get its subnets, labels, taints and launch template.'),
  maxCpu: count.min(1).describe('The most vCPUs that the pool may have.'),
  types: typePatterns.default(['c*', 'm*', 'r*']).describe('The instance types to choose from.'),
  markets: z.array(z.enum(MARKETS)).min(1).default(['on-demand']).describe('`spot`, `on-demand` or both.'),
  launchTemplate: z
    .string()
    .regex(/^[\w()./-]{3,128}$/, 'is not the name of a launch template')
    .optional()
    .describe("The name of a copy that `lowtide template` makes, where the source's own suits only its own types."),
});

function checkChoice(
  it: { name: string; choose?: { like: string }; price?: number; manage?: boolean },
  context: z.RefinementCtx,
) {
  if (!it.choose) return;
  const problem = (message: string, ...path: string[]) => context.addIssue({ code: 'custom', path, message });
  if (!/^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$/.test(it.name))
    problem('with choose it names groups and labels nodes, so use up to 40 small letters, digits and dashes', 'name');
  if (it.name === it.choose.like) problem('must not be the name of the pool itself', 'choose', 'like');
  if (it.price !== undefined) problem('a pool with choose has a price for each type', 'price');
  if (it.manage === false) problem('take choose out to stop managing the pool', 'manage');
}

const prepaid = strict({
  types: typePatterns.describe('Instance types, such as `m5.*`.'),
  cpus: count.describe('How many of their on-demand vCPUs are paid for anyway.'),
});

const pool = strict({
  name: name.describe(
    'An EKS, eksctl or kops node group, or an Auto Scaling group. `*` matches anything. Naming a group manages it.',
  ),
  manage: z.boolean().default(true).describe('False: never resized or drained.'),
  choose: choose.optional().describe('Have Lowtide choose instance types, and make the groups for them.'),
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
    devices: z
      .array(
        strict({
          driver: name.describe('As in its ResourceSlices.'),
          count: count.min(1).max(1024).describe('How many a node has.'),
          attributes: z
            .record(z.string(), z.union([z.string(), z.int(), z.boolean()]))
            .optional()
            .describe('What selectors see.'),
          capacity: labels.optional().describe('The same, for quantities.'),
        }),
      )
      .optional()
      .describe('Its devices for Dynamic Resource Allocation.'),
  })
    .optional()
    .describe('Overrides what Lowtide works out about a new node.'),
})
  .superRefine(checkBounds, whateverElseFails)
  .superRefine(checkChoice);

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
  configMap: namespacedName
    .optional()
    .describe("Follow this ConfigMap's key `lowtide.yaml`, within what was deployed."),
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
  provisioningRequests: z.boolean().optional().describe('Have the chart let Lowtide answer ProvisioningRequests.'),
  capacityBuffers: z.boolean().optional().describe('Have the chart let Lowtide write the status of CapacityBuffers.'),
  ...tuning,
  pools: uniquelyNamed(pool).describe('Settings for single groups.'),
  prepaid: z.array(prepaid).optional().describe('Reserved Instances and Savings Plans. Used first and left last.'),
  schedules: uniquelyNamed(schedule).describe('Windows that change pools and HPAs, and put workloads to sleep.'),
  quotas: uniquelyNamed(quota).describe("ResourceQuotas to keep in step with a pool's ceiling."),
  params: params.optional().describe('How the stack is deployed. `--param key=value` overrides one.'),
});

/** Plain data, because it is packaged beside the functions' bundles as JSON. */
export type Config = z.infer<typeof configSchema>;
export type PoolConfig = z.infer<typeof pool>;

export type ChoosingPool = PoolConfig & { readonly choose: NonNullable<PoolConfig['choose']> };

export const choosingPools = ({ pools }: Config): ChoosingPool[] =>
  pools.filter((it): it is ChoosingPool => it.choose !== undefined);

export const parseConfig = (text: string, file: string): Config => parseDocument(configSchema, text, file);
