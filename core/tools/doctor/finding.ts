/** Codes are stable, and docs/doctor.md explains each. */
export const FINDING_CODES = [
  // Access
  'EndpointUnreachable',
  'CredentialsRefused',
  'RbacMissing',
  'AwsReadDenied',
  'Unreadable',
  // Groups
  'NoPools',
  'PoolNotFound',
  'UnknownShape',
  'FunctionTooSmall',
  'NodesDisagree',
  'OtherAutoscaler',
  'ScalingPolicy',
  'KarpenterPresent',
  'CapacityRebalancing',
  'SlowBoot',
  'PrepaidUnstated',
  'CheaperNodes',
  'AzRebalance',
  'UnequalSizes',
  // What keeps a pool from zero
  'GroupMinimum',
  'NodeOptedOut',
  'PodPinsNode',
  'EndlessJob',
  'BudgetNeverAllows',
  'TwoBudgets',
  'DnsAutoscaler',
  'SystemPodStranded',
  'LastNode',
  'WebhookBlocksWakeUp',
  // What cannot fit
  'PodTooLarge',
  'PodFitsNoPool',
  'RequestUnanswered',
  'LimitRangeTooLarge',
  'QuotaBelowCeiling',
  'SelectorMatchesNoPool',
  // HPAs
  'HpaMissingRequest',
  'HpaRequestTooSmall',
  'HpaMaxUnreachable',
  'HpaWithoutProbe',
  'CronJobPatchesHpa',
  // Risks
  'DownscalerRunning',
  'MemoryOvercommit',
  'SingletonOnShrinkingPool',
] as const;

export interface Finding {
  readonly code: (typeof FINDING_CODES)[number];
  /** Its kind and name. */
  readonly object: string;
  readonly consequence: string;
  /** What `fix` does, and where it goes if it is not a command. */
  readonly advice: string;
  /** Commands or YAML to paste. */
  readonly fix: string;
}
