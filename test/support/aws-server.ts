import { EventEmitter } from 'node:events';
import { createServer, Server } from 'node:http';
import { text } from 'node:stream/consumers';
import dynalite from 'dynalite';
import { AwsError } from '../../infra/adapters/aws/api.ts';
import { noRecords } from '../../infra/adapters/aws/records.ts';
import { SimulatedAccount } from '../../infra/simulator/world/account.ts';
import { parseQuery, queryError, queryReply } from './aws-wire.ts';
import { listen } from './wait.ts';

const realTimers = { now: Date.now, at: (time, run) => void setTimeout(run, time - Date.now()).unref() };

/** The service, operation and input of a request, whichever protocol it is in. */
function decode(request, body) {
  const [, caller, region, service] =
    /Credential=([^/]+)\/[^/]+\/([^/]+)\/([^/]+)/.exec(request.headers.authorization) ?? [];
  const target = request.headers['x-amz-target']?.split('.')[1];
  if (target) return { caller, region, service, operation: target, input: JSON.parse(body) };
  if (service === 'eks') {
    const [, , name, , nodegroupName] = request.url.split('/');
    return {
      caller,
      service,
      operation: nodegroupName ? 'DescribeNodegroup' : 'DescribeCluster',
      input: { name, nodegroupName },
    };
  }
  const { Action, Version, ...input } = parseQuery(new URLSearchParams(body), service === 'ec2');
  return { caller, service, operation: Action, input, query: true };
}

/** Adds what AWS always reports and only Cluster Autoscaler reads. A launch template with no name is named by its id. */
const inFull = ({ LaunchTemplate, Instances, ...group }) => ({
  ...group,
  LaunchTemplate: LaunchTemplate && { LaunchTemplateName: LaunchTemplate.LaunchTemplateId, ...LaunchTemplate },
  Instances: Instances?.map((instance) => ({ HealthStatus: 'Healthy', ...instance })),
});

/**
 * AWS on loopback, behind the real SDK: the strict simulated Auto Scaling, dynalite, and a little of EKS, SSM and
 * EventBridge. `intercept` sees each call first, and may throw, delay, or answer in its place.
 */
export async function startAws({ timers = realTimers, records = noRecords() } = {}) {
  const dynamo = dynalite({ createTableMs: 0 });
  const dynamoPort = await listen(dynamo);
  const aws = Object.assign(new EventEmitter(), {
    account: new SimulatedAccount(records, timers),
    calls: [],
    parameters: {},
    eksCluster: undefined,
    groupsPerPage: 100,
    intercept: () => undefined,
    callsOf: (operation) => aws.calls.filter((call) => call.operation === operation),
  });
  const handlers = {
    ...aws.account.handlers,
    DescribeAutoScalingGroups(input) {
      const all = aws.account.handlers.DescribeAutoScalingGroups(input).AutoScalingGroups;
      const [from, to] = [Number(input.NextToken ?? 0), Number(input.NextToken ?? 0) + aws.groupsPerPage];
      return {
        AutoScalingGroups: all.slice(from, to).map(inFull),
        NextToken: to < all.length ? String(to) : undefined,
      };
    },
    DescribeLaunchTemplateVersions(input) {
      const named = records.LaunchTemplateVersions.find((it) => it.LaunchTemplateId === input.LaunchTemplateName);
      return aws.account.handlers.DescribeLaunchTemplateVersions({
        LaunchTemplateId: named?.LaunchTemplateId,
        ...input,
      });
    },
    TerminateInstanceInAutoScalingGroup({ InstanceId, InstanceIds, ShouldDecrementDesiredCapacity }) {
      const Activities = (InstanceIds ?? [InstanceId]).map((id) => {
        aws.account.handlers.TerminateInstanceInAutoScalingGroup({ InstanceId: id, ShouldDecrementDesiredCapacity });
        return {
          Description: `Terminating EC2 instance: ${id}`,
          StatusCode: 'InProgress',
          StartTime: new Date(timers.now()),
        };
      });
      return InstanceIds ? { Activities } : { Activity: Activities[0] };
    },
    DescribeCluster: () => ({ cluster: aws.eksCluster }),
    GetParameter: ({ Name }) => ({ Parameter: { Name, Value: aws.parameters[Name] } }),
    PutEvents({ Entries }) {
      for (const { Source, DetailType, Detail } of Entries)
        aws.emit('event', { source: Source, 'detail-type': DetailType, detail: JSON.parse(Detail) });
      return { FailedEntryCount: 0, Entries: Entries.map(() => ({ EventId: 'id' })) };
    },
  };

  const server = createServer(async (request, response) => {
    const body = await text(request);
    const call = { ...decode(request, body), at: Date.now() };
    const { service, operation, input, query } = call;
    const reply = (status, content) =>
      response.writeHead(status, { 'content-type': query ? 'text/xml' : 'application/json' }).end(content);
    aws.calls.push(call);
    try {
      const answer = await aws.intercept(call);
      if (service === 'dynamodb' && !answer) {
        const { host, connection, ...headers } = request.headers;
        const forwarded = await fetch(`http://127.0.0.1:${dynamoPort}`, { method: 'POST', headers, body });
        return reply(forwarded.status, await forwarded.text());
      }
      const output = answer ?? handlers[operation](input);
      reply(200, query ? queryReply(operation, output, service === 'ec2') : JSON.stringify(output));
    } catch (error) {
      const code = error instanceof AwsError ? error.code : 'InternalFailure';
      const message = error.message.replace(/^AWS \w+: \w+: /, '');
      reply(
        code === 'InternalFailure' ? 500 : 400,
        query ? queryError(code, message, service === 'ec2') : JSON.stringify({ __type: code, message }),
      );
    }
  });
  aws.url = `http://127.0.0.1:${await listen(server)}`;
  aws.stop = () => {
    for (const each of [server, dynamo]) {
      each.closeAllConnections();
      // dynalite's own `close` also shuts its database, and a write that is under way then crashes the process.
      Server.prototype.close.call(each);
    }
  };
  return aws;
}
