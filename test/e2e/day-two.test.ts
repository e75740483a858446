import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, execute, scratch } from '../support/cli.ts';
import { until } from '../support/wait.ts';
import { freePorts } from './support/control-plane.ts';
import { agent, startStack } from './support/fixture.ts';
import { helm, installChart } from './support/helm.ts';

const GRANTS = { cluster: 'demo', configMap: 'kube-system/lowtide', params: { forwarder: 'off' } };
const withFloor = (min, more = {}) => ({ ...GRANTS, pools: [{ name: 'agents', min }], ...more });

test('a value that Helm changes takes effect, and a bad or ungranted one is refused, also after a cold start', async () => {
  const stack = await startStack({ config: { ...GRANTS, idleAfter: '1s' }, rbac: null });
  const { plane } = stack;
  await installChart(plane, withFloor(1));
  await stack.addSystemNode();
  await stack.addPool({ name: 'agents' });
  await stack.passUntil('the floor holds', () => stack.desired('agents') === 1);
  const status = async () =>
    JSON.parse((await stack.kube.get('ConfigMap', 'kube-system/lowtide-status')).data['status.json']);

  for (const [values, fault] of [
    [withFloor(0, { idleAfter: 'soon' }), /lowtide:\d+: idleAfter/],
    [{ ...GRANTS, pools: [{ name: 'system' }] }, /may not touch system/],
  ]) {
    await installChart(plane, values);
    stack.reconcile.kill();
    await stack.pass();
    const { details } = await status();
    expect([details.configFault, details.pools[0].min]).toEqual([expect.stringMatching(fault), 1]);
  }
  expect(
    await plane.kubectl([
      'get',
      'events',
      '-n',
      'kube-system',
      '--field-selector',
      'reason=ConfigRefused',
      '-o',
      'jsonpath={..count}',
    ]),
  ).toBe('2');

  const mistyped = await helm(plane, ['upgrade', 'lowtide', 'chart', '--set', 'idleAftr=1m']);
  expect([mistyped.status, mistyped.stderr]).toEqual([1, expect.stringContaining('idleAftr')]);
});

test('Prometheus scrapes the metrics, promtool passes them and the rules, and every panel has data', async () => {
  const stack = await startStack();
  await stack.addSystemNode();
  await stack.addPool({ name: 'agents' });
  await stack.createPending('build', 1, agent());
  await stack.pass();
  const { stdout: input } = await stack.lowtide(['metrics', '--table', 'lowtide']);
  expect(input).toContain('lowtide_launches_total{cluster="demo",pool="agents"} 1');
  expect(await execute('promtool', ['check', 'metrics'], { input })).toMatchObject({ status: 0, stderr: '' });
  expect(await execute('promtool', ['check', 'rules', 'infra/deploy/prometheus-rules.yaml'])).toMatchObject({
    status: 0,
  });

  const [target, address] = (await freePorts(2)).map((port) => `127.0.0.1:${port}`);
  const folder = scratch({
    'prometheus.yml': {
      global: { scrape_interval: '1s' },
      scrape_configs: [{ job_name: 'lowtide', static_configs: [{ targets: [target] }] }],
    },
  });
  const env = { ...process.env, AWS_ENDPOINT_URL: stack.aws.url };
  const children = [
    spawn(process.execPath, [BIN, 'metrics', '--table', 'lowtide', '--listen', target], { env, stdio: 'ignore' }),
    spawn(
      'prometheus',
      [
        `--config.file=${join(folder, 'prometheus.yml')}`,
        `--storage.tsdb.path=${join(folder, 'data')}`,
        `--web.listen-address=${address}`,
      ],
      { stdio: 'ignore' },
    ),
  ];
  onTestFinished(() => children.map((child) => child.kill('SIGKILL')) && undefined);
  const { panels } = JSON.parse(readFileSync('infra/deploy/grafana-dashboard.json', 'utf8'));
  for (const { title, targets } of panels) {
    const query = new URLSearchParams({ query: targets[0].expr.replace('$cluster', 'demo') });
    const rows = () =>
      fetch(`http://${address}/api/v1/query?${query}`)
        .then((it) => it.json())
        .then(
          ({ data }) => data.result.length,
          () => 0,
        );
    await until(`${title} has data`, rows);
  }
});
