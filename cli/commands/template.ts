import { choosingPools } from '../../core/config/config.ts';
import { sourceOf } from '../../core/groups/family/blueprint.ts';
import { groupQuery } from '../../core/groups/managed.ts';
import { InputError } from '../../core/support/errors.ts';
import { awsCloud } from '../../infra/adapters/aws/cloud.ts';
import { sdkApi } from '../../infra/adapters/aws/sdk-api.ts';
import { saveCopy } from '../../infra/adapters/aws/template-copy.ts';
import { DEFAULT_CONFIG, loadConfig } from '../config.ts';
import { print } from '../output.ts';

export async function templateCommand(pool: string, options: { config?: string }): Promise<void> {
  const config = loadConfig(options.config);
  const place = `${options.config ?? DEFAULT_CONFIG}: pools`;
  const entry = choosingPools(config).find(({ name }) => name === pool);
  if (!entry) throw new InputError(`${place}: there is no pool ${pool} with choose.`);
  const { launchTemplate, like } = entry.choose;
  if (!launchTemplate) throw new InputError(`${place}: ${pool}: give the copy a name in choose.launchTemplate.`);
  const source = sourceOf(entry, await awsCloud(sdkApi()).groups(groupQuery(config)), config);
  if (typeof source === 'string') throw new InputError(`${place}: ${pool}: ${source}.`);
  const { id, changed } = await saveCopy(source.options[0]?.template ?? '', launchTemplate);
  print([
    `${launchTemplate} (${id}) ${changed ? 'is now' : 'was already'} a copy of ${like}'s launch template that suits any type.`,
    ...(config.params?.launchTemplates?.includes(id) ? [] : [`Add ${id} to params.launchTemplates, and deploy.`]),
  ]);
}
