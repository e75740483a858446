import { addSourceGroup, CHOOSE_PARAMS } from '../e2e/support/family.ts';
import { STOCK_OUT } from '../support/builders.ts';
import { choosing } from '../support/catalogue.ts';
import { randomOf } from '../support/random.ts';
import { sleep, until } from '../support/wait.ts';
import { catalogueOf } from './catalogue.ts';
import { median, result } from './results.ts';
import { addSystemNode, PATIENCE, requests, totalDesired, withStack } from './stack.ts';

/** Small clusters on the real control plane. Each takes a driver, so that Cluster Autoscaler can run them too. */

const onPool = (pool, cpu) => ({ requests: { cpu }, nodeSelector: { pool } });
async function secondsUntilRunning(stack, start) {
  const settled = async () =>
    (await stack.kube.list('Pod', { namespace: 'default' })).every(({ status }) => status.phase === 'Running');
  await until('all pods run', settled, PATIENCE);
  return (Date.now() - start) / 1000;
}

const FAMILY = { config: choosing({ markets: ['spot', 'on-demand'] }), params: CHOOSE_PARAMS };
const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'];

export const reaction = (driver, { chooses, catalogue } = {}) =>
  withStack(chooses ? FAMILY : {}, async (stack, start) => {
    await addSystemNode(stack);
    await (chooses ? addSourceGroup(stack, { zones: ZONES }) : stack.addPool({ name: 'agents', max: 20 }));
    if (chooses) catalogueOf(catalogue, stack.account.records);
    stack.kubelets.bootTime = 3_600_000;
    await start(driver);
    const random = randomOf(1);
    const delays = [];
    for (let i = 0; i < 15; i++) {
      await sleep(random.int(2000, 7000));
      const createdAt = Date.now();
      await stack.kube.createPods(`pod${i}`, 1, chooses ? { requests: { cpu: '3' } } : onPool('agents', '3'));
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
