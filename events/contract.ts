/** The EventBridge events that Lowtide sends and takes. The rules in the deployment match on these names. */

export const SOURCE = 'lowtide';
export const WAKE = 'Lowtide Wake';
export const RESERVATION = 'Lowtide Reservation';

export const LAUNCH_FAILED = 'EC2 Instance Launch Unsuccessful';
export const SPOT_INTERRUPTION = 'EC2 Spot Instance Interruption Warning';
export const HEALTH = 'AWS Health Event';
export const STATE_CHANGE = 'EC2 Instance State-change Notification';
export const SPOT_REBALANCE = 'EC2 Instance Rebalance Recommendation';

/** The API server refuses the forwarder. It goes as an event because a forwarder in a pod has no metrics. */
export const DENIED = 'forwarder-denied';

export type Cause =
  | 'pod-unschedulable'
  | 'pod-ready'
  | 'node-joined'
  | 'node-failed'
  | 'hpa-changed'
  | 'spark-submitted'
  | 'config-changed'
  | 'capacity-requested'
  | 'requested'
  | typeof DENIED;

/** A wake-up names no object: the pass reads what is true when it runs. */
export interface WakeDetail {
  readonly version: 1;
  readonly cluster: string;
  readonly causes: readonly Cause[];
}

/** Whether a light read is enough for these causes. One that this release does not know gets a full read. */
export const isLight = (causes: unknown): boolean =>
  Array.isArray(causes) &&
  causes.length > 0 &&
  causes.every((cause) => cause === 'pod-unschedulable' || cause === 'node-joined' || cause === DENIED);
