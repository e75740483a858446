import { expect, test } from 'vitest';
import { copyForAnyType } from '../../../infra/adapters/aws/template-copy.ts';
import { readUserData } from '../../../infra/adapters/user-data/read.ts';

const AL2023 = `MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="//"

--//
Content-Type: application/node.eks.aws

apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    config:
      maxPods: 29
      clusterDNS:
      - 10.100.0.10
    flags:
    - "--node-labels=eks.amazonaws.com/capacityType=ON_DEMAND,team=shop"
    - "--register-with-taints=shop=true:NoSchedule"

--//--
`;

const BOTTLEROCKET = `[settings.kubernetes]
cluster-name = "demo"
max-pods = 29
[settings.kubernetes.node-labels]
"eks.amazonaws.com/capacityType" = "ON_DEMAND"
team = "shop"
[settings.kubernetes.node-taints]
shop = "true:NoSchedule"
`;

const versionOf = (text) => ({
  LaunchTemplateId: 'lt-0a',
  VersionNumber: 3,
  LaunchTemplateData: {
    ImageId: 'ami-1',
    IamInstanceProfile: { Name: 'nodes' },
    InstanceMarketOptions: { MarketType: 'spot' },
    TagSpecifications: [{ ResourceType: 'instance', Tags: [{ Key: 'eks:nodegroup-name', Value: 'apps' }] }],
    UserData: Buffer.from(text).toString('base64'),
  },
});

test.each([
  ['AL2023', AL2023],
  ['Bottlerocket', BOTTLEROCKET],
])('a copy for %s keeps labels and taints, and no slots or market', async (_, text) => {
  const copy = await copyForAnyType(versionOf(text));
  const { maxPods, labels, taints } = await readUserData(copy.UserData);
  expect([maxPods, labels, taints]).toEqual([
    undefined,
    { team: 'shop' },
    [{ key: 'shop', value: 'true', effect: 'NoSchedule' }],
  ]);
  expect([copy.InstanceMarketOptions, copy.TagSpecifications]).toEqual([undefined, []]);
});

test.each([
  ['#!/bin/bash\nTOKEN=hunter2 /etc/eks/bootstrap.sh demo', 'neither AL2023 nor Bottlerocket'],
  [
    '{"kind":"NodeConfig","spec":{"token":"hunter2","kubelet":{"config":{"maxPods":29}}}}',
    'fixes the pod slots at 29 in a way',
  ],
])('what cannot be edited is refused, and not quoted', async (text, why) => {
  const { message } = await copyForAnyType(versionOf(text)).catch((error) => error);
  expect(message).toContain(why);
  expect(message).not.toContain('hunter2');
});
