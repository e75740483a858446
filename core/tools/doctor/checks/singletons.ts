import { SAFE_TO_EVICT } from '../../../model/names.ts';
import type { Pod } from '../../../model/pod.ts';
import { objectKey } from '../../../model/pod.ts';
import { type Check, shrinks } from '../examination.ts';
import { patch, poolEntry } from '../fixes.ts';
import { ownerOf } from '../object-ref.ts';

const NAME_LABELS = ['app', 'app.kubernetes.io/name', 'app.kubernetes.io/component'];
const POOL_LABELS = ['eks.amazonaws.com/nodegroup', 'kops.k8s.io/instancegroup', 'pool'];

const isJenkins = ({ labels }: Pod) =>
  NAME_LABELS.some((key) => /^jenkins(-controller|-master)?$/.test(labels[key] ?? ''));

export const singletonOnShrinkingPool: Check = (examination) => {
  const { residents, machines, pools, workloadOf, replicasOf } = examination;
  const isSingleton = (pod: Pod) =>
    pod.owner?.kind === 'StatefulSet'
      ? replicasOf(pod) === 1
      : (pod.claims.length > 0 || isJenkins(pod)) && workloadOf(pod)?.replicas === 1;
  const [fixed] = machines.flatMap(({ node, pool }): Record<string, string | undefined>[] => {
    const key = POOL_LABELS.find((it) => it in node.labels);
    const stays = !pools.some((it) => it.name === pool?.name && shrinks(it));
    return key && stays && !node.taints.length ? [{ [key]: node.labels[key] }] : [];
  });
  return residents
    .filter(({ pod, pool }) => shrinks(pool) && pod.annotations[SAFE_TO_EVICT] !== 'true' && isSingleton(pod))
    .map(({ pod, pool, verdict }) => {
      const owner = ownerOf(pod, examination);
      const effect =
        verdict.kind === 'movable'
          ? 'It is down for a restart each time that its node is removed'
          : 'Lowtide will not move it, so its node never goes';
      return {
        code: 'SingletonOnShrinkingPool',
        object: objectKey(owner),
        consequence: `Its only replica runs in ${pool.name}, which shrinks. ${effect}.`,
        ...(fixed
          ? {
              advice: 'Move it to nodes that stay',
              fix: patch(owner, { spec: { template: { spec: { nodeSelector: fixed } } } }),
            }
          : {
              advice: 'Move it to a small group of its own, and keep that fixed in lowtide.yaml',
              fix: poolEntry('MY-FIXED-GROUP', 'manage: false'),
            }),
      };
    });
};
