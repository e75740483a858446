import { sh } from '../../core/support/quoting.ts';
import { sdkApi } from '../../infra/adapters/aws/sdk-api.ts';
import { localConnection } from '../../infra/adapters/kubernetes/local-kubeconfig.ts';
import { stackOutputs } from '../../infra/deploy/outputs.ts';
import { preflight } from '../../infra/deploy/preflight.ts';
import { chartCommand } from '../../infra/deploy/preflight-rbac.ts';
import { checkRoleSize } from '../../infra/deploy/role-size.ts';
import { type Deployment, findServerless, runServerless } from '../../infra/deploy/service.ts';
import { openDeployment, type StackOptions } from '../deployment.ts';
import { print } from '../output.ts';
import { stopSignal } from '../signals.ts';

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

export async function deployCommand(options: StackOptions & { skipChecks?: boolean }): Promise<void> {
  const deployment = openDeployment(options);
  const { config, region } = deployment;
  checkRoleSize(deployment);
  findServerless();
  const connect = () => localConnection(options.kubeconfig);
  const notes = options.skipChecks ? [] : await preflight(deployment, { aws: sdkApi(), region, connect });
  await runServerless('deploy', deployment, stopSignal());
  const outputs = await stackOutputs(config.cluster, region);
  print(['', ...notes.flatMap((note) => note.split('\n')), ...nextSteps(deployment, outputs)]);
}
