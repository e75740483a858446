import { pick } from 'es-toolkit';
import type { Catalog, LaunchTemplate } from '../../model/catalog.ts';
import type { Group } from '../../model/group.ts';
import { NODEGROUP_TAG } from '../../model/names.ts';
import type { Taint } from '../../model/taint.ts';
import type { ImageFamily, Setting } from '../../model/user-data.ts';
import { own } from '../../support/collections.ts';
import { isSpot } from '../launch-types.ts';
import { readTemplateTags } from '../tags.ts';
import { type Given, imageFamilyOf } from './image-family.ts';
import type { Source } from './layer.ts';

/** All that is declared for the nodes of one launch template in one group. */
export interface Declaration extends Given {
  readonly family?: ImageFamily;
  readonly familyFrom: Source;
  /** EKS writes the kubelet's arguments, as it does for a node group without an image of its own. */
  readonly bootedByEks: boolean;
  readonly spot: boolean;
}

export function declarationOf(
  group: Group,
  config: Declaration['config'],
  template: LaunchTemplate,
  catalog: Catalog,
): Declaration {
  const nodegroup = own(catalog.nodegroups, group.name);
  const image = own(catalog.images ?? {}, template.image ?? '');
  const tags = readTemplateTags(group);
  const given = { group: pick(group, ['name', 'zones', 'tags']), config, tags, template, image, nodegroup };
  return {
    ...given,
    ...imageFamilyOf(given),
    bootedByEks: nodegroup ? nodegroup.amiType !== 'CUSTOM' : NODEGROUP_TAG in group.tags,
    spot: isSpot(group, template, catalog),
  };
}

export const declaredTaints = ({ tags, template, nodegroup }: Declaration): Taint[] => [
  ...tags.taints,
  ...(template.userData?.taints ?? []),
  ...(nodegroup?.taints ?? []),
];

/** Whether the user data shows all that the kubelet is told of this. kops keeps its kubelet's settings in S3. */
export const userDataShowsAll = (setting: Setting, { template: { userData } }: Declaration): boolean =>
  userData?.family !== undefined && userData.family !== 'kops' && !userData.unknown?.includes(setting);

/** Whether a node can register with no taint but the declared ones. */
export function declaresAllTaints(declaration: Declaration): boolean {
  const { template, nodegroup, bootedByEks } = declaration;
  if (template.userData?.unknown?.includes('taints')) return false;
  return (nodegroup !== undefined && bootedByEks) || userDataShowsAll('taints', declaration);
}
