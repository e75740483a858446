import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { podOf } from '../../infra/simulator/world/objects.ts';
import { lowtide, scratch } from '../support/cli.ts';
import { packagedTemplate } from '../support/template.ts';
import { until } from '../support/wait.ts';
import { agent, startStack } from './support/fixture.ts';
import { Lambda } from './support/lambda.ts';
import { sample } from './support/stack.ts';

test('seven agents take a pool from 0 to 3 and back, and the table says why', async () => {
  const stack = await startStack({ config: { idleAfter: '2s' } });
  await stack.addSystemNode();
  await stack.addPool({ name: 'agents' });
  stack.kubelets.bootTime = 4000;
  await stack.createPending('agent', 7, agent());

  await stack.passUntil('all agents run', async () =>
    (await stack.kube.podsOf('agent')).every(({ spec }) => spec.nodeName),
  );
  expect(stack.resizes()).toEqual(['agents=3']);

  for (const { metadata } of await stack.running('agent', 7)) await stack.kube.delete('Pod', metadata.name);
  await stack.passUntil('the pool is empty', () => stack.desired('agents') === 0);
  const terminated = stack.aws.callsOf('TerminateInstanceInAutoScalingGroup').map(({ input }) => input.InstanceId);
  expect(new Set(terminated).size).toBe(3);
  expect(terminated).toHaveLength(3);
  expect(stack.resizes()).toEqual(['agents=3']);
  expect(stack.desired('system')).toBe(1);

  const decisions = await stack.decisions();
  expect(decisions[0]).toMatchObject({
    type: 'resize',
    subject: 'agents 0 → 3',
    outcome: 'done',
    reason: { code: 'DemandGrew' },
  });
  expect(decisions.filter(({ type, outcome }) => type === 'terminate' && outcome === 'done')).toHaveLength(3);
  await stack.pass();
  expect(await stack.decisions()).toHaveLength(decisions.length);
  expect(stack.reconcile.logs).toContain('"SuccessfulPasses":1');
  expect(stack.reconcile.logs).not.toContain('k8s-aws-v1');
});

test('twenty invocations at once make one scale-up', async () => {
  const stack = await startStack();
  await stack.addPool({ name: 'agents' });
  stack.kubelets.bootTime = 600_000;
  await stack.createPending('agent', 7, agent());
  await Promise.all(Array.from({ length: 20 }, () => stack.reconcile.warm()));

  const results = await Promise.all(Array.from({ length: 20 }, () => stack.pass()));
  expect(stack.resizes()).toEqual(['agents=3']);
  expect(results.map(({ outcome }) => outcome)).toContain('deferred');
  expect(await stack.decisions()).toHaveLength(1);
});

test('plan gives one answer from the live cluster, its kubectl dump and its snapshot', async () => {
  const stack = await startStack();
  await stack.addSystemNode();
  await stack.addPool({ name: 'web', desired: 2 });
  await stack.addPool({ name: 'agents' });
  await stack.kube.createDeployment('web', 2, agent('web', '500m'));
  await stack.running('web', 2);
  const containers = [
    { name: 'main', image: 'app', args: ['--key=hunter2'], env: [{ name: 'PASSWORD', value: 'hunter2' }] },
  ];
  await stack.plane.kubectl(
    ['apply', '-f', '-'],
    JSON.stringify(podOf('secretive', { containers, nodeSelector: { pool: 'system' } })),
  );
  await stack.createPending('agent', 7, agent());
  await stack.createPending('huge', 1, agent('agents', '64'));

  const folder = scratch({ 'aws.json': stack.account.records });
  writeFileSync(
    join(folder, 'dump.yaml'),
    await stack.plane.kubectl([
      'get',
      'nodes,pods,namespaces,daemonsets,deployments,replicasets,pdb',
      '-A',
      '-o',
      'yaml',
    ]),
  );
  const snapshot = await stack.lowtide(['snapshot'], 'console');
  writeFileSync(join(folder, 'snapshot.json'), snapshot.stdout);
  expect(snapshot.stdout).toContain('secretive');
  expect(snapshot.stdout).not.toContain('hunter2');

  const now = new Date().toISOString();
  const plan = async (...files) =>
    JSON.parse(
      (await stack.lowtide(['plan', ...files.map((it) => join(folder, it)), '--now', now, '--json'], 'console')).stdout,
    );
  const live = await plan();
  expect(live.pools).toMatchObject([
    { name: 'agents', target: 3 },
    { name: 'web', target: 2 },
  ]);
  expect(live.nodes.filter(({ removable }) => removable)).toHaveLength(1);
  expect(await plan('dump.yaml', 'aws.json')).toEqual(live);
  expect(await plan('snapshot.json')).toEqual(live);
  expect(stack.resizes()).toEqual([]);
});

