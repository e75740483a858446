import type { Declaration } from './declaration.ts';
import type { Layer } from './layer.ts';

export const fromUserData = ({ template: { userData } }: Declaration): Layer => ({
  from: ['user data'],
  labels: userData?.labels,
  taints: userData?.taints,
});

/** What follows from the user data without standing in it, so a node may show otherwise. */
export function impliedByUserData({ template: { userData }, spot }: Declaration): Layer {
  const label = userData?.lifecycleLabel;
  return {
    from: ['user data'],
    labels: label ? { [label]: spot ? 'spot' : 'on-demand' } : {},
    allocatable: userData?.hugePages,
  };
}
