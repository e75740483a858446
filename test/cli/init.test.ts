import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parseConfig } from '../../core/config/config.ts';
import { Scene } from '../support/builders.ts';
import { lowtide, scratch } from '../support/cli.ts';

const command = [
  './cluster-autoscaler',
  '--nodes=2:10:agents',
  '--expander=priority',
  '--scale-down-unneeded-time',
  '3m',
  '--cores-total=0:100',
];
const FILES = new Scene()
  .pool('agents')
  .deployment('cluster-autoscaler', {
    namespace: 'kube-system',
    containers: [{ image: 'cluster-autoscaler:v1', command }],
  })
  .add('ConfigMap', {
    metadata: { name: 'cluster-autoscaler-priority-expander', namespace: 'kube-system' },
    data: { priorities: '20:\n  - agents\n' },
  })
  .files();
const INIT = ['init', 'cluster.json', 'aws.json'];

it('imports a Deployment, and says what it left out', async () => {
  const cwd = scratch(FILES);
  const { stdout, status } = await lowtide(INIT, { cwd });
  expect(status).toBe(0);
  expect(stdout).toContain('Not carried over: --cores-total=0:100');
  expect(parseConfig(readFileSync(join(cwd, 'lowtide.yaml'), 'utf8'), 'written')).toMatchObject({
    cluster: 'demo',
    observeOnly: true,
    idleAfter: 180_000,
    pools: [{ name: 'agents', min: 2, max: 10, priority: 20 }],
  });
});

it('replaces a file only with --force', async () => {
  const cwd = scratch({ ...FILES, 'lowtide.yaml': 'mine' });
  const written = () => readFileSync(join(cwd, 'lowtide.yaml'), 'utf8');
  expect(await lowtide(INIT, { cwd })).toMatchObject({ status: 2, stderr: expect.stringContaining('--force') });
  expect((await lowtide([...INIT, '-o', '-'], { cwd })).stdout).toContain('cluster: demo');
  expect(written()).toBe('mine');
  await lowtide([...INIT, '--force'], { cwd });
  expect(written()).toContain('cluster: demo');
});

it('asks for the name when nothing gives it', async () => {
  const cwd = scratch(FILES);
  expect(await lowtide(['init', 'cluster.json'], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--cluster NAME'),
  });
  expect((await lowtide(['init', 'cluster.json', '--cluster', 'prod', '-o', '-'], { cwd })).stdout).toContain(
    'cluster: prod',
  );
});

it('does not put a CronJob to sleep that kube-downscaler keeps up', async () => {
  const object = (kind, name, uptime) => ({
    kind,
    metadata: { name, namespace: 'staging', annotations: { 'downscaler/uptime': uptime } },
  });
  const items = [object('Deployment', 'api', 'Mon-Fri 09:00-17:00 UTC'), object('CronJob', 'backup', 'always')];
  const { stdout } = await lowtide([...INIT, 'more.json'], { cwd: scratch({ ...FILES, 'more.json': items }) });
  expect(stdout).toContain('Not carried over: The times in staging: its workloads differ');
});
