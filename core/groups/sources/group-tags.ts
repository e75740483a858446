import type { InstanceType } from '../../model/catalog.ts';
import { MiB } from '../../model/quantity.ts';
import type { LearnedShape } from '../../stored/learned-shape.ts';
import { pickBy } from '../../support/collections.ts';
import type { Declaration } from './declaration.ts';
import { EKSCTL_GROUP_TAG, KOPS_GROUP_TAG } from './image-family.ts';
import { cpusOf } from './launch-template.ts';
import type { Layer } from './layer.ts';

/** These tools give a node the same label as they tag its group with. */
const ALSO_LABELS = [KOPS_GROUP_TAG, EKSCTL_GROUP_TAG, 'alpha.eksctl.io/cluster-name'];

export function fromTags({ group, tags, template }: Declaration, type?: InstanceType, sibling?: LearnedShape): Layer {
  // Tags often give the machine's whole size, of which the kubelet keeps some.
  const isAllocatable = (amount: number, name: string) => {
    if (name === 'cpu') return !type || amount < cpusOf(type, template) * 1000;
    if (name === 'memory') return !type || amount < type.memoryMiB * MiB;
    return name !== 'pods' || template.userData?.maxPods === undefined;
  };
  return {
    from: ['tags'],
    // Tags only describe a node, so a new one that has settled shows which of them are true.
    labels: sibling?.fresh
      ? {}
      : { ...pickBy(group.tags, (value, key) => value !== '' && ALSO_LABELS.includes(key)), ...tags.labels },
    taints: tags.taints,
    allocatable: pickBy(tags.resources, isAllocatable),
  };
}
