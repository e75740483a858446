import { POOL_TAG, parseMemberName } from '../../model/family-names.ts';
import { INSTANCE_TYPE } from '../../model/names.ts';
import type { Labels } from '../../model/selector.ts';
import { pickBy } from '../../support/collections.ts';
import { partsOfType } from './eligible-types.ts';

const TYPE_FAMILY = 'karpenter.k8s.aws/instance-family';
const TYPE_CATEGORY = 'karpenter.k8s.aws/instance-category';
const TYPE_GENERATION = 'karpenter.k8s.aws/instance-generation';
const TYPE_SIZE = 'karpenter.k8s.aws/instance-size';

/** The labels by which pods choose among types. */
export function labelsOfType(name: string): Labels {
  const { family, category, generation, size } = partsOfType(name);
  return {
    [INSTANCE_TYPE]: name,
    'beta.kubernetes.io/instance-type': name,
    [TYPE_FAMILY]: family,
    [TYPE_CATEGORY]: category,
    [TYPE_GENERATION]: String(generation),
    [TYPE_SIZE]: size,
  };
}

/** One launch template serves every type and market, so Lowtide puts these on a family's node when it joins. */
export function memberLabels(group: string, type: string): Labels {
  const member = parseMemberName(group);
  if (!member) return {};
  const { family, market } = member;
  return {
    ...pickBy(labelsOfType(type), (_, key) => key.startsWith('karpenter')),
    [POOL_TAG]: family,
    'karpenter.sh/capacity-type': market,
    'eks.amazonaws.com/capacityType': market === 'spot' ? 'SPOT' : 'ON_DEMAND',
  };
}
