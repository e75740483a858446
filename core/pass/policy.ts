import { uniq } from 'es-toolkit';
import type { Config } from '../config/config.ts';
import { groupQuery } from '../groups/managed.ts';
import type { Note } from '../model/action.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Ports } from '../ports.ts';
import type { State } from '../stored/state.ts';
import { InputError, messageOf } from '../support/errors.ts';
import { fingerprint, listOf, truncate } from '../support/text.ts';
import { decisionOf } from './decisions.ts';
import { beyondGrants, changesBetween } from './grants.ts';

/** With `configMap`, each full pass takes its config from the cluster. A bad one changes nothing. */

export const CONFIG_KEY = 'lowtide.yaml';

/** Given by the host, since a function that follows no ConfigMap never loads the parser. */
export type ParseConfig = (text: string, file: string) => Promise<Config>;

export interface Policy {
  readonly config: Config;
  readonly memory?: State['policy'];
  /** What to log and tell the cluster, if this pass is the first to see it. */
  readonly news?: Reason;
}

export function configMapOf({ configMap }: Pick<Config, 'configMap'>): { namespace: string; name: string } | undefined {
  const [namespace, name] = configMap?.split('/') ?? [];
  return namespace && name ? { namespace, name } : undefined;
}

async function admit(
  text: string,
  grants: Config,
  state: State,
  { cloud }: Ports,
  parse: ParseConfig,
): Promise<Config> {
  const file = `ConfigMap ${grants.configMap}`;
  const config = await parse(text, file);
  const [ours, theirs] = [groupQuery(grants), groupQuery(config)];
  const groups = await cloud.groups({ ...ours, names: uniq([...ours.names, ...theirs.names]), discovery: true });
  const problems = beyondGrants(config, grants, groups).map(({ key, why }) => ({
    key,
    why: `${why}. Run \`lowtide deploy\` with this config`,
  }));
  if (config.observeOnly && !grants.observeOnly && state.sleep?.marked)
    problems.push({
      key: 'observeOnly',
      why: 'nothing would wake the workloads that sleep. Run `lowtide release` first',
    });
  const lineOf = (key: string) =>
    1 +
    Math.max(
      0,
      text.split('\n').findIndex((line) => line.startsWith(`${key}:`)),
    );
  if (problems.length)
    throw new InputError(problems.map(({ key, why }) => `${file}:${lineOf(key)}: ${key}: ${why}.`).join('\n'));
  return config;
}

/** The config for this pass. A light pass keeps the last one, so that no launch waits for a further read. */
export async function followPolicy(
  ports: Ports,
  grants: Config,
  state: State,
  light: boolean,
  parse?: ParseConfig,
): Promise<Policy> {
  const ref = configMapOf(grants);
  if (!ref || !parse) return { config: grants };
  const grantsKey = fingerprint(JSON.stringify(grants));
  // After a deploy the last policy may ask for what is no longer granted.
  const before = state.policy?.grants === grantsKey ? state.policy : undefined;
  const last = before?.text === undefined ? grants : await parse(before.text, 'the last good config');
  if (light && before) return { config: last, memory: before };
  try {
    const text = (await ports.cluster.configMap(ref))?.[CONFIG_KEY];
    if (text === undefined)
      throw new InputError(
        `ConfigMap ${grants.configMap}: it or its key ${CONFIG_KEY} is missing. The chart writes it.`,
      );
    const config = text === before?.text ? last : await admit(text, grants, state, ports, parse);
    const changes = config === last ? [] : changesBetween(last, config);
    const news = changes.length ? reason('ConfigChanged', `${listOf(changes, 20)}.`) : undefined;
    return { config, memory: { grants: grantsKey, text }, news };
  } catch (error) {
    const fault = truncate(messageOf(error).replaceAll('\n', ' '), 800);
    const memory = { grants: grantsKey, text: before?.text, fault };
    return { config: last, memory, news: fault === before?.fault ? undefined : refusalOf(memory)[0] };
  }
}

export const refusalOf = (policy: State['policy']): Reason[] =>
  policy?.fault ? [reason('ConfigRefused', `The last good config stays in force. ${policy.fault}`)] : [];

/** The entry in the log, and the Event on the ConfigMap. */
export function tellOfPolicy(news: Reason, { configMap: subject = '' }: Config, at: number, author: string) {
  const isWarning = news.code === 'ConfigRefused';
  const object = { kind: 'ConfigMap', name: '', ...configMapOf({ configMap: subject }) };
  const note: Note = { type: 'event', object, reason: news, isWarning };
  const outcome = isWarning ? 'skipped' : 'done';
  return { note, decision: decisionOf({ at, type: 'config', subject, reason: news, outcome }, `${author} config`) };
}
