import type { Config } from '../../core/config/config.ts';
import { InputError } from '../../core/support/errors.ts';
import { stackNameOf } from '../../infra/deploy/names.ts';
import { stackOutputs } from '../../infra/deploy/outputs.ts';
import { findServerless, runServerless } from '../../infra/deploy/service.ts';
import { serverlessEnvironment } from '../credentials.ts';
import { announceAccount, openDeployment, type StackOptions } from '../deployment.ts';
import { openStore } from '../inputs.ts';
import { print } from '../output.ts';
import { stopSignal } from '../signals.ts';
import { handBackFirst } from './release.ts';

async function releaseFirst(config: Config, table: string, kubeconfig: string | undefined): Promise<void> {
  const store = await openStore(table);
  // Before its first pass a table cannot tell its cluster from another, whose marks a release would then undo.
  if ((await store.readState()).lastPassAt === undefined) {
    await store.post({ kind: 'pause', id: 'all', createdAt: Date.now() });
    return print(['No pass has run, so there is nothing to release.']);
  }
  await handBackFirst(config, table, kubeconfig, 'The stack was not removed.');
}

export async function removeCommand(options: StackOptions & { skipRelease?: boolean }): Promise<void> {
  const deployment = openDeployment(options);
  const { config, region } = deployment;
  findServerless();
  await announceAccount(region);
  const outputs = await stackOutputs(config.cluster, region);
  if (!outputs) throw new InputError(`There is no stack ${stackNameOf(config.cluster)} in ${region}.`);
  const { TableName: table } = outputs;
  if (table && !options.skipRelease) await releaseFirst(config, table, options.kubeconfig);
  await runServerless('remove', deployment, { signal: stopSignal(), env: await serverlessEnvironment() });
  print([
    ...(table ? [`The table ${table} is kept.`] : []),
    "To remove the cluster's side, delete the plain manifests, or run:",
    '  helm uninstall lowtide --namespace kube-system',
  ]);
}
