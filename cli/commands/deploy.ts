import { MINUTE } from '../../core/model/duration.ts';
import { isCurrent } from '../../core/stored/inbox.ts';
import { InputError, messageOf } from '../../core/support/errors.ts';
import { sh } from '../../core/support/quoting.ts';
import { sdkApi } from '../../infra/adapters/aws/sdk-api.ts';
import { localConnection } from '../../infra/adapters/kubernetes/local-kubeconfig.ts';
import { stackOutputs } from '../../infra/deploy/outputs.ts';
import { preflight } from '../../infra/deploy/preflight.ts';
import { chartCommand } from '../../infra/deploy/preflight-rbac.ts';
import { checkRoleSize } from '../../infra/deploy/role-size.ts';
import { type Deployment, findServerless, runServerless } from '../../infra/deploy/service.ts';
import { serverlessEnvironment } from '../credentials.ts';
import { announceAccount, openDeployment, type StackOptions } from '../deployment.ts';
import { openStore } from '../inputs.ts';
import { print } from '../output.ts';
import { stopSignal } from '../signals.ts';
import { handBackFirst } from './release.ts';

function nextSteps(deployment: Deployment & { region: string }, outputs: Record<string, string | undefined>): string[] {
  const { file, config, params, region } = deployment;
  const irsa = params.oidcProvider ? sh` --set forwarder.roleArn=${outputs.PodForwarderRoleArn ?? ''}` : '';
  return [
    `Lowtide is deployed for ${config.cluster}, and ${config.observeOnly ? 'only observes' : 'acts'}. Next:`,
    ...(params.forwarder === 'pod' ? [`  ${chartCommand(deployment)} --set forwarder.image=IMAGE${irsa}`] : []),
    sh`  export AWS_REGION=${region} LOWTIDE_TABLE=${outputs.TableName ?? ''}`,
    '  npx lowtide status    # the first pass runs within a minute',
    config.observeOnly
      ? '  npx lowtide history   # what it would have done'
      : sh`  npx lowtide doctor --config ${file}`,
    `The dashboard is at ${outputs.DashboardUrl}`,
  ];
}

/** The functions would refuse every pass on another cluster's table, and could write to its inbox. */
async function checkTable({ file, config, params }: Deployment): Promise<void> {
  if (!params.table) return;
  const { summary, recognized } = await (await openStore(params.table)).readState();
  if (!recognized || !summary || summary.cluster === config.cluster) return;
  throw new InputError(
    `${file}: params.table: ${params.table} belongs to the cluster ${summary.cluster}, and this config is for ${config.cluster}. Nothing was deployed.`,
  );
}

/** An invocation that began with the old config may run this long after the deploy. */
const OLD_INVOCATIONS_END_WITHIN = 3 * MINUTE;

/** A stack that only observes undoes nothing, so one that acts is released first. Returns what lifts its pause. */
async function stopActing({ config, region }: Deployment & { region: string }, kubeconfig: string | undefined) {
  const table = (await stackOutputs(config.cluster, region))?.TableName;
  const store = table === undefined ? undefined : await openStore(table);
  const summary = (await store?.readState())?.summary;
  if (!table || !store || !summary || summary.withheld?.code === 'ObserveOnly') return undefined;
  const earlier = (await store.inbox()).find(
    (it) => it.kind === 'pause' && it.id === 'all' && isCurrent(it, Date.now()),
  );
  print(['The stack acts now, so what it has closed, raised or put to sleep is handed back first.']);
  await handBackFirst(config, table, kubeconfig, 'Nothing was deployed.');
  const lastOne = () =>
    ({ kind: 'pause', id: 'all', createdAt: Date.now(), until: Date.now() + OLD_INVOCATIONS_END_WITHIN }) as const;
  return () => store.post(earlier ?? lastOne());
}

export async function deployCommand(
  options: StackOptions & { skipChecks?: boolean; skipRelease?: boolean },
): Promise<void> {
  const deployment = openDeployment(options);
  const { config, region } = deployment;
  checkRoleSize(deployment);
  findServerless();
  await announceAccount(region);
  if (!options.skipChecks) await checkTable(deployment);
  const connect = () => localConnection(options.kubeconfig);
  const notes = options.skipChecks ? [] : await preflight(deployment, { aws: sdkApi(), region, connect });
  const resume =
    config.observeOnly && !options.skipRelease ? await stopActing(deployment, options.kubeconfig) : undefined;
  await runServerless('deploy', deployment, { signal: stopSignal(), env: await serverlessEnvironment() }).catch(
    (error) => {
      throw resume
        ? new Error(`${messageOf(error)}\nLowtide stays paused. Run \`lowtide resume\` once it is deployed.`)
        : error;
    },
  );
  await resume?.();
  const outputs = (await stackOutputs(config.cluster, region)) ?? {};
  print(['', ...notes.flatMap((note) => note.split('\n')), ...nextSteps(deployment, outputs)]);
}
