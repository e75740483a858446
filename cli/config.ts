import { existsSync } from 'node:fs';
import { type Config, configSchema, parseConfig } from '../core/config/config.ts';
import { clusterNamedBy, DISCOVERY_TAG } from '../core/model/names.ts';
import { InputError } from '../core/support/errors.ts';
import type { Dump } from '../infra/adapters/files/dump.ts';
import { readText } from '../infra/adapters/files/text.ts';
import { warn } from './output.ts';

export const DEFAULT_CONFIG = 'lowtide.yaml';

/** Also points this process's AWS clients at the config's region, unless the environment names one. */
export function loadSource(file = DEFAULT_CONFIG): { config: Config; text: string } {
  const text = readText(file);
  const config = parseConfig(text, file);
  if (config.params?.region) process.env.AWS_REGION ||= config.params.region;
  return { config, text };
}

export const loadConfig = (file?: string): Config => loadSource(file).config;

/** The cluster that a snapshot is of, or that all the discoverable groups of a dump belong to. */
function clusterOf({ header, aws }: Dump): string | undefined {
  const tags = aws.AutoScalingGroups.map(({ Tags = [] }) => Tags.map(({ Key }) => Key)).filter((keys) =>
    keys.includes(DISCOVERY_TAG),
  );
  const names = new Set(tags.flat().flatMap((key) => clusterNamedBy(key) ?? []));
  return header?.cluster ?? (names.size === 1 ? [...names][0] : undefined);
}

/** Without --config: lowtide.yaml if it is for the files' cluster, and otherwise the defaults. */
export function configFor(dump: Dump | undefined, file: string | undefined): Config {
  const cluster = dump && !file ? clusterOf(dump) : undefined;
  if (file || existsSync(DEFAULT_CONFIG)) {
    const config = loadConfig(file);
    if (!cluster || cluster === config.cluster) return config;
    warn(
      `${DEFAULT_CONFIG} is for the cluster ${config.cluster} and the files are of ${cluster}, so the defaults are used.`,
    );
  }
  if (cluster) return configSchema.parse({ cluster });
  throw new InputError(
    `There is no ${DEFAULT_CONFIG} here. Pass --config, or write one with the line "cluster: NAME".`,
  );
}
