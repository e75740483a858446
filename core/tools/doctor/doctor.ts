import { uniqBy } from 'es-toolkit';
import { withTitles } from '../../model/pool-names.ts';
import { budgetNeverAllows, twoBudgets } from './checks/budgets.ts';
import { cronJobPatchesHpa } from './checks/cron-jobs.ts';
import { nodesDisagree } from './checks/declarations.ts';
import { downscalerRunning } from './checks/downscaler.ts';
import { functionTooSmall } from './checks/function-size.ts';
import { azRebalance, unequalSizes } from './checks/groups.ts';
import { hpaMaxUnreachable, hpaMissingRequest, hpaRequestTooSmall, hpaWithoutProbe } from './checks/hpas.ts';
import { quotaBelowCeiling, selectorMatchesNoPool } from './checks/namespaces.ts';
import { capacityRebalancing, karpenter, warmPool } from './checks/neighbours.ts';
import { memoryOvercommit } from './checks/overcommit.ts';
import { endlessJob, groupMinimum, nodeOptedOut, podPinsNode } from './checks/pins.ts';
import { noPools, poolNotFound, unknownShape, unreadable } from './checks/reading.ts';
import { otherAutoscaler, scalingPolicy } from './checks/rivals.ts';
import { cheaperNodes, prepaidUnstated } from './checks/savings.ts';
import { singletonOnShrinkingPool } from './checks/singletons.ts';
import { limitRangeTooLarge, podFitsNoPool, podTooLarge, requestUnanswered } from './checks/sizes.ts';
import { dnsAutoscaler, lastNode, systemPodStranded, webhookBlocksWakeUp } from './checks/system.ts';
import type { Check, Examination } from './examination.ts';
import type { Finding } from './finding.ts';

/** What stops Lowtide from working comes first, then what costs money, then what is only a risk. */
const CHECKS: readonly Check[] = [
  unreadable,
  noPools,
  poolNotFound,
  unknownShape,
  functionTooSmall,
  nodesDisagree,
  otherAutoscaler,
  karpenter,
  scalingPolicy,
  capacityRebalancing,
  azRebalance,
  unequalSizes,
  warmPool,
  prepaidUnstated,
  cheaperNodes,
  groupMinimum,
  nodeOptedOut,
  podPinsNode,
  endlessJob,
  budgetNeverAllows,
  twoBudgets,
  dnsAutoscaler,
  systemPodStranded,
  lastNode,
  webhookBlocksWakeUp,
  podTooLarge,
  podFitsNoPool,
  requestUnanswered,
  limitRangeTooLarge,
  quotaBelowCeiling,
  selectorMatchesNoPool,
  hpaMissingRequest,
  hpaRequestTooSmall,
  hpaMaxUnreachable,
  hpaWithoutProbe,
  cronJobPatchesHpa,
  downscalerRunning,
  memoryOvercommit,
  singletonOnShrinkingPool,
];

/** Replicas share their faults, so findings with one object and one fix count once. */
export function diagnose(examination: Examination): Finding[] {
  const findings = CHECKS.flatMap((check) => check(examination));
  const titled = withTitles(examination.pools);
  return uniqBy(findings, ({ code, object, fix }) => [code, object, fix].join('\n')).map((it) => ({
    ...it,
    consequence: titled(it.consequence),
  }));
}
