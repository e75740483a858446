import type { Group } from '../../../core/model/group.ts';
import type { Cloud } from '../../../core/ports.ts';
import { haveSameParts } from '../../../core/support/collections.ts';
import { isSameData } from '../../../core/support/last-answer.ts';
import { awsCloud } from '../../adapters/aws/cloud.ts';
import { toGroup } from '../../adapters/aws/convert-groups.ts';
import type { World } from '../world/world.ts';

/**
 * The deployed adapter, which here hands out the same frozen objects for as long as they have not changed, so that the core's
 * answers about them last. The account replaces a list to change it.
 */
export function cachedCloud({ aws }: World): Cloud {
  const known = new Map<string | undefined, { record: object; group: Group }>();
  const cloud = awsCloud(aws, (record) => {
    const last = known.get(record.AutoScalingGroupName);
    if (last && haveSameParts(last.record, record)) return last.group;
    const converted = toGroup(record);
    const { options } = last && isSameData(last.group.options, converted.options) ? last.group : converted;
    const group = Object.freeze({ ...converted, options: Object.freeze(options) });
    known.set(record.AutoScalingGroupName, { record: { ...record }, group });
    return group;
  });
  let listed: Group[] = [];
  return {
    ...cloud,
    async groups(query) {
      const groups = await cloud.groups(query);
      if (!haveSameParts(groups, listed)) listed = groups;
      Object.freeze(listed);
      return listed;
    },
  };
}
