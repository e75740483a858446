import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { InputError, messageOf } from '../core/support/errors.ts';
import { CLIENT_SETTINGS } from '../infra/adapters/aws/client-settings.ts';
import { type Deployment, readDeployment } from '../infra/deploy/service.ts';
import { print } from './output.ts';

export interface StackOptions {
  readonly config?: string;
  readonly param?: string[];
  readonly kubeconfig?: string;
}

/** Also points every AWS client of this process, and of Serverless, at the stack's region. */
export function openDeployment(options: StackOptions): Deployment & { region: string } {
  const deployment = readDeployment(options.config, options.param);
  // Serverless would fall back on us-east-1 and the SDK on a profile's region, so neither may be left to guess.
  const region = deployment.params.region ?? process.env.AWS_REGION;
  if (!region) throw new InputError(`${deployment.file}: params.region: give the cluster's region, or set AWS_REGION`);
  process.env.AWS_REGION = region;
  return { ...deployment, region };
}

export async function announceAccount(region: string): Promise<void> {
  const { Account, Arn } = await new STSClient({ ...CLIENT_SETTINGS, region })
    .send(new GetCallerIdentityCommand())
    .catch((error) => {
      throw error instanceof InputError ? error : new Error(`AWS GetCallerIdentity: ${messageOf(error)}`);
    });
  print([`Using the AWS account ${Account} in ${region}, as ${Arn}.`]);
}
