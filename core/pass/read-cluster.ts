import { mapAsync } from 'es-toolkit';
import type { Config } from '../config/config.ts';
import { gangNameOf, requestConsumedBy } from '../model/batch.ts';
import { MINUTE } from '../model/duration.ts';
import type { Group } from '../model/group.ts';
import { EXECUTORS_ANNOTATION, SPARK_APP_LABEL } from '../model/names.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { isPending } from '../model/pod.ts';
import { formatSelector, MATCH_NOTHING } from '../model/selector.ts';
import { isStartupTaint } from '../model/taint.ts';
import type { Cluster, Listing, PodQuery } from '../ports.ts';
import type { ClusterObjects, Snapshot } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { own } from '../support/collections.ts';
import { messageOf } from '../support/errors.ts';

type ListName = keyof ClusterObjects;
type Lists = { [K in ListName]?: ClusterObjects[K][] };

/** Without these nothing can be decided, so a failure to read one ends the pass. Any other is a gap. */
const ESSENTIAL: readonly ListName[] = ['nodes', 'namespaces', 'daemonSets'];
const BASIC: readonly ListName[] = [...ESSENTIAL, 'limitRanges', 'autoscalerStatus'];
const STORAGE: readonly ListName[] = ['claims', 'volumes', 'storageClasses', 'attachLimits'];
const POLICY: readonly ListName[] = [
  // A local volume keeps its node even while no pod has a claim.
  'claims',
  'volumes',
  'budgets',
  'workloads',
  'hpas',
  'quotas',
  'createFailures',
  'sparkApplications',
  'dnsAutoscalers',
  'provisioningRequests',
  'capacityBuffers',
  'deviceClasses',
];

/** The scheduler may not have tried the pending pods on a node this new. */
const YOUNG_FOR = 3 * MINUTE;
/** Past this many requests, one full list is cheaper. */
const MOST_QUERIES = 100;

/** A selector travels in the URL, and proxies refuse one of 8 KB. */
const LONGEST_SELECTOR = 2000;

/** Each pod once. One may be bound between two queries, and bound is the later truth. */
function merged(answers: readonly Pod[][]): Pod[] {
  if (answers.length === 1) return answers[0] as Pod[];
  const pods = new Map<string, Pod>();
  for (const answer of answers)
    for (const pod of answer) if (pod.nodeName || !pods.has(pod.uid)) pods.set(pod.uid, pod);
  return [...pods.values()];
}

/** Gathers one snapshot's worth of Kubernetes objects. */
class Reading {
  readonly lists: Lists = {};
  /** In the order in which they came. */
  private readonly answers: Pod[][] = [];
  readonly gaps: string[] = [];
  readonly problems = new Set<string>();
  private readonly asked = new Set<ListName>();
  private readonly cluster: Cluster;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
  }

  private take<T>({ items, problems }: Listing<T>): T[] {
    for (const problem of problems) this.problems.add(problem);
    return items;
  }

  async list(kinds: readonly ListName[]): Promise<void> {
    const read = async <K extends ListName>(kind: K) => {
      this.asked.add(kind);
      const optional = !ESSENTIAL.includes(kind);
      try {
        const listing = await this.cluster.list(kind, { optional });
        this.lists[kind] = this.take(listing) as Lists[K];
        // A budget or node that could not be understood might have been the one that mattered.
        if (kind === 'budgets' || kind === 'nodes') this.gaps.push(...listing.problems);
      } catch (error) {
        if (!optional) throw error;
        this.gaps.push(messageOf(error));
      }
    };
    await Promise.all(kinds.filter((kind) => !this.asked.has(kind)).map(read));
  }

  async addPods(query?: PodQuery): Promise<Pod[]> {
    const pods = this.take(await this.cluster.pods(query));
    this.answers.push(pods);
    return pods;
  }

  async finish(nodesRead?: readonly string[]): Promise<Partial<Snapshot>> {
    const pods = merged(this.answers);
    if (pods.some(({ claims }) => claims.length)) await this.list(STORAGE);
    const { provisioningRequests = [], capacityBuffers = [], deviceClasses = [] } = this.lists;
    await this.list([
      ...(deviceClasses.length ? (['resourceSlices', 'deviceClaims'] as const) : []),
      ...(provisioningRequests.length + capacityBuffers.length ? (['podTemplates'] as const) : []),
      ...(pods.some((pod) => !pod.nodeName && gangNameOf(pod)) ? (['gangs'] as const) : []),
    ]);
    const problems = [...this.problems].filter((problem) => !this.gaps.includes(problem));
    return { ...this.lists, pods, nodesRead, gaps: this.gaps.sort(), problems: problems.sort() };
  }
}

