import { isLive, objectKey } from '../../../model/pod.ts';
import { autoscalerManages, rivalAutoscaler } from '../../../observe/guards.ts';
import { sh } from '../../../support/quoting.ts';
import type { Check } from '../examination.ts';
import { kubectl, onGroup } from '../fixes.ts';
import { ownerOf } from '../object-ref.ts';

export const otherAutoscaler: Check = (examination) => {
  const rival = rivalAutoscaler(examination);
  if (!rival) return [];
  const pod = examination.snapshot.pods.find(
    (it) =>
      isLive(it) &&
      examination.pools.some(({ group }) => it.autoscalerFlags && autoscalerManages(it.autoscalerFlags, group)),
  );
  const usual = { kind: 'Deployment', namespace: 'kube-system', name: 'cluster-autoscaler' };
  const target = pod ? ownerOf(pod, examination) : usual;
  return [
    {
      code: 'OtherAutoscaler',
      object: objectKey(target),
      consequence: rival.message,
      advice: 'When you are ready for Lowtide to take over',
      fix: `${kubectl('scale', target)} --replicas 0`,
    },
  ];
};

export const scalingPolicy: Check = ({ policies, pools }) =>
  policies
    .filter(({ group }) => pools.some(({ name }) => name === group))
    .map(({ group, name }) => ({
      code: 'ScalingPolicy',
      object: `Pool ${group}`,
      consequence: `The scaling policy ${name} also sets its size. It undoes Lowtide's changes, and when it shrinks the group AWS terminates nodes without draining them.`,
      advice: 'Delete the policy',
      fix: onGroup('delete-policy', group) + sh` --policy-name ${name}`,
    }));
