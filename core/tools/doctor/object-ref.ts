import type { ObjectRef, Pod } from '../../model/pod.ts';
import type { Examination } from './examination.ts';

/** The object that a person would edit to change the pod. */
export function ownerOf(pod: Pod, { workloadOf }: Examination): ObjectRef {
  const { namespace, labels, owner = { kind: 'Pod', name: pod.name } } = pod;
  // Files may lack the Deployment, but its ReplicaSet has its name and this hash.
  const suffix = `-${labels['pod-template-hash']}`;
  const isDeployed = owner.kind === 'ReplicaSet' && owner.name.endsWith(suffix);
  const named = isDeployed ? { kind: 'Deployment', name: owner.name.slice(0, -suffix.length) } : owner;
  return workloadOf(pod) ?? { namespace, ...named };
}
