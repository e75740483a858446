import { partition } from 'es-toolkit';
import type { Config } from '../../core/config/config.ts';
import { choosingPools } from '../../core/config/config.ts';
import type { GivenParams } from '../../core/config/params.ts';
import { CONTROL_PLANE_TAGS, namedPools } from '../../core/groups/managed.ts';
import { familyPrefix, OWNER_TAG } from '../../core/model/family-names.ts';
import { DISCOVERY_TAG } from '../../core/model/names.ts';
import { clusterTag, isPattern, NODE_GROUP_TAGS } from '../../core/model/pool-names.ts';
import { allow, arn, deny, type Statement } from './cloudformation.ts';

const WRITES = [
  'autoscaling:SetDesiredCapacity',
  'autoscaling:TerminateInstanceInAutoScalingGroup',
  'autoscaling:SetInstanceProtection',
  'autoscaling:SuspendProcesses',
  'autoscaling:ResumeProcesses',
];

/** Shorter than the list, in a policy whose size is limited. Reads name no group, so a denial leaves them alone. */
const ANY = ['autoscaling:*'];

const group = (name: string) => arn('autoscaling', `autoScalingGroup:*:autoScalingGroupName/${name}`);

/** Only a tag's presence counts, whatever its value. */
const tagged = (...keys: string[]) => ({
  Null: Object.fromEntries(keys.map((key) => [`aws:ResourceTag/${key}`, 'false'])),
});

/** One condition for each tag that may hold a node group's name. */
const nodeGroupsCalled = (names: string[]) =>
  names.length ? NODE_GROUP_TAGS.map((tag) => ({ StringLike: { [`aws:ResourceTag/${tag}`]: names } })) : [];

/**
 * Groups of the families' own names and tag, from the named templates and roles. Creating one dry-runs RunInstances as
 * the caller. Nothing here writes a launch template, or changes a group once it is made.
 */
function familyWrites(config: Config, { launchTemplates = [], nodeRoles = [] }: GivenParams): Statement[] {
  const names = choosingPools(config).map(({ name }) => group(`${familyPrefix(config.cluster, name)}*`));
  if (!names.length) return [];
  const owned = (key: string) => ({ [`aws:${key}/${OWNER_TAG}`]: config.cluster });
  const templates = launchTemplates.map((id) => arn('ec2', `launch-template/${id}`));
  return [
    allow([...WRITES, 'autoscaling:DeleteAutoScalingGroup'], names, { StringEquals: owned('ResourceTag') }),
    allow(['autoscaling:CreateAutoScalingGroup', 'autoscaling:CreateOrUpdateTags'], names, {
      StringEquals: owned('RequestTag'),
    }),
    ...(templates.length
      ? [
          allow(['ec2:RunInstances'], '*', { ArnEquals: { 'ec2:LaunchTemplate': templates } }),
          allow(['ec2:CreateTags'], '*', { StringEquals: { 'ec2:CreateAction': 'RunInstances' } }),
        ]
      : []),
    ...(nodeRoles.length
      ? [allow(['iam:PassRole'], nodeRoles, { StringLike: { 'iam:PassedToService': 'ec2.amazonaws.com*' } })]
      : []),
  ];
}

/** The rule of `managedGroups` again, so that IAM holds to it whatever the code does. */
export function groupWrites(config: Config, params: GivenParams = {}): Statement[] {
  if (config.observeOnly) return [];
  const ours = clusterTag(config.cluster);
  const discovering = config.discovery ? [`k8s.io/cluster-autoscaler/${config.cluster}`, ours] : [];
  const named = namedPools(config);
  const [patterns, exact] = partition(named, isPattern);
  const excluded = config.pools.filter(({ manage }) => !manage).map(({ name }) => name);
  return [
    ...discovering.map((tag) => allow(WRITES, group('*'), tagged(DISCOVERY_TAG, tag))),
    ...(exact.length ? [allow(WRITES, exact.map(group))] : []),
    ...(patterns.length ? [allow(WRITES, patterns.map(group), tagged(ours))] : []),
    ...nodeGroupsCalled(named).map((called) => allow(WRITES, group('*'), { ...tagged(ours), ...called })),
    ...familyWrites(config, params),
    ...(excluded.length ? [deny(ANY, excluded.map(group))] : []),
    ...nodeGroupsCalled(excluded).map((called) => deny(ANY, '*', called)),
    ...CONTROL_PLANE_TAGS.map((tag) => deny(ANY, '*', tagged(tag))),
  ];
}
