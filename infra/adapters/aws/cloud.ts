import { chunk } from 'es-toolkit';
import { AZ_REBALANCE } from '../../../core/groups/az-rebalance.ts';
import { belongsTo } from '../../../core/groups/managed.ts';
import type { Group } from '../../../core/model/group.ts';
import { DISCOVERY_TAG } from '../../../core/model/names.ts';
import { answersTo, clusterTag, isPattern, namesOf } from '../../../core/model/pool-names.ts';
import type { Cloud } from '../../../core/ports.ts';
import { RefusedError, ThrottledError } from '../../../core/support/errors.ts';
import type { Output } from './api.ts';
import { type AwsApi, AwsError, allPages, type Input, type Operation } from './api.ts';
import { describeNodegroup, readCatalog } from './catalog.ts';
import { toLaunchFailure } from './convert-activities.ts';
import { creationOf, toGroup } from './convert-groups.ts';
import { readInstanceImages, resolveImage } from './images.ts';
import { readListPrices } from './price-list.ts';

const REFRESHING = /^(Pending|InProgress|Baking|Cancelling|RollbackInProgress)$/;
const ACTIVITIES = 50;
const REFUSED = /AccessDenied|Unauthorized|ValidationError|^LimitExceeded|ServiceLinkedRoleFailure/;
/** Refusals that pass by themselves. */
const THROTTLED =
  /Throttling|RequestLimitExceeded|ScalingActivityInProgress|ResourceContention|ResourceInUse|AlreadyExists|NotSent/;

/** The Cloud port over any `AwsApi`. */
export function awsCloud(api: AwsApi): Cloud {
  async function describe(input: Input<'DescribeAutoScalingGroups'>): Promise<Group[]> {
    const pages = await allPages(api, 'DescribeAutoScalingGroups', { ...input, MaxRecords: 100 });
    return pages.flatMap((page) => page.AutoScalingGroups ?? []).map(toGroup);
  }

  async function write<O extends Operation>(operation: O, input: Input<O>): Promise<void> {
    try {
      await api.call(operation, input);
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      if (THROTTLED.test(error.code)) throw new ThrottledError(error.message);
      throw REFUSED.test(error.code) ? new RefusedError(error.message) : error;
    }
  }

  return {
    async groups({ names, discovery, cluster }) {
      const tags = [...(discovery ? [DISCOVERY_TAG] : []), ...(cluster ? [clusterTag(cluster)] : [])];
      const groups = tags.length ? await describe({ Filters: [{ Name: 'tag-key', Values: tags }] }) : [];
      const isKnown = (name: string, group: Group) =>
        group.name === name || (cluster && belongsTo(group, cluster) && answersTo(namesOf(group), name));
      const missing = names.filter((name) => !isPattern(name) && !groups.some((group) => isKnown(name, group)));
      // With no names at all, the call would list every group of the account.
      for (const batch of chunk(missing, 100)) groups.push(...(await describe({ AutoScalingGroupNames: batch })));
      return groups;
    },

    catalog: (groups, known, now, ranges) => readCatalog(api, groups, known, now, ranges),

    listPrices: (location, types) => readListPrices(api, location, types),

    resolveImage: (template) => resolveImage(api, template),

    instanceImages: (instances) => readInstanceImages(api, instances),

    async lastLaunchFailure(AutoScalingGroupName) {
      // Newest first, so a page's worth is enough. A page may be short while more follow.
      const input = { AutoScalingGroupName, MaxRecords: ACTIVITIES };
      const listed = (pages: Output<'DescribeScalingActivities'>[]) => pages.flatMap((page) => page.Activities ?? []);
      const pages = await allPages(api, 'DescribeScalingActivities', input, (it) => listed(it).length >= ACTIVITIES);
      return toLaunchFailure(listed(pages));
    },

    async warmInstances(AutoScalingGroupName) {
      const pages = await allPages(api, 'DescribeWarmPool', { AutoScalingGroupName, MaxRecords: 50 });
      return pages.flatMap((page) => page.Instances ?? []).flatMap(({ InstanceId }) => InstanceId ?? []);
    },

    async updateUnderWay(group) {
      const refreshes = api.call('DescribeInstanceRefreshes', { AutoScalingGroupName: group.name, MaxRecords: 5 });
      // An update by EKS forbids more, so it is the answer even if the other read fails.
      const [nodegroup] = await Promise.all([describeNodegroup(api, group), refreshes.catch(() => undefined)]);
      if (nodegroup?.status === 'UPDATING')
        return { what: `an update of the node group ${nodegroup.nodegroupName}`, byEks: true };
      const { InstanceRefreshes = [] } = await refreshes;
      return InstanceRefreshes.some(({ Status = '' }) => REFRESHING.test(Status))
        ? { what: 'an instance refresh' }
        : undefined;
    },

    setDesiredCapacity: (AutoScalingGroupName, DesiredCapacity) =>
      write('SetDesiredCapacity', { AutoScalingGroupName, DesiredCapacity, HonorCooldown: false }),

    createGroup: (group, desired) => write('CreateAutoScalingGroup', creationOf(group, desired)),
    deleteGroup: (AutoScalingGroupName) => write('DeleteAutoScalingGroup', { AutoScalingGroupName }),
    async terminate(InstanceId, ShouldDecrementDesiredCapacity) {
      try {
        await write('TerminateInstanceInAutoScalingGroup', { InstanceId, ShouldDecrementDesiredCapacity });
      } catch (error) {
        // The same code also stands for "would violate the minimum", where the instance goes on running.
        if (!(error instanceof RefusedError && /No managed instance found/i.test(error.message))) throw error;
      }
    },

    setProtection: (AutoScalingGroupName, instances, ProtectedFromScaleIn) =>
      write('SetInstanceProtection', { AutoScalingGroupName, InstanceIds: [...instances], ProtectedFromScaleIn }),

    setAzRebalance: (AutoScalingGroupName, suspended) =>
      write(suspended ? 'SuspendProcesses' : 'ResumeProcesses', {
        AutoScalingGroupName,
        ScalingProcesses: [AZ_REBALANCE],
      }),
  };
}
