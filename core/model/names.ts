/** Labels, annotations and tags that Kubernetes, AWS and the other autoscalers define. */

export const HOSTNAME = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';
export const ZONE_ID = 'topology.k8s.aws/zone-id';
export const ZONE_LABELS = [ZONE, 'failure-domain.beta.kubernetes.io/zone', 'topology.ebs.csi.aws.com/zone'];
export const INSTANCE_TYPE = 'node.kubernetes.io/instance-type';
export const NAMESPACE_NAME = 'kubernetes.io/metadata.name';
export const EXCLUDE_FROM_LOAD_BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';
export const NAMESPACE_NODE_SELECTOR = 'scheduler.alpha.kubernetes.io/node-selector';
export const COMPUTE_TYPE = 'eks.amazonaws.com/compute-type';
export const EBS_DRIVER = 'ebs.csi.aws.com';
export const TEMPLATE_HASH = 'pod-template-hash';
export const ROLLOUT_HASH = 'rollouts-pod-template-hash';
export const JENKINS_AGENT = 'jenkins/label';
export const SPARK_ROLE = 'spark-role';
export const SPARK_APP_LABEL = 'sparkoperator.k8s.io/app-name';

const AUTOSCALER = 'cluster-autoscaler.kubernetes.io';
export const SAFE_TO_EVICT = `${AUTOSCALER}/safe-to-evict`;
export const SAFE_LOCAL_VOLUMES = `${AUTOSCALER}/safe-to-evict-local-volumes`;
export const EVICT_DAEMON = `${AUTOSCALER}/enable-ds-eviction`;
export const DAEMON_POD = `${AUTOSCALER}/daemonset-pod`;
export const SCALE_UP_DELAY = `${AUTOSCALER}/pod-scale-up-delay`;
export const SCALE_DOWN_DISABLED = `${AUTOSCALER}/scale-down-disabled`;
export const TO_BE_DELETED_TAINT = 'ToBeDeletedByClusterAutoscaler';
export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';

export const DISCOVERY_TAG = 'k8s.io/cluster-autoscaler/enabled';
export const TEMPLATE_TAG = 'k8s.io/cluster-autoscaler/node-template/';
export const NODEGROUP_TAG = 'eks:nodegroup-name';

/** The cluster that a group's tag key names. A flag may have an unexpanded `$(VARIABLE)` there, which names none. */
export const clusterNamedBy = (key: string): string | undefined =>
  /^(?:kubernetes\.io\/cluster|k8s\.io\/cluster-autoscaler)\/(?!enabled$)([^/$]+)$/.exec(key)?.[1];

/** Annotations that users write for Lowtide. Those that Lowtide writes are in `marks.ts`. */
export const AWAKE_ANNOTATION = 'lowtide/awake';
export const EXECUTORS_ANNOTATION = 'lowtide/executors';
export const STARTUP_PERIOD_ANNOTATION = 'lowtide/startup-period';
