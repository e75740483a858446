import { InputError, messageOf } from '../../core/support/errors.ts';
import { sh } from '../../core/support/quoting.ts';
import { type AwsApi, AwsError } from '../adapters/aws/api.ts';
import type { Connection } from '../adapters/kubernetes/connection.ts';
import { parameterConnection } from '../adapters/kubernetes/token-kubeconfig.ts';
import { checkChoices } from './preflight-choose.ts';
import { type Checked, checkRbac } from './preflight-rbac.ts';
import type { Deployment } from './service.ts';

/** What would make a deploy fail, or succeed and leave functions that cannot work. It only reads. */

export interface Surroundings {
  readonly aws: AwsApi;
  readonly region: string;
  /** The user's own connection to the cluster. */
  connect(): Promise<Connection>;
}

const unless = (code: string) => (error: unknown) => {
  if (!(error instanceof AwsError && error.code === code)) throw error;
  return undefined;
};

async function checkEks(deployment: Deployment, { aws, region, connect }: Surroundings): Promise<Checked> {
  const { file, config, params } = deployment;
  const name = config.cluster;
  const { cluster } = (await aws.call('DescribeCluster', { name }).catch(unless('ResourceNotFoundException'))) ?? {};
  if (!cluster) {
    const problem = `${file}: cluster: this account has no EKS cluster ${name} in ${region}. Check the name and the region. A cluster that is not on EKS needs params.kubeconfigParameter.`;
    return { problems: [problem], notes: [] };
  }
  const problems: string[] = [];
  if (cluster.accessConfig?.authenticationMode === 'CONFIG_MAP') {
    const change = sh`aws eks update-cluster-config --region ${region} --name ${name} --access-config authenticationMode=API_AND_CONFIG_MAP`;
    problems.push(
      `The cluster's authentication mode is CONFIG_MAP, which takes no access entries. Use params.kubeconfigParameter, or change the mode, which cannot be undone:\n  ${change}`,
    );
  }
  const { endpointPublicAccess, publicAccessCidrs: admitted = [] } = cluster.resourcesVpcConfig ?? {};
  const isRestricted = admitted.length > 0 && !admitted.includes('0.0.0.0/0');
  if (!params.subnets && (endpointPublicAccess === false || isRestricted)) {
    const endpoint = endpointPublicAccess === false ? 'is private' : `admits only ${admitted.join(', ')}`;
    problems.push(
      `${file}: params: the cluster's endpoint ${endpoint}, so the functions could not reach it. Give subnets and securityGroups.`,
    );
  }
  const rbac = await checkRbac(deployment, async () => {
    const connection = await connect();
    if (new URL(connection.server).host === URL.parse(cluster.endpoint ?? '')?.host) return connection;
    throw new Error(`the kubeconfig leads to ${connection.server}, and ${name} is at ${cluster.endpoint}`);
  });
  return { problems: [...problems, ...rbac.problems], notes: rbac.notes };
}

async function checkToken(deployment: Deployment, name: string, { aws, region }: Surroundings): Promise<Checked> {
  const connection = await parameterConnection(aws, name).catch(unless('ParameterNotFound'));
  if (connection) return checkRbac(deployment, async () => connection);
  const problem = `${deployment.file}: params.kubeconfigParameter: there is no SSM parameter ${name} in ${region}. Store the output of \`lowtide kubeconfig\` there.`;
  return { problems: [problem], notes: [] };
}

/** Throws what it finds, all at once. Returns what the user should know but that need not stop the deploy. */
export async function preflight(deployment: Deployment, surroundings: Surroundings): Promise<string[]> {
  const closing = 'Nothing was deployed. --skip-checks deploys without these checks.';
  const parameter = deployment.params.kubeconfigParameter;
  const checking = parameter ? checkToken(deployment, parameter, surroundings) : checkEks(deployment, surroundings);
  const [{ problems: found, notes }, choices] = await Promise.all([
    checking,
    checkChoices(deployment, surroundings.aws),
  ]).catch((error) => {
    throw new (error instanceof InputError ? InputError : Error)(`${messageOf(error)}\n${closing}`);
  });
  const problems = [...found, ...choices];
  if (problems.length) throw new InputError([...problems, closing].join('\n'));
  return notes;
}
