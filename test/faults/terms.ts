/** What the checkers need to read the simulator's objects. They share it with each other, and not with Lowtide. */

export const MINUTE = 60_000;

export const isLive = ({ LifecycleState }) => LifecycleState !== 'Terminating';
export const weightOf = (instance) => Number(instance.WeightedCapacity ?? 1);
export const unitsOf = (instances) => instances.reduce((units, instance) => units + weightOf(instance), 0);
export const heaviestOf = (group) =>
  Math.max(1, ...(group.MixedInstancesPolicy?.LaunchTemplate.Overrides ?? []).map(weightOf));

/** The groups of the config. Every world also has one that Lowtide must leave alone. */
export const managedIn = ({ records }) =>
  records.AutoScalingGroups.filter((it) => it.AutoScalingGroupName !== 'bystander');

/** For a pod or a Node. */
export const isReady = ({ metadata, status }) =>
  !metadata.deletionTimestamp && status.conditions?.some((it) => it.type === 'Ready' && it.status === 'True');
