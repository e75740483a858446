import type { Group } from '../../../core/model/group.ts';
import type { Cloud } from '../../../core/ports.ts';
import { haveSameParts } from '../../../core/support/collections.ts';
import { awsCloud } from '../../adapters/aws/cloud.ts';
import { toGroup } from '../../adapters/aws/convert-groups.ts';
import type { World } from '../world/world.ts';

/** The deployed adapter, which here converts a group only if it has changed. The account replaces a list to change it. */
export function cachedCloud({ aws }: World): Cloud {
  const known = new Map<string | undefined, { record: object; group: Group }>();
  return awsCloud(aws, (record) => {
    const last = known.get(record.AutoScalingGroupName);
    if (last && haveSameParts(last.record, record)) return last.group;
    const group = toGroup(record);
    known.set(record.AutoScalingGroupName, { record: { ...record }, group });
    return group;
  });
}
