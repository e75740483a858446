import type { Node } from '../../../core/model/node.ts';
import type { Pod } from '../../../core/model/pod.ts';
import { toNode } from '../../adapters/kubernetes/convert/node.ts';
import { toDaemonSet } from '../../adapters/kubernetes/convert/objects.ts';
import { PodReader } from '../../adapters/kubernetes/convert/pod.ts';
import type { Raw } from '../../adapters/kubernetes/schema/index.ts';

/** Converts each version of an object once. A simulated object is replaced and never altered, so it can be the key. */
function cached<R extends object, T>(convert: (raw: R) => T): (raw: R) => T {
  const known = new WeakMap<R, T>();
  return (raw) => {
    let value = known.get(raw);
    if (value === undefined) {
      value = convert(raw);
      known.set(raw, value);
    }
    return value;
  };
}

const reader = new PodReader(() => undefined);
/** The scheduler, the recorder and the pass share it, so that a pod is converted once for all three. */
export const cachedPod: (raw: Raw<'Pod'>) => Pod = cached((raw) => reader.read(raw));

export const cachedNode: (raw: Raw<'Node'>) => Node = cached(toNode);

export const cachedDaemonSet = cached(toDaemonSet);
