import { median } from 'es-toolkit';
import type { Pool } from '../../../groups/pool.ts';
import { DEFAULT_JOIN_TIMEOUT } from '../../../groups/settings.ts';
import { formatDuration, SECOND } from '../../../model/duration.ts';
import { NODEGROUP_TAG } from '../../../model/names.ts';
import { karpenterWarning } from '../../../observe/karpenter.ts';
import { sh } from '../../../support/quoting.ts';
import { plural } from '../../../support/text.ts';
import type { Check, Extras } from '../examination.ts';
import { shrinks } from '../examination.ts';
import { onGroup } from '../fixes.ts';

/** What AWS and Karpenter do with the same pools, or could. */

export const karpenter: Check = (examination) =>
  karpenterWarning(examination).map(({ message }) => ({
    code: 'KarpenterPresent',
    object: 'Karpenter',
    consequence: message,
    advice: 'To see which pods its pools take, look at their taints and requirements',
    fix: 'kubectl get nodepools.karpenter.sh --output yaml',
  }));

export const capacityRebalancing: Check = ({ pools, residents }) =>
  pools.flatMap(({ name, group }) => {
    if (!group.capacityRebalance) return [];
    const jobs = residents.filter(({ pool, endsByItself }) => pool.name === name && endsByItself);
    const what =
      NODEGROUP_TAG in group.tags
        ? 'EKS then drains the old node, jobs included'
        : 'it then terminates the old node, jobs included';
    return {
      code: 'CapacityRebalancing',
      object: `Pool ${name}`,
      consequence: `When a Spot instance is at risk, AWS launches another, and ${what}. Lowtide cannot prevent that. The pool runs ${plural(jobs.length, 'job')} now.`,
      advice: 'Run jobs that must not be lost in an on-demand pool, or turn it off, which an update by EKS may undo',
      fix: `${onGroup('update-auto-scaling-group', name)} --no-capacity-rebalance`,
    };
  });

/** A stopped instance takes about half a minute to become a Node. */
const SLOW_BOOT = 90 * SECOND;

/** From the start of each instance's launch until its Node was ready, where both are known. */
function bootTimes({ members }: Pool, launchedAt: Extras['launchedAt']): number[] {
  return members.flatMap(({ instance, node }) => {
    const took = node?.ready ? node.readySince - (launchedAt?.get(instance.id) ?? Infinity) : 0;
    // A later change of readiness is no boot.
    return took > 0 && took < DEFAULT_JOIN_TIMEOUT ? took : [];
  });
}

export const warmPool: Check = ({ pools, launchedAt, snapshot }) =>
  pools.flatMap((pool) => {
    const { name, group } = pool;
    const spot =
      group.spot ||
      snapshot.catalog.nodegroups[name]?.spot ||
      group.options.some((it) => snapshot.catalog.templates[it.template]?.spot);
    const possible = !spot && group.options.every(({ weight, requirements }) => !weight && !requirements);
    const times = bootTimes(pool, launchedAt);
    if (!possible || group.warmPoolSize !== undefined || !shrinks(pool) || !times.length || median(times) < SLOW_BOOT)
      return [];
    const { 'eks:cluster-name': cluster, [NODEGROUP_TAG]: nodegroup } = group.tags;
    return {
      code: 'SlowBoot',
      object: `Pool ${name}`,
      consequence: `Its nodes take ${formatDuration(median(times))} from launch to ready, and its pods wait for that. A warm pool of stopped instances, which cost only their disks, would shorten it.`,
      advice:
        cluster && nodegroup
          ? 'Add one through EKS'
          : 'Add one, once the user data starts the kubelet only when the instance is in service',
      fix:
        cluster && nodegroup
          ? sh`aws eks update-nodegroup-config --cluster-name ${cluster} --nodegroup-name ${nodegroup} --warm-pool-config enabled=true,minSize=2,maxGroupPreparedCapacity=2`
          : `${onGroup('put-warm-pool', name)} --pool-state Stopped --min-size 2 --max-group-prepared-capacity 2`,
    };
  });
