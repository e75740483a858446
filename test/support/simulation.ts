import { podOf, standardDaemonSets } from '../../infra/simulator/world/objects.ts';
import { deploy } from '../../infra/simulator/world/stack.ts';
import { SimulatedWorld } from '../../infra/simulator/world/world.ts';
import { configOf, NOW } from './builders.ts';

/** The real pass on a virtual clock, for behaviour that takes many passes. An error in any pass fails the run. */
export class Simulation {
  world = new SimulatedWorld('demo', NOW);
  cluster = this.world.cluster;
  account = this.world.account;
  store = this.world.store;
  /** How each pod ended, by name. */
  ended = {};
  errors = [];

  constructor(pools, config = {}, { systemNode = true } = {}) {
    for (const daemonSet of standardDaemonSets()) this.cluster.put('DaemonSet', daemonSet);
    for (const pool of pools) this.world.addGroup(pool);
    if (systemNode)
      this.world.addGroup({
        name: 'system',
        desired: 1,
        discovered: false,
        taints: [{ key: 'system', effect: 'NoSchedule' }],
      });
    this.cluster.events.on('ended', ({ metadata }, how) => {
      this.ended[metadata.name] = how;
    });
    this.options = {
      config: configOf(config),
      onError: (error) => this.errors.push(error),
      onPass: ({ plan, light }) => {
        if (!light) this.plan = plan;
      },
    };
    this.wake = deploy(this.world, this.options);
  }

  configure(config) {
    this.options.config = configOf(config);
  }

  /** Pods NAME-1, NAME-2 and so on. With `minutes` they run that long. */
  submit(name, count, { minutes = undefined, ...options } = {}) {
    for (let i = 1; i <= count; i++) this.cluster.submit(podOf(`${name}-${i}`, options), minutes && minutes * 60_000);
  }

  async run(minutes) {
    await this.world.runFor(minutes * 60_000);
    if (this.errors.length) throw this.errors[0];
  }

  desired(pool) {
    return this.account.group(pool).DesiredCapacity;
  }

  decisions(type) {
    return [...this.store.decisions.values()].filter((decision) => !type || decision.type === type);
  }

  pending() {
    return this.cluster.all('Pod').filter(({ spec }) => !spec.nodeName);
  }

  nodes(pool) {
    return this.cluster.all('Node').filter(({ metadata }) => metadata.labels.pool === pool);
  }

  closed() {
    return this.cluster.all('Node').filter(({ spec }) => spec.taints.some(({ key }) => key === 'lowtide/closed'));
  }

  post(item, minutes = 60) {
    const createdAt = this.world.clock.now();
    return this.store.post({ createdAt, until: createdAt + minutes * 60_000, ...item });
  }
}
