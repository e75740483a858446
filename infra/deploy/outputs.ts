import { CloudFormationClient, DescribeStacksCommand, paginateDescribeStacks } from '@aws-sdk/client-cloudformation';
import { messageOf } from '../../core/support/errors.ts';
import { CLIENT_SETTINGS } from '../adapters/aws/client-settings.ts';
import { stackNameOf } from './names.ts';

/** The outputs of the cluster's stack, if there is one. One whose first deploy failed has none. */
export async function stackOutputs(
  cluster: string,
  region: string | undefined,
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

/** The table of each Lowtide in the account and region. */
export async function deployedTables(): Promise<string[]> {
  const tables: string[] = [];
  for await (const { Stacks = [] } of paginateDescribeStacks(
    { client: new CloudFormationClient(CLIENT_SETTINGS) },
    {},
  )) {
    const ours = Stacks.filter((it) => it.StackName?.startsWith('lowtide-') && it.StackStatus !== 'DELETE_COMPLETE');
    const outputs = ours.flatMap(({ Outputs = [] }) => Outputs);
    tables.push(...outputs.flatMap(({ OutputKey, OutputValue }) => (OutputKey === 'TableName' && OutputValue) || []));
  }
  return tables.sort();
}
