import { memoize } from 'es-toolkit';
import type { Node } from '../../../core/model/node.ts';
import type { Pod } from '../../../core/model/pod.ts';
import { parseResources } from '../../../core/model/resources.ts';
import type { Labels } from '../../../core/model/selector.ts';
import { cached, haveSameParts } from '../../../core/support/collections.ts';
import { toNode } from '../../adapters/kubernetes/convert/node.ts';
import { toDaemonSet } from '../../adapters/kubernetes/convert/objects.ts';
import { PodReader } from '../../adapters/kubernetes/convert/pod.ts';
import type { Raw } from '../../adapters/kubernetes/schema/index.ts';

/** Converts each version of an object once. A simulated object is replaced and never altered, so it can be the key. */

/** A pod's versions share the parts of their spec, and so do the pods of one template. */
class SpecKeepingReader extends PodReader {
  /** By the list of containers. */
  private readonly last = new WeakMap<object, { from: object; read: ReturnType<PodReader['readSpec']> }>();

  protected override readSpec(raw: Raw<'Pod'>, namespace: string, labels: Labels, isAgent: boolean) {
    const { spec, status } = raw;
    // The statuses of containers say what a resized pod holds.
    if (!spec.containers || status?.containerStatuses || status?.initContainerStatuses)
      return super.readSpec(raw, namespace, labels, isAgent);
    const from = { ...spec, nodeName: '', namespace, labels, isAgent };
    const last = this.last.get(spec.containers);
    if (last && haveSameParts(last.from, from)) return last.read;
    const read = super.readSpec(raw, namespace, labels, isAgent);
    this.last.set(spec.containers, { from, read });
    return read;
  }
}

const reader = new SpecKeepingReader(() => undefined);
/** The scheduler, the recorder and the pass share it, so that a pod is converted once for all three. */
export const cachedPod: (raw: Raw<'Pod'>) => Pod = cached((raw) => reader.read(raw));

/** Nodes that offer the same share one object. */
const allocatableOf = memoize((quantities?: Parameters<typeof parseResources>[0]) => parseResources(quantities), {
  getCacheKey: (it) => JSON.stringify(it),
});

export const cachedNode: (raw: Raw<'Node'>) => Node = cached((raw) => toNode(raw, allocatableOf));

export const cachedDaemonSet = cached(toDaemonSet);
