import { MINUTE } from '../../core/model/duration.ts';
import { timestamp } from '../../core/support/text.ts';
import { AwsError } from '../../infra/adapters/aws/api.ts';
import { awsCloud } from '../../infra/adapters/aws/cloud.ts';
import { condition, podOf, standardDaemonSets } from '../../infra/simulator/world/objects.ts';
import { deploy } from '../../infra/simulator/world/stack.ts';
import { SimulatedWorld } from '../../infra/simulator/world/world.ts';
import {
  buffer,
  claiming,
  claimTemplate,
  consuming,
  gpuClass,
  memberOf,
  podGroup,
  podTemplate,
  request,
  trueConditions,
} from '../support/batch.ts';
import { configOf, NOW, STOCK_OUT } from '../support/builders.ts';
import { randomOf } from '../support/random.ts';
import { PRECIOUS, STORM } from './workload.ts';

/** Gangs, requests, device claims, a buffer and sick nodes, in a world of their own. */

const WORK = { requests: { cpu: '3' }, labels: PRECIOUS };
/** Longer than a booking, and than a gang's wait for a slow instance. */
const LONGEST_IDLE = 25 * MINUTE;

/** Returns what Kueue does: it starts the pods of each request that is provisioned, and says which still wait. */
function addWork(random, { cluster, clock }, max, work) {
  const queued = new Map();
  for (let i = random.int(1, 4); i > 0; i--) {
    const [name, count, length] = [`job-${i}`, random.int(2, max), random.int(2, 6) * MINUTE];
    const start = (options) => {
      for (let k = 0; k < count; k++) cluster.submit(podOf(`${name}-${k}`, options), length);
    };
    const viaKueue = random.chance(0.5);
    clock.at(NOW + random.int(0, STORM - 1), () => {
      if (viaKueue) {
        cluster.put('PodTemplate', podTemplate(name, work));
        cluster.put('ProvisioningRequest', request(name, count, undefined, timestamp(clock.now())));
        queued.set(name, () => start(consuming(name, work)));
      } else {
        cluster.put('PodGroup', podGroup(name, count));
        start(memberOf(name, work));
      }
    });
  }
  return () => {
    for (const it of cluster.all('ProvisioningRequest').filter((it) => trueConditions(it).includes('Provisioned'))) {
      queued.get(it.metadata.name)?.();
      queued.delete(it.metadata.name);
    }
    return [...queued.keys()];
  };
}

export async function runBatchSeed(seed) {
  const random = randomOf(seed);
  const world = new SimulatedWorld('demo', NOW);
  const { account, cluster, clock } = world;
  const [story, violations] = [[], []];
  const tell = (event) => story.push(`${((clock.now() - NOW) / MINUTE).toFixed(2)} ${event}`);
  const violate = (rule, detail) => violations.push({ rule, detail, seed, story: story.slice(-25), fullStory: story });

  for (const daemonSet of standardDaemonSets()) cluster.put('DaemonSet', daemonSet);
  world.addGroup({ name: 'system', desired: 1, discovered: false, taints: [{ key: 'system', effect: 'NoSchedule' }] });
  const [max, spare] = [random.int(3, 8), random.int(0, 1)];
  const group = world.addGroup({ name: 'gpu', type: 'g4dn.xlarge', max });
  cluster.put('DeviceClass', gpuClass());
  cluster.put('ResourceClaimTemplate', claimTemplate('one'));
  const admit = addWork(random, world, max, random.chance(0.5) ? WORK : claiming('one', { labels: PRECIOUS }));
  cluster.put('PodTemplate', podTemplate('spare', WORK));
  cluster.put('CapacityBuffer', buffer('spare', { replicas: spare }));
  const nodes = () => cluster.all('Node').filter(({ metadata }) => metadata.labels.pool === 'gpu');
  clock.at(NOW + random.int(0, STORM), () => {
    const [node] = nodes();
    if (!node) return;
    const [id, now] = [node.spec.providerID.split('/').at(-1), clock.now()];
    const conditions = [...node.status.conditions, condition('AcceleratedHardwareReady', false, now)];
    if (random.chance(0.5)) cluster.update('Node', node.metadata, { status: { conditions } });
    else world.store.post({ kind: 'maintenance', id, createdAt: now, until: now + 600 * MINUTE });
  });

  const rates = { stockOut: random.chance(0.6) * random.next() * 0.5, lostReply: random.chance(0.5) * 0.2 };
  const strikes = (fault) => clock.now() < NOW + STORM && random.chance(rates[fault]) && tell(`fault: ${fault}`);
  account.failureOf = () => (strikes('stockOut') ? STOCK_OUT : undefined);
  world.bootTime = () => random.int(40_000, 120_000);
  async function call(operation, input) {
    const answer = await world.aws.call(operation, input);
    if (/^(Describe|Get)/.test(operation)) return answer;
    tell(`${operation} ${input.InstanceId ?? input.DesiredCapacity ?? ''}`);
    if (strikes('lostReply')) throw new AwsError(operation, 'TimeoutError', 'injected');
    return answer;
  }
  cluster.events.on('ended', ({ metadata }, how) => {
    if (metadata.labels?.precious && how !== 'finished') violate('work lost', `${metadata.name} was ${how}`);
  });
  deploy(world, {
    config: configOf({ idleAfter: '1m', replace: { unhealthy: true } }),
    portsFor: () => ({ ...world.ports, cloud: awsCloud({ call }) }),
    onError: (error) => /injected|lease/.test(error.message) || violate('crash', error.stack),
  });

  const lastBusy = new Map();
  function look() {
    const pods = cluster.all('Pod').filter(({ metadata }) => metadata.labels?.precious);
    for (const { metadata } of nodes())
      if (!lastBusy.has(metadata.name) || pods.some(({ spec }) => spec.nodeName === metadata.name))
        lastBusy.set(metadata.name, clock.now());
    const idle = nodes().filter(({ metadata }) => clock.now() - lastBusy.get(metadata.name) > LONGEST_IDLE);
    if (idle.length > spare) violate("a gang's nodes stand idle", idle.map(({ metadata }) => metadata.name).join());
    const waiting = [...admit(), ...pods.map(({ metadata }) => metadata.name)];
    return [...waiting, ...(group.DesiredCapacity === spare ? [] : [`${group.DesiredCapacity} nodes`])];
  }
  let unsettled;
  do {
    await world.runFor(MINUTE);
    unsettled = look();
  } while (!violations.length && (unsettled.length || clock.now() < NOW + STORM) && clock.now() < NOW + 240 * MINUTE);
  if (unsettled.length) violate('does not settle', unsettled.join('; '));
  return violations[0];
}
