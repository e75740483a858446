import { mapLimit } from '../../core/support/collections.ts';
import { STOCK_OUT } from '../../infra/simulated/account.ts';
import { Lambda } from '../e2e/support/lambda.ts';
import { Stack } from '../e2e/support/stack.ts';
import { randomOf } from '../support/random.ts';
import { sleep, until } from '../support/wait.ts';
import { thousand as thousandScene } from './decide.ts';
import { heavy } from './heavy-pod.ts';
import { median, result, timed } from './results.ts';

/** The scenarios on the real control plane. Each takes a driver, so that Cluster Autoscaler can run them too. */

const PATIENCE = { limit: 45 * 60_000, every: 250 };

async function withStack(options, run) {
  const stack = await Stack.start(options);
  stack.kubelets.bootTime = 60_000;
  const running = [];
  try {
    return await run(stack, async (driver, settings) => running[running.push(await driver(stack, settings)) - 1]);
  } finally {
    for (const autoscaler of running) autoscaler.stop();
    await stack.stop();
  }
}

const requests = (stack) => stack.aws.callsOf('SetDesiredCapacity');
const totalDesired = ({ account }) =>
  account.records.AutoScalingGroups.reduce((total, group) => total + group.DesiredCapacity, 0);
const onPool = (pool, cpu) => ({ requests: { cpu }, nodeSelector: { pool } });
const addSystemNode = (stack) => stack.addSystemNode({ taints: [{ key: 'system', effect: 'NoSchedule' }] });

async function secondsUntilRunning(stack, start) {
  const settled = async () =>
    (await stack.kube.list('Pod', { namespace: 'default' })).every(({ status }) => status.phase === 'Running');
  await until('all pods run', settled, PATIENCE);
  return (Date.now() - start) / 1000;
}

export const reaction = (driver) =>
  withStack({}, async (stack, start) => {
    await addSystemNode(stack);
    await stack.addPool({ name: 'agents', max: 20 });
    stack.kubelets.bootTime = 3_600_000;
    await start(driver);
    const random = randomOf(1);
    const delays = [];
    for (let i = 0; i < 15; i++) {
      await sleep(random.int(2000, 7000));
      const createdAt = Date.now();
      await stack.kube.createPods(`pod${i}`, 1, onPool('agents', '3'));
      delays.push(((await until('the request comes', () => requests(stack)[i], PATIENCE)).at - createdAt) / 1000);
    }
    return [
      result('pod created to request: median', median(delays), 's', 0.5),
      result('  maximum', Math.max(...delays), 's', 1.5),
    ];
  });

export const sixPools = (driver) =>
  withStack({}, async (stack, start) => {
    const pools = ['a', 'b', 'c', 'd', 'e', 'f'];
    await addSystemNode(stack);
    for (const name of pools) await stack.addPool({ name, type: 'm5.2xlarge' });
    await start(driver);
    const began = Date.now();
    await Promise.all(pools.map((name) => stack.kube.createPods(name, 12, onPool(name, '2'))));
    const running = await secondsUntilRunning(stack, began);
    return [
      result('last request', (requests(stack).at(-1).at - began) / 1000, 's', 2),
      result('all running', running, 's', 65),
      result('nodes', totalDesired(stack) - 1, 'nodes', 24),
      result('requests', requests(stack).length, 'requests'),
    ];
  });

export const podSlots = (driver) =>
  withStack({}, async (stack, start) => {
    await addSystemNode(stack);
    await stack.addPool({ name: 'small', type: 't3.medium', max: 30 });
    await start(driver);
    const began = Date.now();
    await stack.kube.createPods('tiny', 200, { requests: { cpu: '10m', memory: '16Mi' } });
    const running = await secondsUntilRunning(stack, began);
    // A round is a request that had to wait for the nodes of an earlier one.
    const rounds = requests(stack).filter(({ at }, i, all) => i === 0 || at - all[i - 1].at > 30_000).length;
    return [
      result('rounds', rounds, 'rounds', 1),
      result('all running', running, 's', 70),
      result('nodes', stack.desired('small'), 'nodes', 14),
    ];
  });

const SPOT = ['spot-a', 'spot-b', 'spot-c'];

export const stockOut = (driver) =>
  withStack({ config: { pools: SPOT.map((name) => ({ name, priority: 10 })) } }, async (stack, start) => {
    await addSystemNode(stack);
    for (const name of [...SPOT, 'on-demand'])
      await stack.addPool({ name, type: 'm5.2xlarge', spot: name !== 'on-demand' });
    for (const name of SPOT) stack.account.failures.set(name, STOCK_OUT);
    stack.account.delays.react = 1000;
    await start(driver, { preferred: 'spot-.*' });
    const began = Date.now();
    await stack.kube.createPods('executor', 6, { requests: { cpu: '3500m' } });
    const asked = await until(
      'on-demand is asked',
      () => requests(stack).find(({ input }) => input.AutoScalingGroupName === 'on-demand'),
      PATIENCE,
    );
    return [result('on-demand asked', (asked.at - began) / 1000, 's', 10)];
  });

