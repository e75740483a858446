import { existsSync } from 'node:fs';
import { InputError, messageOf } from '../core/support/errors.ts';
import { stackNameOf } from '../infra/deploy/names.ts';
import { deployedTables, stackOutputs } from '../infra/deploy/outputs.ts';
import { DEFAULT_CONFIG, loadConfig } from './config.ts';

/** Finds the tables of deployed stacks, so that nobody needs to know their generated names. */

const ADVICE = 'Give --cluster, a config with --config, or the table with --table <name> or LOWTIDE_TABLE.';

/** `otherwise` says how the command works with no stack. */
export async function findTable(options: { cluster?: string; config?: string }, otherwise = ''): Promise<string> {
  const advice = `${ADVICE} ${otherwise}`.trim();
  // The config also gives the region.
  const config = options.config !== undefined || existsSync(DEFAULT_CONFIG) ? loadConfig(options.config) : undefined;
  const cluster = options.cluster ?? config?.cluster;
  if (cluster === undefined) throw new InputError(`There is no ${DEFAULT_CONFIG} here to name the cluster. ${advice}`);
  const outputs = await stackOutputs(cluster, process.env.AWS_REGION).catch((error) => {
    throw new InputError(`The stack of ${cluster} could not be looked up: ${messageOf(error)}. ${advice}`);
  });
  if (!outputs?.TableName)
    throw new InputError(`There is no stack ${stackNameOf(cluster)} in this account and region. ${advice}`);
  return outputs.TableName;
}

export async function allTables(): Promise<string[]> {
  if (existsSync(DEFAULT_CONFIG)) loadConfig();
  const tables = await deployedTables();
  if (!tables.length) throw new InputError('There is no Lowtide in this account and region.');
  return tables;
}
