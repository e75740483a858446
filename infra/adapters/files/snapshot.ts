import { mapAsync } from 'es-toolkit';
import type { Config } from '../../../core/config/config.ts';
import { rangeQueries } from '../../../core/groups/family/blueprint.ts';
import { groupsToPrice } from '../../../core/groups/family/possible-groups.ts';
import { groupQuery, managedGroups } from '../../../core/groups/managed.ts';
import { type Catalog, EMPTY_CATALOG, parameterOf } from '../../../core/model/catalog.ts';
import { keptUpToDate, withParameterImages } from '../../../core/pass/read-images.ts';
import { withListPrices } from '../../../core/pass/read-prices.ts';
import { messageOf } from '../../../core/support/errors.ts';
import { type AwsApi, allPages } from '../aws/api.ts';
import { awsCloud } from '../aws/cloud.ts';
import { type AwsRecords, noRecords, RECORD_KINDS } from '../aws/records.ts';
import { type HasUserData, userDataOf } from '../aws/user-data.ts';
import { BATCH_KINDS, collect, type KubeApi, RESOURCES, SLEEP_KINDS } from '../kubernetes/api.ts';
import { CONFIG_MAPS } from '../kubernetes/redact.ts';
import type { Kind, Raw } from '../kubernetes/schema/index.ts';
import { addRecords, SNAPSHOT_KIND, SNAPSHOT_VERSION, trimObject } from './dump.ts';

async function readObjects(api: KubeApi, kind: Kind, problems: string[]): Promise<Raw[]> {
  const trim = (raw: Raw | undefined) => raw && trimObject(kind, raw, `${kind} ${raw.metadata.name}`, problems);
  if (kind !== 'ConfigMap')
    return collect(api, kind, kind === 'Event' ? { fields: { reason: 'FailedCreate' } } : {}, trim);
  const found = await Promise.all(CONFIG_MAPS.map((name) => api.get(kind, { namespace: 'kube-system', name })));
  return found.flatMap((raw) => trim(raw) ?? []);
}

/** User data holds secrets, so what Lowtide reads from it takes its place. */
async function redactUserData({ LaunchTemplateVersions, LaunchConfigurations }: AwsRecords): Promise<void> {
  const holders: HasUserData[] = [
    ...LaunchTemplateVersions.flatMap(({ LaunchTemplateData }) => LaunchTemplateData ?? []),
    ...LaunchConfigurations,
  ];
  for (const holder of holders) {
    holder.UserDataFacts = await userDataOf(holder);
    holder.UserData = undefined;
  }
}

/** EC2 resolves the parameters, and a file has to hold them for that. */
const parametersIn = ({ templates, parameterImages }: Catalog): AwsRecords['Parameters'] =>
  Object.values(templates).flatMap((template) => {
    const [Name, Value] = [parameterOf(template), parameterImages?.templates[template.id]?.image];
    return Name && Value ? { Name, Value } : [];
  });

/** Makes the reads that a pass and the doctor would, and keeps the answers. */
async function readAccount(api: AwsApi, config: Config, now: number, gaps: string[]) {
  const records = noRecords();
  const recording: AwsApi = {
    async call(operation, input) {
      const output = await api.call(operation, input);
      // This one lists bare names under the key of the full records, which are read next.
      if (operation === 'GetInstanceTypesFromInstanceRequirements') return output;
      // The version is recorded as it is written, with its parameter.
      if ('ResolveAlias' in input) return output;
      const fields: Record<string, unknown> = JSON.parse(JSON.stringify(output), (_, value) => value ?? undefined);
      for (const kind of RECORD_KINDS) if (fields[kind]) addRecords(records, kind, fields[kind], operation);
      return output;
    },
  };
  const cloud = awsCloud(recording);
  const all = await cloud.groups(groupQuery(config));
  const groups = managedGroups(all, config);
  const catalog = await cloud.catalog(groups, EMPTY_CATALOG, now, rangeQueries(all, config));
  gaps.push(...catalog.problems);
  // Also for pools that this config prices, since the snapshot may be tried with another.
  await withListPrices(cloud, [...groups, ...groupsToPrice({ groups: all, catalog }, config)], catalog, now);
  const sources = { cloud, clock: { now: () => now } };
  records.Parameters = parametersIn(await withParameterImages(sources, keptUpToDate(groups, config), catalog));
  await mapAsync(
    groups,
    async (group) => {
      const policies = allPages(recording, 'DescribePolicies', { AutoScalingGroupName: group.name });
      const reads = [
        cloud.lastLaunchFailure(group.name),
        cloud.updateUnderWay(group),
        policies,
        group.warmPoolSize && cloud.warmInstances(group.name),
      ];
      for (const read of await Promise.allSettled(reads))
        if (read.status === 'rejected') gaps.push(messageOf(read.reason));
    },
    { concurrency: 5 },
  );
  await redactUserData(records);
  return records;
}

/**
 * A snapshot file, line by line: the cluster's objects and the account's records in their own shapes, cut down to what
 * Lowtide reads. Keeping those shapes lets any later release read it, whatever becomes of the model.
 */
export async function takeSnapshot(kube: KubeApi, aws: AwsApi, config: Config, now: number): Promise<string[]> {
  const gaps: string[] = [];
  const problems: string[] = [];
  const readKind = (kind: Kind) =>
    readObjects(kube, kind, problems).catch((error) => {
      if (kind === 'Pod' || kind === 'Node') throw error;
      if (kind !== 'CronJob' && ![...SLEEP_KINDS, ...BATCH_KINDS].includes(kind)) gaps.push(messageOf(error));
      return [];
    });
  const sleeps = config.schedules.some(({ sleep }) => sleep);
  const kinds = (Object.keys(RESOURCES) as Kind[]).filter((kind) => sleeps || !SLEEP_KINDS.includes(kind));
  const [records, objects] = await Promise.all([
    readAccount(aws, config, now, gaps),
    mapAsync(kinds, readKind, { concurrency: 4 }),
  ]);
  const header = {
    kind: SNAPSHOT_KIND,
    version: SNAPSHOT_VERSION,
    cluster: config.cluster,
    takenAt: new Date(now),
    gaps,
    problems,
    aws: records,
  };
  const items = objects.flat();
  return [
    '{',
    ...Object.entries(header).map(([key, value]) => `  "${key}": ${JSON.stringify(value)},`),
    '  "items": [',
    ...items.map((item, i) => `    ${JSON.stringify(item)}${i < items.length - 1 ? ',' : ''}`),
    '  ]',
    '}',
  ];
}
