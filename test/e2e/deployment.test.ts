import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { CloudFormationClient, GetTemplateCommand, UpdateStackCommand } from '@aws-sdk/client-cloudformation';
import { DescribeTableCommand } from '@aws-sdk/client-dynamodb';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { HOUR } from '../../core/model/duration.ts';
import { dynamoStore } from '../../infra/adapters/dynamodb/store.ts';
import { openTable } from '../../infra/adapters/dynamodb/table.ts';
import { execute } from '../support/cli.ts';
import { targetsOf } from '../support/event-pattern.ts';
import { invokeLocal, packaged, service, templateIn } from '../support/template.ts';
import { QUICK_POLLING, startMoto } from './support/moto.ts';
import { tool } from './support/tools.ts';

const INSTANCE = 'i-00000000000000001';
const PARAMETER = '/lowtide/demo/kubeconfig';

const EVERY_PARAM = {
  kubeconfigParameter: PARAMETER,
  kubeconfigKey: 'arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab',
  subnets: 'subnet-0a1b2c3d,subnet-4e5f6a7b',
  securityGroups: 'sg-0a1b2c3d',
  forwarder: 'pod',
  oidcProvider: 'oidc.example.com',
  alarmTopic: 'arn:aws:sns:us-east-1:123456789012:oncall',
  table: 'kept',
};

test.each([
  ['as shipped', {}],
  ['with Pod Identity', { config: { cluster: 'demo' }, params: { forwarder: 'pod' } }],
  [
    'for kops',
    {
      config: { cluster: 'a.k8s.local', pools: [{ name: 'nodes.a.k8s.local' }, { name: 'ci', manage: false }] },
      params: EVERY_PARAM,
    },
  ],
])('cfn-lint finds nothing in the template %s', async (_, options) => {
  const template = join(await packaged(options), 'cloudformation-template-update-stack.json');
  // Its own launcher is broken in conda-forge's build.
  const args = ['-c', 'from cfnlint.runner import main; main()', template];
  expect(await execute(tool('python'), args)).toMatchObject({ stdout: '', status: 0 });
});

