import { namedPools, unknownPools } from '../../../groups/managed.ts';
import { DISCOVERY_TAG } from '../../../model/names.ts';
import { sh } from '../../../support/quoting.ts';
import { fingerprint } from '../../../support/text.ts';
import type { Check } from '../examination.ts';
import { poolEntry } from '../fixes.ts';

const LIST_GROUPS = "aws autoscaling describe-auto-scaling-groups --query 'AutoScalingGroups[].AutoScalingGroupName'";

export const unreadable: Check = ({ plan, snapshot }) =>
  plan.warnings
    .filter(({ code }) => code === 'Unreadable')
    .map(({ message }) => ({
      code: 'Unreadable',
      object: message,
      consequence: snapshot.gaps.includes(message)
        ? 'While a read is incomplete, Lowtide removes no node.'
        : 'Lowtide decides without it.',
      advice: 'Correct what the message names, and then see that the plan has no warning left',
      fix: 'lowtide plan',
    }));

export const noPools: Check = ({ pools, config }) =>
  pools.length || namedPools(config).length
    ? []
    : [
        {
          code: 'NoPools',
          object: `Cluster ${config.cluster}`,
          consequence: `No Auto Scaling group has the tags ${DISCOVERY_TAG} and k8s.io/cluster-autoscaler/${config.cluster} with discovery on, and the config names none, so Lowtide has nothing to manage.`,
          advice: 'Name a group in lowtide.yaml. With files, also give the output of describe-auto-scaling-groups',
          fix: poolEntry('MY-GROUP'),
        },
      ];

export const poolNotFound: Check = ({ snapshot, config }) => {
  const problems = unknownPools(snapshot.groups, config).map(({ message }) => message);
  if (!problems.length) return [];
  return [
    {
      code: 'PoolNotFound',
      object: `Config of ${config.cluster}`,
      consequence: `${problems.join(' ')} Such entries have no effect.`,
      advice: 'Compare the names with those in the account',
      fix: LIST_GROUPS,
    },
  ];
};

export const unknownShape: Check = ({ pools }) =>
  pools
    .filter(({ template }) => !template)
    .map(({ name, group, whyNoTemplate }) => {
      const [, id = '', version = '$Default'] = /^(lt-[^:]+):(.+)$/.exec(group.options[0]?.template ?? '') ?? [];
      const describe = id
        ? sh`aws ec2 describe-launch-template-versions --launch-template-id ${id} --versions ${version}`
        : sh`aws autoscaling describe-auto-scaling-groups --auto-scaling-group-names ${name}`;
      const stem = `pool-${name.replace(/[^\w.-]+/g, () => `-${fingerprint(name)}-`)}`;
      return {
        code: 'UnknownShape',
        object: `Pool ${name}`,
        consequence: `Lowtide cannot tell what its next node would offer, because ${whyNoTemplate}. It does not grow for pods.`,
        advice: 'Check that its template and type can be read. With files, give this output too',
        fix: `${describe} > ${stem}-template.json\naws ec2 describe-instance-types > ${stem}-types.json`,
      };
    });
