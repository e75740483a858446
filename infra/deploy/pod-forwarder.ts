import { attribute, type Fragment, role, sub } from './cloudformation.ts';
import type { Params } from './params.ts';
import { SEND_WAKE_UPS } from './roles.ts';

/** As in forwarder.yaml. */
const ACCOUNT = { Namespace: 'kube-system', ServiceAccount: 'lowtide-forwarder' };

const POD_IDENTITY = { Principal: { Service: 'pods.eks.amazonaws.com' }, Action: ['sts:AssumeRole', 'sts:TagSession'] };

const irsa = (provider: string) => ({
  Principal: { Federated: sub(`arn:{AWS::Partition}:iam::{AWS::AccountId}:oidc-provider/${provider}`) },
  Action: 'sts:AssumeRoleWithWebIdentity',
  Condition: {
    StringEquals: { [`${provider}:sub`]: `system:serviceaccount:${ACCOUNT.Namespace}:${ACCOUNT.ServiceAccount}` },
  },
});

/** The AWS identity of the forwarder that runs in the cluster. */
export function podForwarder(cluster: string, params: Params): Fragment {
  const { forwarder, oidcProvider } = params;
  if (forwarder !== 'pod') return {};
  const RoleArn = attribute('PodForwarderRole', 'Arn');
  const association = {
    Type: 'AWS::EKS::PodIdentityAssociation',
    Properties: { ClusterName: cluster, ...ACCOUNT, RoleArn },
  };
  return {
    Resources: {
      PodForwarderRole: role(oidcProvider ? irsa(oidcProvider) : POD_IDENTITY, [SEND_WAKE_UPS], params),
      ...(!oidcProvider && { PodForwarderIdentity: association }),
    },
    Outputs: { PodForwarderRoleArn: { Description: "For the ServiceAccount's annotation, with IRSA", Value: RoleArn } },
  };
}
