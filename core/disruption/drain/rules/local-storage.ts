import { SAFE_LOCAL_VOLUMES, SAFE_TO_EVICT } from '../../../model/names.ts';
import { type DrainRule, pinned } from './rule.ts';

export const localStorage: DrainRule = (pod, { evictLocalStorage, systemNamespaces }) => {
  if (!pod.localVolumes.length || evictLocalStorage || pod.annotations[SAFE_TO_EVICT] === 'true') return undefined;
  const waived = new Set(pod.annotations[SAFE_LOCAL_VOLUMES]?.split(',').map((name) => name.trim()));
  // What system pods keep in an emptyDir is scratch space.
  const isSystem = pod.namespace === 'kube-system' || systemNamespaces.includes(pod.namespace);
  const kept = pod.localVolumes.find(({ name, kind }) => !waived.has(name) && !(isSystem && kind === 'emptyDir'));
  if (!kept) return undefined;
  const why = `keeps local storage in the ${kept.kind} volume "${kept.name}". If that may be lost, annotate the pod ${SAFE_LOCAL_VOLUMES}: ${kept.name}, or set evictLocalStorage on the pool.`;
  return pinned('LocalStorage', pod, why);
};
