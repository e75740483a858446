import { decide } from '../../core/decide.ts';
import { MINUTE } from '../../core/model/duration.ts';
import { AwsError } from '../../infra/adapters/aws/api.ts';
import { awsCloud } from '../../infra/adapters/aws/cloud.ts';
import { podOf, standardDaemonSets } from '../../infra/simulator/world/objects.ts';
import { deploy } from '../../infra/simulator/world/stack.ts';
import { SimulatedWorld } from '../../infra/simulator/world/world.ts';
import { configOf, NOW, replica, STOCK_OUT } from '../support/builders.ts';
import { addCatalogue, choosing, familyGroups } from '../support/catalogue.ts';
import { publishVersion } from '../support/launch-templates.ts';
import { randomOf } from '../support/random.ts';
import { PRECIOUS, STORM } from './workload.ts';

/** A pool that chooses its types, in a world of its own. The checkers see only the account and the cluster. */

const never = () => new Promise(() => undefined);
const isLive = ({ LifecycleState }) => LifecycleState !== 'Terminating';

/** Asks for any size of any group that it has seen, and deletes any, besides what the real planner does. */
const madPlanner = (random) => (snapshot, previous, config, now) => {
  const { plan, state } = decide(snapshot, previous, config, now);
  const reason = { code: 'Empty', message: 'At random.' };
  const actions = snapshot.groups.flatMap(({ name: pool, desired }) => [
    ...(random.chance(0.3) ? [{ type: 'delete-group', pool, reason }] : []),
    ...[pool, pool.replace(/\.\d+x\d+\./, '.16x32.')].flatMap((name) =>
      random.chance(0.3) ? { type: 'resize', pool: name, from: desired, to: random.int(0, 9), reason } : [],
    ),
  ]);
  return { plan: { ...plan, actions: [...plan.actions, ...actions], nextLook: undefined }, state };
};

function addWork(random, { cluster, clock }) {
  const selectors = [
    {},
    {},
    { 'karpenter.sh/capacity-type': 'on-demand' },
    { 'karpenter.k8s.aws/instance-family': 'm5' },
  ];
  const size = () => ({
    requests: { cpu: random.pick(['500m', '1', '3', '7']), memory: random.pick(['1Gi', '6Gi']) },
    nodeSelector: random.pick(selectors),
  });
  const service = replica('web', { requests: { cpu: '1' } });
  for (let i = random.int(0, 4); i > 0; i--) cluster.submit(podOf(`web-r${i}`, service));
  for (let i = random.int(2, 14); i > 0; i--) {
    const [pod, length] = [podOf(`build-${i}`, { ...size(), labels: PRECIOUS }), random.int(1, 8) * MINUTE];
    clock.at(NOW + random.int(0, STORM), () => cluster.submit(pod, length));
  }
}

