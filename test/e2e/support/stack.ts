import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { memoize } from 'es-toolkit';
import { dynamoStore } from '../../../infra/adapters/dynamodb/store.ts';
import { ensureTable, openTable } from '../../../infra/adapters/dynamodb/table.ts';
import { addGroup } from '../../../infra/simulator/world/groups.ts';
import { standardDaemonSets } from '../../../infra/simulator/world/objects.ts';
import { startAws } from '../../support/aws-server.ts';
import { lowtide, scratch } from '../../support/cli.ts';
import { targetsOf } from '../../support/event-pattern.ts';
import { packagedTemplate } from '../../support/template.ts';
import { sleep, until } from '../../support/wait.ts';
import { startControlPlane } from './control-plane.ts';
import { isClosed, isRunning, isUnschedulable } from './kube-client.ts';
import { Kubelets } from './kubelets.ts';
import { Lambda } from './lambda.ts';
import { enforceRoles } from './roles.ts';

const FUNCTION_TIMEOUT = 120_000;

export const sample = (name) => JSON.parse(readFileSync(`events/samples/${name}.json`, 'utf8'));

const templateFor = memoize((observeOnly) => packagedTemplate({ config: { cluster: 'demo', observeOnly } }));

/** A deployment on loopback: the real control plane, AWS stand-ins that enforce the packaged roles, and the bundles. */
export class Stack {
  static async start({ config = {}, daemonSets = standardDaemonSets(), env = {}, speed = 1, params, ...options } = {}) {
    // Only with params do the roles depend on more of the config than whether it observes.
    const packaged = params
      ? packagedTemplate({ config: { cluster: 'demo', ...config, params } })
      : templateFor(config.observeOnly === true);
    const stack = new Stack();
    [stack.plane, stack.aws, stack.template] = await Promise.all([startControlPlane(options), startAws(), packaged]);
    const { plane, aws } = stack;
    Object.assign(stack, { kube: plane.kube, account: aws.account, configFile: join(scratch(), 'lowtide.json') });
    [plane.eksGroups.reconcile] = stack.template.Resources.ReconcileAccess.Properties.KubernetesGroups;
    Object.assign(aws.account.delays, { react: 100, inService: 200, terminate: 500 });
    aws.eksCluster = {
      name: 'demo',
      status: 'ACTIVE',
      endpoint: plane.server,
      certificateAuthority: { data: plane.ca.toString('base64') },
    };
    stack.denied = enforceRoles(stack);
    stack.kubelets = new Kubelets(plane.kube, aws.account).start();

    process.env.AWS_ENDPOINT_URL = aws.url;
    const table = openTable('lowtide');
    await ensureTable(table);
    stack.store = dynamoStore(table);
    stack.env = {
      LOWTIDE_TABLE: 'lowtide',
      LOWTIDE_CLUSTER: 'demo',
      LOWTIDE_CONFIG: stack.configFile,
      AWS_ENDPOINT_URL: aws.url,
      ...env,
    };
    const fastClock = `${pathToFileURL('test/e2e/support/fast-clock.mjs')}?speed=${speed}&epoch=${Date.now()}`;
    const flags = speed === 1 ? [] : [`--import=${fastClock}`];
    for (const name of ['reconcile', 'console', 'forwarder']) stack[name] = new Lambda(name, stack.env, flags);
    stack.configure(config);
    for (const daemonSet of daemonSets) await plane.kube.create('DaemonSet', daemonSet);
    return stack;
  }

  /** Sees each AWS call that its role allows. */
  intercept = () => undefined;

  configure(config) {
    writeFileSync(this.configFile, JSON.stringify({ cluster: 'demo', ...config }));
    this.reconcile.kill();
    this.console.kill();
  }

  /** Resolves once its first nodes are ready, and with `agents` run their DaemonSets. Returns their names. */
  async addPool(spec, agents = 2) {
    const group = addGroup(this.account.records, 'demo', spec);
    for (let i = 0; i < group.DesiredCapacity; i++) this.account.launch(group, 'InService');
    const names = await until(`${spec.name} has its nodes`, async () => {
      const ready = (await this.nodesOf(spec.name)).filter(({ status }) => status.conditions[0].status === 'True');
      return ready.length === group.DesiredCapacity && ready.map(({ metadata }) => metadata.name);
    });
    const agentsOn = async (node) =>
      (await this.kube.list('Pod', { fields: { 'spec.nodeName': node } })).filter(isRunning).length;
    for (const node of agents ? names : [])
      await until(`${node} runs its DaemonSets`, async () => (await agentsOn(node)) >= agents);
    return names;
  }

  /** An unmanaged node, so that the cluster is never empty. */
  async addSystemNode(spec = {}) {
    return (await this.addPool({ name: 'system', desired: 1, discovered: false, ...spec }))[0];
  }

  nodesOf(pool) {
    return this.kube.list('Node', { selector: [{ key: 'pool', operator: 'In', values: [pool] }] });
  }

  async closedNodes() {
    return (await this.kube.list('Node')).filter(isClosed).map(({ metadata }) => metadata.name);
  }

  desired(pool) {
    return this.account.group(pool).DesiredCapacity;
  }

  /** The SetDesiredCapacity requests so far, as `pool=size`. */
  resizes() {
    return this.aws
      .callsOf('SetDesiredCapacity')
      .map(({ input }) => `${input.AutoScalingGroupName}=${input.DesiredCapacity}`);
  }

  async decisions() {
    return (await this.store.history({ since: 0, limit: 1000 })).reverse();
  }

  untilPods(app, count, check) {
    return until(`${count} pods of ${app} pass ${check.name}`, async () => {
      const pods = (await this.kube.podsOf(app)).filter(check);
      return pods.length === count && pods;
    });
  }

  running(app, count) {
    return this.untilPods(app, count, isRunning);
  }

  async createPending(app, count, options) {
    await this.kube.createPods(app, count, options);
    return this.untilPods(app, count, isUnschedulable);
  }

  /** One scheduled invocation. */
  pass() {
    return this.reconcile.invoke(sample('schedule'));
  }

  passUntil(what, check) {
    return until(what, async () => (await this.pass()) && check(), { every: 300 });
  }

  /** Delivers an event to whichever functions the packaged rules send it to. */
  deliver(event) {
    const delivered = targetsOf(this.template, event).map((name) => this[name].invoke(event, FUNCTION_TIMEOUT));
    return Promise.all(delivered).catch((error) => {
      if (!this.stopped) throw error;
    });
  }

  /** Starts the forwarder function, and sends what it puts on the bus through the rules. Resolves once it is watching. */
  async connectEvents(deliver = (event) => this.deliver(event)) {
    this.aws.on('event', deliver);
    const claims = () => this.aws.callsOf('PutItem').filter(({ caller }) => caller === 'forwarder').length;
    const before = claims();
    const run = this.forwarder.invoke({}, 900_000).catch(() => undefined);
    await until('the forwarder holds the watch', () => claims() > before);
    await sleep(200);
    return { run };
  }

  /** The command, with the RBAC of one of the functions. */
  lowtide(args, user = 'reconcile') {
    return lowtide([...args, '--config', this.configFile], {
      env: { KUBECONFIG: this.plane.kubeconfigOf(user), AWS_ENDPOINT_URL: this.aws.url },
    });
  }

  async stop() {
    this.stopped = true;
    for (const part of [this.reconcile, this.console, this.forwarder]) part.kill();
    this.kubelets.stop();
    this.aws.stop();
    await this.plane.stop();
    if (this.denied.length)
      throw new Error(`A function made calls that its packaged role does not allow: ${this.denied}`);
  }
}
