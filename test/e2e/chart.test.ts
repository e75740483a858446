import { readFileSync } from 'node:fs';
import { delimiter, dirname, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';

import { execute } from '../support/cli.ts';
import { startControlPlane } from './support/control-plane.ts';
import { agent, startStack } from './support/fixture.ts';
import { HELM_ENV, helm, installChart } from './support/helm.ts';
import { tool } from './support/tools.ts';

const TOKEN = { kubeconfigParameter: '/lowtide/demo/kubeconfig' };
const ALWAYS = ['create events', 'create pods/eviction', 'patch nodes'];
const FEATURES = [
  [{ allowEmptyCluster: true }, 'delete pods'],
  [{ relaxDnsAutoscaler: true }, 'patch configmaps'],
  [{ quotas: [{ name: 'ci/cpu', pool: 'agents' }] }, 'patch resourcequotas'],
  [{ schedules: [{ name: 'a', days: 'mon', hpas: { 'a/b': { minReplicas: 2 } } }] }, 'patch horizontalpodautoscalers'],
  [
    { schedules: [{ name: 'a', days: 'mon', sleep: { namespaces: 'staging' } }] },
    ['patch cronjobs', 'patch deployments', 'patch rollouts', 'patch scaledobjects', 'patch statefulsets'],
  ],
  [{ provisioningRequests: true }, 'patch provisioningrequests/status'],
  [{ capacityBuffers: true }, 'patch capacitybuffers/status'],
  [{ configMap: 'kube-system/lowtide' }, ['patch configmaps', 'patch events']],
  [{ startBeforeEvict: true }, ['delete pods', 'patch pods']],
  [{ pools: [{ name: 'a' }, { name: 'b', startBeforeEvict: true }] }, ['delete pods', 'patch pods']],
];
const EVERY_FEATURE = {
  ...Object.assign({ cluster: 'demo', params: TOKEN }, ...FEATURES.map(([config]) => config)),
  schedules: FEATURES.flatMap(([{ schedules = [] }]) => schedules),
};

const GROUP = (name) => ['--as', 'someone', '--as-group', name];
const ACCOUNT = (name) => ['--as', `system:serviceaccount:kube-system:${name}`];

async function startPlane(rbac = null) {
  const plane = await startControlPlane({ controllers: false, scheduler: false, rbac });
  onTestFinished(plane.stop);
  return plane;
}

/** All that the API server says the identity may do in kube-system besides reading and asking about itself. */
async function writesOf(plane, identity) {
  const review = {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SelfSubjectRulesReview',
    spec: { namespace: 'kube-system' },
  };
  const answer = await plane.kubectl(
    [...identity, 'create', '--validate=false', '-o', 'json', '-f', '-'],
    JSON.stringify(review),
  );
  const rights = JSON.parse(answer).status.resourceRules.flatMap(({ verbs, resources }) =>
    verbs.flatMap((verb) => resources.map((resource) => `${verb} ${resource}`)),
  );
  expect(rights).toContain('list pods');
  return [...new Set(rights.filter((it) => !/^(get|list|watch) |^create selfsubject/.test(it)))].sort();
}

test('the plain manifests are those of the chart', async () => {
  const env = { ...HELM_ENV, PATH: `${process.env.PATH}${delimiter}${dirname(tool('helm'))}` };
  const run = execute(resolve('node_modules/.bin/tsx'), ['scripts/manifests.ts', '--check'], { env });
  expect(await run).toMatchObject({ status: 0, stderr: '' });
});

test("the chart has the package's version, and no default that would reach the ConfigMap", () => {
  expect(parse(readFileSync('chart/Chart.yaml', 'utf8')).version).toBe(
    JSON.parse(readFileSync('package.json')).version,
  );
  expect(Object.keys(parse(readFileSync('chart/values.yaml', 'utf8')))).toEqual(['forwarder']);
});

test('each feature adds its own rights, observing has none, and uninstalling leaves nothing', async () => {
  const plane = await startPlane();
  for (const [config, right] of [[{}, []], ...FEATURES]) {
    await installChart(plane, { cluster: 'demo', params: TOKEN, ...config });
    for (const identity of [GROUP('lowtide'), ACCOUNT('lowtide')]) {
      expect(await writesOf(plane, identity)).toEqual(ALWAYS.concat(right).sort());
    }
  }
  for (const group of ['lowtide-readers', 'lowtide-watchers']) expect(await writesOf(plane, GROUP(group))).toEqual([]);

  await installChart(plane, { ...EVERY_FEATURE, observeOnly: true });
  for (const identity of [GROUP('lowtide'), ACCOUNT('lowtide')]) expect(await writesOf(plane, identity)).toEqual([]);
  for (const identity of [GROUP('lowtide-readers'), ACCOUNT('lowtide')]) {
    expect(await plane.kubectl([...identity, 'auth', 'can-i', 'list', 'services', '-A'])).toBe('yes\n');
  }

  expect(await helm(plane, ['uninstall', 'lowtide'])).toMatchObject({ status: 0 });
  const kinds = 'clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,secrets';
  expect(await plane.kubectl(['get', kinds, '-A', '-o', 'name'])).not.toContain('lowtide');
});

test('the plain manifests for observing can write nothing, until rbac.yaml joins them', async () => {
  const plane = await startPlane('rbac-observe.yaml');
  await plane.kubectl(['apply', '-f', 'infra/deploy/service-account.yaml']);
  for (const identity of [GROUP('lowtide'), ACCOUNT('lowtide')]) expect(await writesOf(plane, identity)).toEqual([]);

  await plane.kubectl(['apply', '-f', 'infra/deploy/rbac.yaml']);
  expect(await writesOf(plane, ACCOUNT('lowtide'))).toEqual(expect.arrayContaining(ALWAYS));
});

test('the forwarder pod comes only when asked for, and needs its image', async () => {
  const plane = await startPlane();
  await installChart(plane, 'cluster: demo\npools:\nparams:\n  forwarder: off\n');
  expect(await plane.kube.list('Deployment')).toEqual([]);

  const config = { cluster: 'demo', params: { forwarder: 'pod', region: 'eu-west-1' } };
  await expect(installChart(plane, config)).rejects.toThrow('needs --set forwarder.image');
  await expect(installChart(plane, { ...config, observeOnly: 'false' })).rejects.toThrow('observeOnly');
  await installChart(plane, config, '--set', 'forwarder.image=lowtide:1,forwarder.roleArn=arn:aws:iam::1:role/a');
  const [{ spec }] = await plane.kube.list('Deployment');
  expect(spec.template.spec.containers).toMatchObject([
    { image: 'lowtide:1', env: [{ value: 'demo' }, { value: 'eu-west-1' }, { value: 'true' }] },
  ]);
  expect(await plane.kubectl(['get', 'sa', '-n', 'kube-system', 'lowtide-forwarder', '-o', 'yaml'])).toContain(
    'eks.amazonaws.com/role-arn: arn:aws:iam::1:role/a',
  );
  expect(await writesOf(plane, ACCOUNT('lowtide-forwarder'))).toEqual([]);
});

test('an observing stack decides in full under the observing chart and roles', async () => {
  const config = { cluster: 'demo', observeOnly: true, idleAfter: '0s' };
  const stack = await startStack({ config, rbac: null });
  await installChart(stack.plane, config);
  await stack.addSystemNode();
  await stack.addPool({ name: 'idle', desired: 1 });
  await stack.addPool({ name: 'agents' });
  await stack.createPending('agent', 1, agent());
  await stack.pass();
  const decisions = await stack.decisions();
  expect(decisions.map(({ type }) => type)).toEqual(expect.arrayContaining(['resize', 'close']));
  expect(decisions.filter(({ outcome }) => outcome !== 'observed')).toEqual([]);
  expect((await stack.store.readState()).summary.warnings).toEqual([]);
  expect([stack.resizes(), await stack.closedNodes(), stack.denied]).toEqual([[], [], []]);
});

test('with no feature on, the chart lets a pool grow and shrink', async () => {
  const config = { cluster: 'demo', idleAfter: '1s' };
  const stack = await startStack({ config, rbac: null });
  await installChart(stack.plane, config);
  await stack.addSystemNode();
  await stack.addPool({ name: 'agents' });
  await stack.createPending('agent', 1, agent());
  await stack.pass();
  await stack.running('agent', 1);
  await stack.kube.delete('Pod', 'agent-1');
  await stack.passUntil('the node has gone', () => stack.desired('agents') === 0);
  expect((await stack.decisions()).filter(({ outcome }) => outcome === 'failed')).toEqual([]);
});
