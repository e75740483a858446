import { fileURLToPath } from 'node:url';
import type { Config } from '../core/config/config.ts';
import { InputError } from '../core/support/errors.ts';
import { readText } from '../infra/adapters/files/text.ts';
import type { ConfigSource } from '../infra/deploy/config-source.ts';
import { configOverride, stackDigest } from './environment.ts';

/** A config may have 1 MB, and parsed.json holds it twice, with its defaults. */
const MOST_PARSED_BYTES = 2 ** 25;

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));

type Source = Pick<ConfigSource, 'config' | 'text'>;

async function parse(text: string, file: string): Promise<Source> {
  return { text, config: (await import('../core/config/config.ts')).parseConfig(text, file) };
}

/** While lowtide.yaml is as it was packaged, a cold start needs no YAML parser and no schema. */
async function packagedConfig(): Promise<Source> {
  const parsed: Omit<ConfigSource, 'file'> = JSON.parse(readText(beside('parsed.json'), MOST_PARSED_BYTES));
  if (parsed.digest !== (stackDigest() ?? parsed.digest)) {
    throw new InputError(
      `This function was packaged with a config for ${parsed.config.cluster} that its stack was not made from. Deploy again.`,
    );
  }
  const file = beside('lowtide.yaml');
  const text = readText(file);
  return text === parsed.text ? parsed : parse(text, file);
}

let policy: Source | undefined;

/** For the text of a ConfigMap, which seldom changes. */
export async function parsePolicy(text: string, file: string): Promise<Config> {
  if (policy?.text !== text) policy = await parse(text, file);
  return policy.config;
}

let loaded: Source | undefined;

export async function deployedConfig(): Promise<Source> {
  const override = configOverride();
  loaded ??= await (override ? parse(readText(override), override) : packagedConfig());
  return loaded;
}
