import type { NodeShape } from '../../model/node.ts';
import { isAccelerator, type Resources } from '../../model/resources.ts';
import type { Labels } from '../../model/selector.ts';
import { type Taint, taintId } from '../../model/taint.ts';
import { pickBy } from '../../support/collections.ts';

export type Source =
  | 'default'
  | 'earlier nodes'
  | 'image'
  | 'instance type'
  | 'nodes of the same type'
  | 'launch template'
  | 'VPC CNI'
  | 'tags'
  | 'nodes'
  | 'user data'
  | 'node group'
  | 'Lowtide'
  | 'config';

/** What one source says of a new node. An amount that is worked out from several names them all. */
export interface Layer {
  readonly from: readonly Source[];
  readonly labels?: Labels;
  readonly taints?: readonly Taint[];
  readonly allocatable?: Resources;
  readonly attachLimits?: Resources;
  /** It lists all of these, so those of lower layers do not count. */
  readonly replaces?: 'taints' | 'accelerators';
}

/** The shape that layers in rising rank add up to. */
export function flatten(layers: readonly Layer[]): NodeShape {
  const labels = {};
  const attachLimits = {};
  const taints = new Map<string, Taint>();
  let allocatable: Resources = {};
  for (const layer of layers) {
    if (layer.replaces === 'taints') taints.clear();
    if (layer.replaces === 'accelerators') allocatable = pickBy(allocatable, (_, name) => !isAccelerator(name));
    Object.assign(labels, layer.labels);
    Object.assign(allocatable, layer.allocatable);
    Object.assign(attachLimits, layer.attachLimits);
    for (const taint of layer.taints ?? []) taints.set(taintId(taint), taint);
  }
  return { labels, taints: [...taints.values()], allocatable, attachLimits };
}
