import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { messageOf } from '../../core/support/errors.ts';
import { CLIENT_SETTINGS } from '../adapters/aws/client-settings.ts';
import { stackNameOf } from './names.ts';

/** The outputs of the cluster's stack, if there is one. One whose first deploy failed has none. */
export async function stackOutputs(
  cluster: string,
  region: string,
): Promise<Record<string, string | undefined> | undefined> {
  const StackName = stackNameOf(cluster);
  const { Stacks } = await new CloudFormationClient({ ...CLIENT_SETTINGS, region })
    .send(new DescribeStacksCommand({ StackName }))
    .catch((error) => {
      if (/does not exist/.test(messageOf(error))) return { Stacks: undefined };
      throw new Error(`AWS DescribeStacks: ${messageOf(error)}`);
    });
  return (
    Stacks &&
    Object.fromEntries((Stacks[0]?.Outputs ?? []).map(({ OutputKey, OutputValue }) => [OutputKey, OutputValue]))
  );
}
