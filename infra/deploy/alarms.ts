import { SECOND } from '../../core/model/duration.ts';
import { attribute, type Fragment } from './cloudformation.ts';
import { stackNameOf } from './names.ts';
import type { Params } from './params.ts';

export function alarms(cluster: string, { alarmTopic, pendingAlarm }: Params, followsConfigMap = false): Fragment {
  const ours = (MetricName: string) => ({
    Namespace: 'Lowtide',
    MetricName,
    Dimensions: [
      { Name: 'service', Value: 'lowtide' },
      { Name: 'cluster', Value: cluster },
    ],
  });
  /** Unless the properties say otherwise, it fires on any count in five minutes. */
  const alarm = (name: string, AlarmDescription: string, properties: object) => ({
    Type: 'AWS::CloudWatch::Alarm',
    Properties: {
      AlarmName: `${stackNameOf(cluster)}-${name}`,
      AlarmDescription,
      Statistic: 'Sum',
      Period: 300,
      EvaluationPeriods: 1,
      ComparisonOperator: 'GreaterThanThreshold',
      Threshold: 0,
      TreatMissingData: 'notBreaching',
      ...(alarmTopic && { AlarmActions: [alarmTopic], OKActions: [alarmTopic] }),
      ...properties,
    },
  });
  return {
    Resources: {
      NoSuccessfulPassAlarm: alarm(
        'no-successful-pass',
        "No pass has succeeded for five minutes. Read `lowtide status` and the reconcile function's log.",
        {
          ...ours('SuccessfulPasses'),
          Period: 60,
          EvaluationPeriods: 5,
          ComparisonOperator: 'LessThanThreshold',
          Threshold: 1,
          // A function that does not run reports nothing.
          TreatMissingData: 'breaching',
        },
      ),
      PodsPendingAlarm: alarm('pods-pending', 'A pod has been pending too long. `lowtide plan` says which and why.', {
        ...ours('LongestPending'),
        Statistic: 'Maximum',
        Threshold: pendingAlarm / SECOND,
      }),
      FailedLaunchesAlarm: alarm(
        'failed-launches',
        'A pool cannot launch, and not for want of EC2 capacity. `lowtide status` says what to check.',
        ours('BrokenPools'),
      ),
      OutsideShrinkAlarm: alarm(
        'shrunk-from-outside',
        "Something else lowered a group's desired capacity, often Terraform. AWS then picks which nodes go.",
        ours('OutsideShrinks'),
      ),
      ForwarderDeniedAlarm: alarm(
        'forwarder-denied',
        'The API server refuses the forwarder, so pods wait for the schedule. Apply its RBAC, and read its log.',
        // Two periods, so that the moment between a deploy and its RBAC wakes nobody.
        { ...ours('ForwarderDenials'), EvaluationPeriods: 2 },
      ),
      ...(followsConfigMap && {
        ConfigRefusedAlarm: alarm(
          'config-refused',
          'The ConfigMap is refused, and the last good config stays. `lowtide status` names the line and the cause.',
          ours('ConfigRefused'),
        ),
      }),
      DeadLettersAlarm: alarm('dead-letters', 'Events have failed. Read the dead-letter queue, then purge it.', {
        Namespace: 'AWS/SQS',
        MetricName: 'ApproximateNumberOfMessagesVisible',
        Dimensions: [{ Name: 'QueueName', Value: attribute('DeadLetters', 'QueueName') }],
        Statistic: 'Maximum',
      }),
    },
  };
}