test('a kops stack connects with the ServiceAccount token that the command puts in a kubeconfig', async () => {
  const stack = await startStack();
  stack.template = await packagedTemplate({
    config: { cluster: 'demo' },
    params: { kubeconfigParameter: '/lowtide/demo/kubeconfig' },
  });
  await stack.plane.kubectl(['apply', '-f', 'infra/deploy/service-account.yaml']);
  await until('the token is issued', async () =>
    (await stack.plane.kubectl(['get', 'secret', '-n', 'kube-system', 'lowtide-token', '-o', 'yaml'])).includes(
      ' token: ',
    ),
  );
  const made = await lowtide(['kubeconfig', '--kubeconfig', stack.plane.kubeconfigOf('admin')]);
  stack.aws.parameters['/lowtide/demo/kubeconfig'] = made.stdout;
  stack.reconcile = new Lambda('reconcile', { ...stack.env, LOWTIDE_KUBECONFIG_PARAMETER: '/lowtide/demo/kubeconfig' });

  await stack.addPool({ name: 'agents' });
  await stack.createPending('agent', 1, agent());
  await stack.reconcile.invoke(sample('schedule'));
  expect(stack.resizes()).toEqual(['agents=1']);
  expect(stack.aws.callsOf('DescribeCluster')).toEqual([]);
  expect(stack.reconcile.logs).not.toContain(JSON.parse(made.stdout).users[0].user.token);
});

test('run acts from a terminal, but not in a dry run, and not on a table of another cluster', async () => {
  const stack = await startStack();
  await stack.addPool({ name: 'agents' });
  await stack.createPending('agent', 4, agent());
  const run = (...flags) => stack.lowtide(['run', '--table', 'terminal', '--create-table', '--once', ...flags]);

  expect((await run('--dry-run')).stdout).toContain('resize agents 0 → 2 [observed]');
  expect(stack.resizes()).toEqual([]);
  expect(await run()).toMatchObject({ status: 0, stdout: expect.stringContaining('resize agents 0 → 2 [done]') });

  const cwd = scratch({ 'lowtide.yaml': { cluster: 'demo', pools: [{ name: 'agents', min: 9 }] } });
  const env = { KUBECONFIG: stack.plane.kubeconfigOf('console'), AWS_ENDPOINT_URL: stack.aws.url };
  const plan = (...flags) => lowtide(['plan', '--json', '--table', 'terminal', ...flags], { cwd, env });
  const [deployed, local] = [await plan(), await plan('--config', 'lowtide.yaml')];
  expect([deployed, local].map(({ stdout }) => JSON.parse(stdout).pools[0].min)).toEqual([0, 9]);
  expect(deployed.stderr).toContain('Using the deployed config');
  expect(local.stderr).toContain('Using lowtide.yaml, and not the deployed config');

  const lease = await stack.store.acquire('test', Date.now(), Date.now() + 5000, { light: false });
  await lease.save({ ...lease.state, clusterUid: 'another-cluster' });
  await lease.abandon();
  const refused = await stack.lowtide(['run', '--table', 'lowtide', '--once']);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('another-cluster') });
  expect(stack.resizes()).toEqual(['agents=2']);
});