const webhooksIfEmptying = (config: Config): ListName[] => (config.allowEmptyCluster ? ['webhooks'] : []);

export async function readFully(cluster: Cluster, config: Config): Promise<Partial<Snapshot>> {
  const reading = new Reading(cluster);
  await Promise.all([reading.addPods(), reading.list([...BASIC, ...POLICY, ...webhooksIfEmptying(config)])]);
  return reading.finish();
}

/** The queries for the pods that a pending pod's affinity and spread rules count. */
function ruleQueries({ namespace, spec }: Pod): PodQuery[] {
  const terms = [...spec.affinity, ...spec.antiAffinity].map(({ selector, namespaces, namespaceSelector }) => ({
    selector,
    namespace: namespaceSelector || namespaces.length > 1 ? undefined : namespaces[0],
  }));
  const queries = [...terms, ...spec.spread.map(({ selector }) => ({ selector, namespace }))];
  return queries.filter(({ selector }) => selector !== MATCH_NOTHING);
}

/**
 * Reads only what growing needs: the pending pods, the nodes, and the pods of the few nodes that might have room.
 * The scheduler has already refused the pods on all the others. Undefined if that would not be enough.
 */
export async function readLightly(
  cluster: Cluster,
  inputs: {
    config: Config;
    state: State;
    now: number;
    groups: Promise<readonly Group[]>;
    hasHeadroom(group: Group): unknown;
  },
): Promise<Partial<Snapshot> | undefined> {
  const { config, state, now } = inputs;
  // Booked room is held against other pods, which takes all of them to see.
  if (state.hasRequests) return undefined;
  const reading = new Reading(cluster);
  const [unbound, groups] = await Promise.all([
    reading.addPods({ node: '', cached: true }),
    inputs.groups,
    reading.list([...BASIC, ...webhooksIfEmptying(config), ...(state.hasDevices ? (['deviceClasses'] as const) : [])]),
  ]);
  const pending = unbound.filter(isPending);
  const guarded = Object.keys(state.rollouts);
  const needsMore = (pod: Pod) =>
    SPARK_APP_LABEL in pod.labels ||
    (gangNameOf(pod) ?? requestConsumedBy(pod) ?? pod.spec.deviceClaims) !== undefined ||
    EXECUTORS_ANNOTATION in pod.annotations ||
    guarded.some((workload) => `${pod.namespace}/${pod.owner?.name}`.startsWith(workload));
  if (pending.some(needsMore) || (pending.length && state.wideAntiAffinity)) return undefined;

  const idsIn = (some: readonly Group[]) => new Set(some.flatMap(({ instances }) => instances.map(({ id }) => id)));
  const headroom = idsIn(groups.filter(inputs.hasHeadroom));
  const mayReturn = idsIn(groups.filter(({ warmPoolSize }) => warmPoolSize !== undefined));
  const mayHaveRoom = (node: Node) =>
    node.closure !== undefined ||
    now - Math.max(node.createdAt, node.readySince, own(state.nodes, node.name)?.reopenedAt ?? 0) < YOUNG_FOR ||
    (now - node.createdAt < 5 * YOUNG_FOR && (!node.ready || node.taints.some(isStartupTaint))) ||
    (!node.ready && mayReturn.has(node.instanceId ?? '')) ||
    headroom.has(node.instanceId ?? '');
  const nodesRead = (reading.lists.nodes ?? []).filter(mayHaveRoom).map(({ name }) => name);
  const byRules = new Map(pending.flatMap(ruleQueries).map((query) => [JSON.stringify(query), query]));
  const queries = [...nodesRead.map((node) => ({ node })), ...byRules.values()];
  const isTooLong = ({ selector = [] }: PodQuery) => formatSelector(selector).length > LONGEST_SELECTOR;
  if (queries.length > MOST_QUERIES || [...byRules.values()].some(isTooLong)) return undefined;
  await mapAsync(queries, (query) => reading.addPods({ ...query, cached: true }), { concurrency: 10 });
  return reading.finish(nodesRead);
}
