import { type Fragment, ref, sub } from './cloudformation.ts';
import { stackNameOf } from './names.ts';

const region = '{AWS::Region}';

const widget = (type: string, width: number, height: number, properties: object) => ({
  type,
  width,
  height,
  properties,
});

const graph = (title: string, stat: string, ...metrics: string[][]) =>
  widget('metric', 8, 6, { title, region, stat, period: 60, metrics });

export function dashboard(cluster: string, alarmIds: readonly string[]): Fragment {
  const stack = stackNameOf(cluster);
  const ours = (metric: string) => ['Lowtide', metric, 'service', 'lowtide', 'cluster', cluster];
  const lambda = (metric: string, name: string) => ['AWS/Lambda', metric, 'FunctionName', `${stack}-${name}`];
  const decisions = [
    `SOURCE '/aws/lambda/${stack}-reconcile'`,
    "filter message = 'Decision'",
    'fields @timestamp, decision.type, decision.subject, decision.outcome, decision.reason.message',
    'sort @timestamp desc',
    'limit 100',
  ];
  const alarms = alarmIds.map((id) => `arn:{AWS::Partition}:cloudwatch:${region}:{AWS::AccountId}:alarm:{${id}}`);
  const widgets = [
    widget('alarm', 24, 2, { title: 'Alarms', alarms }),
    graph('Nodes and pending pods', 'Maximum', ours('Nodes'), ours('PendingPods')),
    graph('Longest wait of a pending pod (s)', 'Maximum', ours('LongestPending')),
    graph(
      'Failed launches and outside shrinks',
      'Sum',
      ours('FailedLaunches'),
      ours('BrokenPools'),
      ours('OutsideShrinks'),
    ),
    graph('Successful passes', 'Sum', ours('SuccessfulPasses')),
    graph('Reconcile duration (ms)', 'Average', lambda('Duration', 'reconcile')),
    graph(
      'Function errors and denials',
      'Sum',
      lambda('Errors', 'reconcile'),
      lambda('Errors', 'forwarder'),
      ours('ForwarderDenials'),
      ours('ConfigRefused'),
    ),
    ...Object.entries({ nodes: 'Nodes', costPerHour: 'Dollars an hour', pending: 'Pending pods' }).map(
      ([field, title]) => {
        const query = `SOURCE '/aws/lambda/${stack}-reconcile' | filter message = 'Pool' | stats max(${field}) by bin(5m), pool`;
        return widget('log', 8, 6, { title: `${title} by pool`, region, view: 'timeSeries', query });
      },
    ),
    widget('log', 24, 8, { title: 'Decisions', region, view: 'table', query: decisions.join(' | ') }),
  ];
  // Dashboards are global, and two regions may each have a cluster of this name.
  const name = `${stack}-${region}`;
  const urlAt = (host: string) => sub(`https://${host}/cloudwatch/home?region=${region}#dashboards:name=${name}`);
  const inPartition = (partition: string) => ({ 'Fn::Equals': [ref('AWS::Partition'), partition] });
  const outsideChina = {
    'Fn::If': ['InGovCloud', urlAt('console.amazonaws-us-gov.com'), urlAt('console.aws.amazon.com')],
  };
  return {
    Conditions: { InChina: inPartition('aws-cn'), InGovCloud: inPartition('aws-us-gov') },
    Resources: {
      Dashboard: {
        Type: 'AWS::CloudWatch::Dashboard',
        Properties: { DashboardName: sub(name), DashboardBody: sub(JSON.stringify({ widgets })) },
      },
    },
    Outputs: {
      DashboardUrl: {
        Description: 'The CloudWatch dashboard',
        Value: { 'Fn::If': ['InChina', urlAt('console.amazonaws.cn'), outsideChina] },
      },
    },
  };
}
