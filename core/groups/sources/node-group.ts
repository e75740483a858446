import { NODEGROUP_TAG } from '../../model/names.ts';
import type { Declaration } from './declaration.ts';
import type { Layer } from './layer.ts';

/** The labels that EKS adds of its own accord. */
export function eksLabels({ group, nodegroup, template, spot }: Declaration): Layer {
  const name = nodegroup?.name ?? group.tags[NODEGROUP_TAG];
  const image = template.image?.startsWith('ami-') && { 'eks.amazonaws.com/nodegroup-image': template.image };
  const capacityType = spot ? 'SPOT' : 'ON_DEMAND';
  return {
    from: [nodegroup ? 'node group' : 'tags'],
    labels: name
      ? { 'eks.amazonaws.com/nodegroup': name, 'eks.amazonaws.com/capacityType': capacityType, ...image }
      : {},
  };
}

export const fromNodeGroup = ({ nodegroup }: Declaration): Layer => ({
  from: ['node group'],
  labels: nodegroup?.labels,
  taints: nodegroup?.taints,
});
