import type { PoolConfig } from '../../config/config.ts';
import type { Image, LaunchTemplate, Nodegroup } from '../../model/catalog.ts';
import type { Group } from '../../model/group.ts';
import { NODEGROUP_TAG } from '../../model/names.ts';
import type { ImageFamily } from '../../model/user-data.ts';
import type { TemplateTags } from '../tags.ts';
import type { Source } from './layer.ts';

export const OS = 'kubernetes.io/os';
export const KOPS_GROUP_TAG = 'kops.k8s.io/instancegroup';
export const EKSCTL_GROUP_TAG = 'alpha.eksctl.io/nodegroup-name';

/** What AWS and the config say of one launch template in one group. */
export interface Given {
  readonly group: Pick<Group, 'name' | 'zones' | 'tags'>;
  readonly config?: PoolConfig;
  readonly tags: TemplateTags;
  readonly template: LaunchTemplate;
  readonly image?: Image;
  readonly nodegroup?: Nodegroup;
}

function familyOfAmiType(amiType = ''): ImageFamily | undefined {
  if (amiType.startsWith('WINDOWS')) return 'windows';
  if (amiType.startsWith('BOTTLEROCKET')) return 'bottlerocket';
  return amiType.startsWith('AL2') ? 'eks' : undefined;
}

/** The kind of node, by the first clue that tells. */
export function imageFamilyOf(given: Given): { family?: ImageFamily; familyFrom: Source } {
  const { group, config, tags, template, image, nodegroup } = given;
  const clues: [Source, ImageFamily | false | undefined][] = [
    ['config', config?.template?.labels?.[OS] === 'windows' && 'windows'],
    // kops installs a kubelet of its own on any image.
    ['tags', KOPS_GROUP_TAG in group.tags && 'kops'],
    ['image', image?.family],
    ['node group', familyOfAmiType(nodegroup?.amiType)],
    ['user data', template.userData?.family],
    ['tags', tags.labels[OS] === 'windows' && 'windows'],
    ['tags', (NODEGROUP_TAG in group.tags || EKSCTL_GROUP_TAG in group.tags) && 'eks'],
  ];
  const [familyFrom = 'default', family] = clues.find(([, found]) => found) ?? [];
  return { family: family || undefined, familyFrom };
}