/** moto fails a PutEvents that matches a rule with a target, so the functions send their events here. */
async function recordingBus() {
  const events = [];
  const server = createServer(async (request, response) => {
    const { Entries } = await json(request);
    events.push(
      ...Entries.map((it) => ({ source: it.Source, 'detail-type': it.DetailType, detail: JSON.parse(it.Detail) })),
    );
    response.end(JSON.stringify({ FailedEntryCount: 0, Entries: Entries.map(() => ({ EventId: 'sent' })) }));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return { events, url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}

describe('a stack deployed to moto', () => {
  const project = service();
  let moto;
  let bus;
  let table;
  let store;

  async function deploy() {
    const { status, stdout, stderr } = await project.run(['deploy', '--verbose'], {
      env: QUICK_POLLING,
    });
    expect(status, stdout + stderr).toBe(0);
    return /TableName: (\S+)/.exec(stdout + stderr)[1];
  }

  // Without LOWTIDE_TABLE, so that each function finds its table through the deployed stack.
  const invoke = (name, sample, env = {}) => invokeLocal(name, `${sample}.json`, env, { node: tool('node') });
  const inbox = async () => (await store.inbox()).map(({ kind, id }) => `${kind} ${id}`);

  beforeAll(async () => {
    moto = await startMoto();
    process.env.AWS_ENDPOINT_URL = moto.url;
    bus = await recordingBus();
    process.env.AWS_ENDPOINT_URL_EVENTBRIDGE = bus.url;
    table = openTable(await deploy());
    store = dynamoStore(table);
  });

  afterAll(() => {
    moto?.stop();
    bus?.close();
  });

  test('the console answers before any pass has run', async () => {
    expect(Object.keys((await invoke('console', 'console-help')).actions)).toContain('prewarm');
    expect(await invoke('console', 'console-scale')).toMatchObject({
      error: [expect.stringContaining('No pass has run yet')],
      changed: false,
    });
  });

  test.each(['launch-failed', 'spot-interruption'])('%s is dropped while it concerns no known pool', async (sample) => {
    expect(await invoke('reconcile', sample)).toMatchObject({ outcome: 'ignored' });
    expect(await inbox()).toEqual([]);
  });

  describe('while a pass holds the lease', () => {
    let lease;

    beforeAll(async () => {
      lease = await store.acquire('the test', Date.now(), Date.now() + HOUR, { light: false });
      const sizes = { desired: 1, target: 1, min: 0, max: 5, nodes: 1, closed: 0, arriving: 0 };
      const pool = { name: 'agents', ...sizes, instanceTypes: ['m5.xlarge'], reason: { code: 'Steady', message: '' } };
      const summary = { cluster: 'demo', pools: [pool], pods: {}, warnings: [] };
      await lease.save(Object.assign(lease.state, { lastPassAt: Date.now(), joined: [INSTANCE], summary }));
      // A function that finds the lease held never calls the cluster, so moto's address can stand in for it.
      const kubeconfig = {
        contexts: [{ name: 'demo', context: { cluster: 'demo', user: 'demo' } }],
        clusters: [{ name: 'demo', cluster: { server: process.env.AWS_ENDPOINT_URL.replace('http', 'https') } }],
        users: [{ name: 'demo', user: { token: 'testing' } }],
      };
      await new SSMClient().send(
        new PutParameterCommand({ Name: PARAMETER, Type: 'SecureString', Value: JSON.stringify(kubeconfig) }),
      );
    });

    test.each([
      ['schedule', { light: false }],
      ['wake', { light: true }],
      ['launch-failed', { light: true }],
      ['reservation', { light: false }, 'reservation build-41'],
      ['spot-rebalance', { light: false }, `rebalance ${INSTANCE}`],
      ['spot-interruption', { light: false }, `interruption ${INSTANCE}`],
    ])('%s asks it to run again', async (sample, wake, ...stored) => {
      const before = await inbox();
      const answer = await invoke('reconcile', sample, { LOWTIDE_KUBECONFIG_PARAMETER: PARAMETER });
      expect(answer).toMatchObject({ outcome: 'deferred' });
      expect(await lease.release()).toEqual(wake);
      expect((await inbox()).filter((item) => !before.includes(item))).toEqual(stored);
    });

    test('the console writes to the inbox, asks for a pass, and shows what it did', async () => {
      for (const action of ['scale', 'prewarm', 'pause']) {
        expect(await invoke('console', `console-${action}`)).toEqual({ done: expect.any(String) });
      }
      expect(await inbox()).toEqual(
        expect.arrayContaining(['hold agents', 'reservation build-42', 'pause scale-down']),
      );
      const deployed = templateIn(join(project.folder, '.serverless'));
      expect(bus.events.map((event) => targetsOf(deployed, event))).toEqual(Array(3).fill(['reconcile']));
      expect(JSON.stringify(await invoke('console', 'console-status'))).toContain('build-42');
      expect(await invoke('console', 'console-resume')).toEqual({ done: 'Resumed (all).' });
      expect(await inbox()).not.toContain('pause scale-down');
      expect((await invoke('console', 'console-history')).decisions.join('\n')).toContain('build-42');
    });

    test('the reconcile action waits for the next pass', async () => {
      let answer;
      const asked = invoke('console', 'console-reconcile').then((it) => {
        answer = it;
      });
      while (!answer) {
        await lease.save({ ...lease.state, lastPassAt: Date.now() });
        await Promise.race([asked, sleep(1000)]);
      }
      expect(answer.done).toBe('A pass has run.');
    });
  });

  test('removal keeps the table, and the next deploy makes a new one', async () => {
    // moto honours only Retain, which is what the table's policy means once its stack has been created.
    const stacks = new CloudFormationClient({});
    const StackName = 'lowtide-demo';
    const { TemplateBody } = await stacks.send(new GetTemplateCommand({ StackName }));
    expect(TemplateBody).toContain('RetainExceptOnCreate');
    const retained = TemplateBody.replace('RetainExceptOnCreate', 'Retain');
    await stacks.send(new UpdateStackCommand({ StackName, TemplateBody: retained }));
    const { status, stdout, stderr } = await project.run(['remove'], { env: QUICK_POLLING });
    expect(status, stdout + stderr).toBe(0);
    const { Table } = await table.client.send(new DescribeTableCommand({ TableName: table.TableName }));
    expect(Table.TableStatus).toBe('ACTIVE');
    expect(await deploy()).not.toBe(table.TableName);
  });
});