export const toZero = (driver) =>
  withStack({}, async (stack, start) => {
    await stack.addPool({ name: 'work', desired: 1 });
    for (const app of ['metrics-server', 'event-exporter']) {
      await stack.kube.createDeployment(app, 1, {
        namespace: 'kube-system',
        requests: { cpu: '100m' },
        volumes: [{ name: 'tmp', emptyDir: {} }],
      });
      await stack.running(app, 1);
    }
    await stack.addSystemNode();
    const began = Date.now();
    await start(driver);
    await until('the pool is empty', () => stack.desired('work') === 0 || Date.now() - began > 40 * 60_000, PATIENCE);
    return [
      result('nodes left, on default settings', stack.desired('work'), 'nodes', 0),
      result('  after', (Date.now() - began) / 60_000, 'minutes'),
    ];
  });

/** Copies the scene of 1,000 full nodes onto the control plane. With no scheduler or kubelets there, statuses are written too. */
async function populate(stack, dress, keep) {
  const scene = thousandScene();
  stack.kubelets.stop();
  stack.account.removeAllListeners();
  for (const [kind, records] of Object.entries(scene.aws)) stack.account.records[kind].push(...records);
  const old = [{ type: 'Ready', status: 'True', lastTransitionTime: '2026-01-01T00:00:00Z' }];
  await mapLimit(scene.kube.all('Node'), 20, ({ metadata: { resourceVersion, ...metadata }, spec, status }) =>
    stack.kube.create('Node', { metadata, spec, status: { ...status, capacity: status.allocatable, conditions: old } }),
  );
  const create = async ({ metadata: { resourceVersion, ...metadata }, spec, status }) => {
    await stack.kube.create('Pod', dress({ metadata, spec }));
    if (!spec.nodeName) await stack.kube.patch('Pod', metadata.name, { status }, 'status');
  };
  const pods = scene.kube.all('Pod');
  await mapLimit(pods.filter(keep), 20, create);
  return { create, pending: pods.filter(({ spec }) => !spec.nodeName) };
}

const BARE = { daemonSets: [], controllers: false, scheduler: false };

export const thousand = (driver) =>
  withStack(BARE, async (stack, start) => {
    await populate(
      stack,
      (pod) => pod,
      () => true,
    );
    const began = Date.now();
    const autoscaler = await start(driver, { cold: true });
    await until(
      'all pools are asked',
      () => new Set(requests(stack).map(({ input }) => input.AutoScalingGroupName)).size === 10,
      PATIENCE,
    );
    await sleep(2000);
    return [
      result('all pools asked', (requests(stack).at(-1).at - began) / 1000, 's', 6),
      result('nodes', totalDesired(stack) - 1000, 'nodes', 680),
      result('peak memory', autoscaler.peakMiB(), 'MiB', 256),
    ];
  });

/** Pages through the nodes and pods as a pass does, and parses nothing but the next page's token. */
async function download({ kube }, plural) {
  let [token, bytes] = ['', 0];
  do {
    const body = await kube.transport.stream(
      { method: 'GET', path: `/api/v1/${plural}?limit=500&continue=${token}` },
      60_000,
    );
    let start = '';
    for await (const chunk of body) {
      bytes += chunk.length;
      if (start.length < 1000) start += chunk.subarray(0, 1000);
    }
    token = /"continue":"([^"]+)"/.exec(start)?.[1];
  } while (token);
  return bytes;
}

/** Younger nodes than this have their pods read even by a light pass. */
const YOUNG_FOR = 185_000;

export const realisticPods = () =>
  withStack(BARE, async (stack) => {
    const createdAt = Date.now();
    const { create, pending } = await populate(
      stack,
      (pod) => heavy(pod, { managed: false }),
      ({ spec }) => spec.nodeName,
    );
    await sleep(Math.max(0, createdAt + YOUNG_FOR + 15_000 - Date.now()));
    const [bare, full] = [[], []];
    let bytes = 0;
    for (let i = 0; i < 3; i++) {
      bare.push(
        await timed(
          async () => ([bytes] = await Promise.all(['pods', 'nodes'].map((plural) => download(stack, plural)))),
        ),
      );
      full.push(await timed(() => stack.pass()));
    }
    const { peakMiB } = stack.reconcile.memory;
    const small = new Lambda('reconcile', stack.env, { memorySize: 256 });
    for (let i = 0; i < 2; i++) await small.invoke();
    small.kill();
    await mapLimit(pending.slice(0, 10), 10, create);
    const wake = { 'detail-type': 'Lowtide Wake', detail: { cluster: 'demo', causes: ['pod-unschedulable'] } };
    const light = await timed(() => stack.reconcile.invoke(wake));
    if (requests(stack).length !== 1) throw new Error('The light pass did not scale up');
    return [
      result(`full pass, 1,000 nodes, 30,000 pods of ${Math.round(bytes / 30_000)} bytes`, median(full) / 1000, 's'),
      result('  against the bare download', median(full) / median(bare), 'times', 1.5),
      result('  peak memory, with the heap limits of a 256 MB function', small.memory.peakMiB, 'MiB', 256),
      result("  with Node's default limits", peakMiB, 'MiB', 256),
      result('a pass woken by 10 pending pods there', light / 1000, 's', 1),
    ];
  });
