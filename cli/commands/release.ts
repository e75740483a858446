import { randomUUID } from 'node:crypto';
import type { Config } from '../../core/config/config.ts';
import { choosingPools } from '../../core/config/config.ts';
import { describeLeft } from '../../core/groups/family/upkeep.ts';
import { groupQuery } from '../../core/groups/managed.ts';
import { MINUTE } from '../../core/model/duration.ts';
import { OWNER_TAG } from '../../core/model/family-names.ts';
import { InputError, messageOf } from '../../core/support/errors.ts';
import { decisionLine } from '../../core/tools/explain/views.ts';
import { release } from '../../core/tools/operations/release.ts';
import { systemClock as clock } from '../../infra/adapters/clock.ts';
import { localConnection } from '../../infra/adapters/kubernetes/local-kubeconfig.ts';
import { liveSources } from '../../infra/adapters/live.ts';
import { type InputOptions, openDeployed, openStore } from '../inputs.ts';
import { print } from '../output.ts';

/** Prints each change, and returns whether all were made. */
async function handBack(config: Config, table: string, kubeconfig: string | undefined): Promise<boolean> {
  const deadline = clock.now() + 5 * MINUTE;
  const sources = liveSources(await localConnection(kubeconfig), deadline);
  const decisions = await release({ ...sources, store: await openStore(table), clock }, config, randomUUID(), deadline);
  if (decisions.length) print(decisions.map(decisionLine));
  const groups = choosingPools(config).length ? await sources.cloud.groups(groupQuery(config)) : [];
  const made = groups.filter(({ tags }) => tags[OWNER_TAG] === config.cluster);
  if (made.length) print([describeLeft(made)]);
  return decisions.every(({ outcome }) => outcome === 'done');
}

/** Releases before a step that would leave the marks for good. `consequence` says that the step was not taken. */
export async function handBackFirst(
  config: Config,
  table: string,
  kubeconfig: string | undefined,
  consequence: string,
) {
  try {
    if (!(await handBack(config, table, kubeconfig))) throw new Error('Lowtide is paused, but some changes failed.');
  } catch (error) {
    const closing = `${consequence} Run this again, or with --skip-release if the cluster is gone.`;
    throw new (error instanceof InputError ? InputError : Error)(`${messageOf(error)}\n${closing}`);
  }
}

export async function releaseCommand(options: InputOptions & { table: string }): Promise<void> {
  const { config } = await openDeployed(options.table, options.config);
  const complete = await handBack(config, options.table, options.kubeconfig);
  const closing = complete
    ? 'Lowtide is paused and has left nothing behind on the cluster. Remove the stack, or run `lowtide resume`.'
    : 'Lowtide is paused, but some changes failed. Run this again.';
  print([closing]);
  if (!complete) process.exitCode = 1;
}
