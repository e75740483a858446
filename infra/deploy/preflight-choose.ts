import { choosingPools } from '../../core/config/config.ts';
import { blueprintOf, rangeQueries } from '../../core/groups/family/blueprint.ts';
import { groupQuery } from '../../core/groups/managed.ts';
import { EMPTY_CATALOG } from '../../core/model/catalog.ts';
import type { AwsApi } from '../adapters/aws/api.ts';
import { awsCloud } from '../adapters/aws/cloud.ts';
import type { Deployment } from './service.ts';

/** Why a pool with `choose` could make no group. It reads the templates with the user's rights. */
export async function checkChoices({ file, config, params }: Deployment, aws: AwsApi): Promise<string[]> {
  const entries = choosingPools(config);
  if (!entries.length || config.observeOnly) return [];
  const cloud = awsCloud(aws);
  const groups = await cloud.groups(groupQuery(config));
  const catalog = await cloud.catalog([], EMPTY_CATALOG, Date.now(), rangeQueries(groups, config));
  const problems = entries.flatMap((entry) => {
    const blueprint = blueprintOf(entry, { groups, catalog }, config);
    if (typeof blueprint === 'string')
      return `${file}: pools: ${entry.name} could make no group, because ${blueprint}.`;
    const [id = ''] = blueprint.template.id.split(':');
    return params.launchTemplates?.includes(id)
      ? []
      : `${file}: params.launchTemplates: add ${id}, which ${entry.name} launches from.`;
  });
  const roles = `${file}: params.nodeRoles: give the ARN of the nodes' role, which is the nodeRole of \`aws eks describe-nodegroup\`, or the role in the launch template's instance profile.`;
  return params.nodeRoles ? problems : [...problems, roles];
}
