import { judge } from '../../disruption/drain/rules/index.ts';
import type { RuleContext } from '../../disruption/drain/rules/rule.ts';
import { MINUTE, SECOND } from '../../model/duration.ts';
import { DO_NOT_DISRUPT, SAFE_LOCAL_VOLUMES, SAFE_TO_EVICT, SPARK_ROLE, TEMPLATE_HASH } from '../../model/names.ts';
import {
  hasReplacingOwner,
  isLive,
  isNodeAgent,
  neverFinishes,
  type Pod,
  type PodSpec,
  podRulesOf,
} from '../../model/pod.ts';
import type { Snapshot } from '../../snapshot.ts';
import { OUTSIDE, type Picture, type RecordedShape } from '../../stored/record.ts';
import { pickBy, upsert } from '../../support/collections.ts';
import { fingerprint } from '../../support/text.ts';
import type { Sighting } from './sighting.ts';

/** The record's rows for pods. Labels and annotations are kept only where a decision looks at them. */

const ANNOTATIONS = [SAFE_TO_EVICT, DO_NOT_DISRUPT, SAFE_LOCAL_VOLUMES];
/** A pod that has succeeded this soon may have run between two passes. */
const BRIEF = 2 * MINUTE;

/** Under it, a pod is movable only if it would be under every config. */
export const STRICTEST: RuleContext = {
  systemNamespaces: [],
  evictLocalStorage: false,
  budgetsOf: () => [],
  replicasOf: () => 1,
  localVolumeOn: () => undefined,
};

const podKey = ({ uid }: Pick<Pod, 'uid'>): string => fingerprint(uid).slice(-10);

/** The label keys that something selects pods by. */
export function selectedKeys({ pods, budgets, inbox }: Snapshot): string[] {
  const terms = [...new Set(pods.map(({ spec }) => spec))].flatMap(podRulesOf);
  return [
    TEMPLATE_HASH,
    SPARK_ROLE,
    ...[...budgets, ...terms].flatMap(({ selector }) => selector.map(({ key }) => key)),
    ...inbox.flatMap((item) => (item.kind === 'reservation' ? Object.keys(item.labels ?? {}) : [])),
  ];
}

function shapeOf(pod: Pod, keys: ReadonlySet<string>): Omit<RecordedShape, 'spec'> {
  const { namespace, owner, localVolumes, claims } = pod;
  const annotations = pickBy(pod.annotations, (_, key) => ANNOTATIONS.includes(key));
  return {
    namespace,
    labels: pickBy(pod.labels, (_, key) => keys.has(key)),
    // Each run of a CronJob has an owner of its own, and they are all the same work.
    owner: owner && (hasReplacingOwner(pod) ? owner : { kind: owner.kind, name: '…' }),
    annotations: Object.keys(annotations).length ? annotations : undefined,
    localVolumes: localVolumes.length ? localVolumes : undefined,
    zonal: claims.length > 0 || undefined,
    alwaysRestarts: (!hasReplacingOwner(pod) && neverFinishes(pod)) || undefined,
  };
}

export function podRows(
  { snapshot, now }: Sighting,
  members: Picture['nodes'],
  before: Picture['pods'],
  keys: ReadonlySet<string>,
): Pick<Picture, 'pods' | 'shapes'> {
  const pods: Picture['pods'] = new Map();
  const shapes: Picture['shapes'] = new Map();
  const specKeys = new Map<PodSpec, string>();
  const instances = new Map(snapshot.nodes.map(({ name, instanceId = '' }) => [name, instanceId]));
  for (const pod of snapshot.pods) {
    if (isNodeAgent(pod) || pod.gated || pod.handover) continue;
    const key = podKey(pod);
    const known = before.get(key);
    const succeeded = pod.phase === 'Succeeded' && ((known && !known.succeeded) || now - pod.createdAt < BRIEF);
    if (!succeeded && !isLive(pod)) continue;
    const instance = pod.nodeName && (instances.get(pod.nodeName) ?? '');
    const { spec, createdAt, startedAt } = pod;
    const common = shapeOf(pod, keys);
    const specKey = upsert(specKeys, spec, () => fingerprint(JSON.stringify(spec)));
    const shape = fingerprint(specKey + JSON.stringify(common)).slice(-10);
    upsert(shapes, shape, () => ({ ...common, spec }));
    pods.set(key, {
      shape,
      created: Math.floor(createdAt / SECOND),
      node: instance === undefined || members.has(instance) ? instance : OUTSIDE,
      waited: startedAt === undefined ? undefined : Math.max(0, Math.round((startedAt - createdAt) / SECOND)),
      succeeded: succeeded || undefined,
      name: succeeded || judge(pod, STRICTEST).kind === 'movable' ? undefined : pod.name,
    });
  }
  return { pods, shapes };
}
