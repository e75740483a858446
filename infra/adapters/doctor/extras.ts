import { mapAsync } from 'es-toolkit';
import type { HpaCronJob, ReservedInstances } from '../../../core/tools/doctor/examination.ts';
import { type AwsApi, allPages } from '../aws/api.ts';
import { isLaunch } from '../aws/convert-activities.ts';
import { collect, type KubeApi } from '../kubernetes/api.ts';
import { hpaPatchOf } from '../kubernetes/convert/command-lines.ts';
import { nameOf } from '../kubernetes/convert/fields.ts';

/** The reads that only the doctor makes. */

export const readHpaCronJobs = (api: KubeApi): Promise<HpaCronJob[]> =>
  collect(api, 'CronJob', {}, (raw) => {
    const [whole, namespace, name, minimum] = /^(.*)\/(.*)=(\d*)$/.exec(hpaPatchOf(raw) ?? '') ?? [];
    if (!whole || raw.spec?.suspend) return undefined;
    return {
      ...nameOf(raw.metadata),
      schedule: raw.spec?.schedule ?? '',
      timeZone: raw.spec?.timeZone,
      hpa: name ? `${namespace}/${name}` : undefined,
      minReplicas: minimum ? Number(minimum) : undefined,
    };
  });

export async function readPolicies(api: AwsApi, groups: readonly string[]) {
  const byGroup = await mapAsync(
    groups,
    async (group) => {
      const pages = await allPages(api, 'DescribePolicies', { AutoScalingGroupName: group });
      const enabled = pages.flatMap((page) => page.ScalingPolicies ?? []).filter(({ Enabled }) => Enabled !== false);
      return enabled.map(({ PolicyName: name = '' }) => ({ group, name }));
    },
    { concurrency: 5 },
  );
  return byGroup.flat();
}

/** When the groups' newer instances were launched. */
export async function readLaunchTimes(api: AwsApi, groups: readonly string[]): Promise<[string, number][]> {
  const read = (AutoScalingGroupName: string) =>
    api.call('DescribeScalingActivities', { AutoScalingGroupName, MaxRecords: 100 });
  const activities = (await mapAsync(groups, read, { concurrency: 5 })).flatMap((page) => page.Activities ?? []);
  return activities.filter(isLaunch).flatMap(({ Description = '', StartTime }): [string, number][] => {
    const id = /\bi-\w+/.exec(Description)?.[0];
    return id && StartTime ? [[id, StartTime.getTime()]] : [];
  });
}

/** Those that Linux nodes could use today. */
export async function readReservedInstances(api: AwsApi): Promise<ReservedInstances[]> {
  const { ReservedInstances: all = [] } = await api.call('DescribeReservedInstances', {});
  return all
    .filter(({ State, ProductDescription }) => State === 'active' && ProductDescription?.startsWith('Linux/UNIX'))
    .map((it) => ({ type: it.InstanceType ?? '', count: it.InstanceCount ?? 0, anySize: it.Scope === 'Region' }));
}