export async function runFamilySeed(seed, mad) {
  const random = randomOf(seed);
  const world = new SimulatedWorld('demo', NOW);
  const { account, cluster, clock } = world;
  const [story, violations] = [[], []];
  const tell = (event) => story.push(`${((clock.now() - NOW) / MINUTE).toFixed(2)} ${event}`);
  const violate = (rule, detail) => violations.push({ rule, detail, seed, story: story.slice(-25), fullStory: story });

  for (const daemonSet of standardDaemonSets()) cluster.put('DaemonSet', daemonSet);
  world.addGroup({ name: 'system', desired: 1, discovered: false, taints: [{ key: 'system', effect: 'NoSchedule' }] });
  const source = world.addGroup({ name: 'apps', max: 0, zones: ['us-east-1a', 'us-east-1b'].slice(random.int(0, 1)) });
  addCatalogue(account.records);
  addWork(random, world);
  const [maxCpu, min] = [random.pick([24, 48, 500]), random.int(0, 1)];
  const markets = random.pick([['on-demand'], ['spot', 'on-demand']]);
  const replace = { cheaper: random.chance(0.5), outdated: random.chance(0.5) };
  const prepaid = random.chance(0.2) ? [{ types: ['m5.*'], cpus: 8 }] : [];
  const config = configOf({
    idleAfter: '1m',
    joinTimeout: '5m',
    replace,
    prepaid,
    ...choosing({ maxCpu, markets }, { min }),
  });
  if (random.chance(0.3)) clock.at(NOW + random.int(0, STORM), () => publishVersion(account, source));

  const rates = Object.fromEntries(
    Object.entries({ death: 0.02, lostReply: 0.3, stockOut: 0.5, neverJoins: 0.2 }).map(([fault, most]) => [
      fault,
      random.chance(0.5) * random.next() * most,
    ]),
  );
  const strikes = (fault) => clock.now() < NOW + STORM && random.chance(rates[fault]) && tell(`fault: ${fault}`);
  account.failureOf = () => (strikes('stockOut') ? STOCK_OUT : undefined);
  world.bootTime = () => (strikes('neverJoins') ? Infinity : random.int(40_000, 120_000));

  const groups = () => familyGroups(account.records);
  const cpusOf = ({ MixedInstancesPolicy, DesiredCapacity }) => {
    const [{ InstanceType }] = MixedInstancesPolicy.LaunchTemplate.Overrides;
    return (
      DesiredCapacity *
      account.records.InstanceTypes.find((it) => it.InstanceType === InstanceType).VCpuInfo.DefaultVCpus
    );
  };
  cluster.events.on(
    'ended',
    ({ metadata }, how) =>
      metadata.labels?.precious && how !== 'finished' && violate('work lost', `${metadata.name} was ${how}`),
  );

  function portsFor() {
    let dead = false;
    async function call(operation, input) {
      dead ||= strikes('death');
      if (dead) return never();
      if (/^(Describe|Get)/.test(operation)) return world.aws.call(operation, input);
      const name = input.AutoScalingGroupName;
      tell(`${operation} ${name ?? input.InstanceId} ${input.DesiredCapacity ?? ''}`);
      const doomed =
        operation === 'DeleteAutoScalingGroup' &&
        account.records.AutoScalingGroups.find((it) => it.AutoScalingGroupName === name);
      if (doomed && (!groups().includes(doomed) || doomed.DesiredCapacity || doomed.Instances.some(isLive)))
        violate('group in use deleted', name);
      const answer = await world.aws.call(operation, input);
      const cpus = groups().reduce((sum, it) => sum + cpusOf(it), 0);
      if (cpus > maxCpu) violate('bounds', `${cpus} vCPUs are asked for, and maxCpu is ${maxCpu}`);
      if (strikes('lostReply')) throw new AwsError(operation, 'TimeoutError', 'injected');
      dead ||= strikes('death');
      return dead ? never() : answer;
    }
    return { ...world.ports, cloud: awsCloud({ call }) };
  }
  const onError = (error) => /injected|lease/.test(error.message) || violate('crash', error.stack);
  deploy(world, { config, portsFor, onError, planner: mad ? madPlanner(random) : undefined });

  function unsettled() {
    const pods = cluster.all('Pod').filter(({ metadata }) => metadata.namespace === 'default');
    const busy = new Set(pods.map(({ spec }) => spec.nodeName));
    const nodes = cluster.all('Node').filter(({ metadata }) => metadata.labels.pool === 'apps');
    return [
      ...pods
        .filter(({ spec, metadata }) => !spec.nodeName || metadata.labels.precious)
        .map(({ metadata }) => `${metadata.name} waits`),
      ...groups()
        .filter(({ Instances }) => !Instances.length)
        .map((it) => `${it.AutoScalingGroupName} is empty`),
      ...(nodes.length < min ? ['the pool is below its floor'] : []),
      ...(nodes.length > min && nodes.some(({ metadata }) => !busy.has(metadata.name)) ? ['a node is idle'] : []),
      ...(groups().flatMap(({ Instances }) => Instances).length > nodes.length ? ['an instance has no Node'] : []),
    ];
  }
  await world.runFor(STORM);
  while (!mad && !violations.length && unsettled().length && clock.now() < NOW + 240 * MINUTE)
    await world.runFor(3 * MINUTE);
  if (!mad && unsettled().length) violate('does not settle', unsettled().join('; '));
  return violations[0];
}
