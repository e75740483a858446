import { randomUUID } from 'node:crypto';
import { sum } from 'es-toolkit';
import type { Config } from '../../core/config/config.ts';
import { describeBackoff } from '../../core/groups/backoff.ts';
import { wholeOf } from '../../core/groups/pool.ts';
import type { Template } from '../../core/groups/template.ts';
import { MINUTE, SECOND } from '../../core/model/duration.ts';
import { type Instance, isMember } from '../../core/model/group.ts';
import type { Node } from '../../core/model/node.ts';
import { formatReason } from '../../core/model/reason.ts';
import { readAndDecide } from '../../core/pass/planning.ts';
import type { Sources } from '../../core/pass/read.ts';
import type { Store } from '../../core/ports.ts';
import type { State } from '../../core/stored/state.ts';
import { own } from '../../core/support/collections.ts';
import { messageOf } from '../../core/support/errors.ts';
import { sh } from '../../core/support/quoting.ts';
import { hasStatus } from '../adapters/kubernetes/api.ts';
import type { HttpApi } from '../adapters/kubernetes/http-api.ts';
import { type Comparison, compareNode } from './compare.ts';
import { checkForwarder } from './forwarder.ts';
import { testPod } from './pod.ts';
import type { Drill } from './prepare.ts';
import { Hopeless, type Step } from './step.ts';

export interface DrillContext extends Sources {
  readonly kube: HttpApi;
  readonly store: Store;
  readonly config: Config;
  readonly namespace: string;
}

const TURN_OF_SCHEDULE = 90 * SECOND;
/** Room for a cold start, and well short of the next scheduled pass. */
const WAKE_UP = 20 * SECOND;

/** One drill's steps, and what they have seen so far. Its only writes create and delete one pod. */
export class DrillRun {
  readonly pod: { readonly namespace: string; readonly name: string };
  comparison: Comparison[] = [];
  private readonly drill: Drill;
  private readonly context: DrillContext;
  private readonly startedAt = Date.now();
  private podMayExist = false;
  private isPoolRestored = false;
  private before?: State;
  private launched: Instance[] = [];
  private launchedFrom?: Template;
  private node?: Node;

  constructor(drill: Drill, context: DrillContext) {
    this.drill = drill;
    this.context = context;
    this.pod = { namespace: context.namespace, name: `lowtide-drill-${randomUUID().slice(0, 8)}` };
  }

  steps(): Step[] {
    return [this.schedule(), this.pending(), this.wakeUp(), this.launch(), this.join(), this.binding(), this.removal()];
  }

  /** Deletes the pod, and says what is left. Only a pass removes an instance, because only a pass has the gate. */
  async cleanUp(): Promise<string[]> {
    if (this.isPoolRestored || (!this.podMayExist && !this.launched.length)) return [];
    const { namespace, name } = this.pod;
    const pod = await this.deletePod().then(
      () => [],
      (error) => [`The test pod is left (${messageOf(error)}). Run: ${sh`kubectl -n ${namespace} delete pod ${name}`}`],
    );
    const instances = await this.newInstances().then(
      (found) =>
        found.map(({ id }) => `${id} is still in the pool. Lowtide removes it once it is idle, or has failed to join.`),
      (error) => [`The pool could not be read, so it may have an instance more: ${messageOf(error)}`],
    );
    return [...pod, ...instances];
  }

  /** Starting just after a scheduled pass means that the next one, if it comes at once, was woken. */
  private schedule(): Step {
    const { store } = this.context;
    let last: number | undefined;
    return {
      name: 'schedule',
      awaits: 'a scheduled pass',
      limit: TURN_OF_SCHEDULE,
      begin: async () => {
        last = (await store.readState()).lastFullReadAt;
      },
      look: async () => {
        this.before = await store.readState();
        return this.before.lastFullReadAt !== last && 'A full pass has run.';
      },
      blame: () => "Its EventBridge rule may be disabled, or passes may be failing. Read the reconcile function's log.",
    };
  }

  private pending(): Step {
    return {
      name: 'pod',
      awaits: 'the scheduler to find no node for the test pod',
      limit: 30 * SECOND,
      begin: async () => {
        // A request that fails may still have arrived.
        this.podMayExist = true;
        await this.context.kube.create('Pod', testPod(this.drill, this.pod));
      },
      look: async () => {
        const { node, refusal } = await this.readPod();
        if (node) throw new Hopeless(`The test pod was bound to ${node} without a launch. Run the drill again.`);
        return refusal !== undefined && `${this.pod.namespace}/${this.pod.name} is pending.`;
      },
      blame: () =>
        'kube-scheduler has not looked at it. A webhook may have given it a scheduling gate or another scheduler.',
    };
  }

  private wakeUp(): Step {
    const { kube, store, config } = this.context;
    const forwarded = config.params?.forwarder !== 'off';
    return {
      name: 'wake-up',
      awaits: 'a pass to see the pod',
      limit: forwarded ? WAKE_UP : TURN_OF_SCHEDULE,
      begin: async () => (forwarded ? checkForwarder(kube.transport, config) : undefined),
      look: async () => {
        const { lastPassAt, summary } = await store.readState();
        const sawPods = sum(Object.values(summary?.pods ?? {})) > 0;
        return lastPassAt !== this.before?.lastPassAt && sawPods && 'A pass has seen pending pods.';
      },
      blame: () =>
        forwarded
          ? "The forwarder sent no wake-up. It may have no access entry, or no route to the cluster or EventBridge, and it first runs up to ten minutes after a deploy. Read the forwarder's log."
          : "Read the reconcile function's log.",
    };
  }

  private launch(): Step {
    const { pool } = this.drill;
    const { store, cloud } = this.context;
    return {
      name: 'launch',
      awaits: 'a new instance',
      limit: 3 * MINUTE,
      look: async () => {
        this.launched = await this.newInstances();
        if (this.launched.length)
          return `${this.launched.map(({ id, type, zone }) => `${id}, ${type} in ${zone}`).join('; ')}.`;
        // A family goes on to its next group.
        const backoff = pool.family ? undefined : own((await store.readState()).pools, pool.name)?.backoff;
        if (backoff && backoff.failedAt !== pool.memory.backoff?.failedAt) {
          throw new Hopeless(`${pool.name} is ${describeBackoff(backoff)}`);
        }
        return undefined;
      },
      blame: async () => {
        const failure = await cloud.lastLaunchFailure(pool.name);
        if (failure && failure.at >= this.startedAt) return `Auto Scaling says: ${failure.message}`;
        return this.lowtideSays('pods', `${this.pod.namespace}/${this.pod.name}`);
      },
    };
  }

  private join(): Step {
    return {
      name: 'join',
      awaits: 'the instance to be a ready node',
      limit: this.drill.pool.settings.joinTimeout,
      look: async () => {
        const { items } = await this.context.cluster.list('nodes');
        const ours = items.filter(({ instanceId }) => this.launched.some(({ id }) => id === instanceId));
        this.node = ours.find(({ ready }) => ready) ?? ours[0];
        return this.node?.ready && `${this.node.name} is ready.`;
      },
      blame: () => {
        if (this.node) {
          return `It registered and is not ready, which is usually the CNI. Run: ${sh`kubectl describe node ${this.node.name}`}`;
        }
        const id = this.launched[0]?.id ?? '';
        return `${id} never joined the cluster. Check the image and user data, that the nodes' role has an access entry or is in aws-auth, and the route to the API server. Run: ${sh`aws ec2 get-console-output --latest --instance-id ${id}`}`;
      },
    };
  }

  private binding(): Step {
    return {
      name: 'binding',
      awaits: 'the pod to be bound',
      // A young node may take this long to shed its start-up taints.
      limit: 3 * MINUTE,
      look: async () => {
        const { node } = await this.readPod();
        this.node = (await this.context.cluster.node(node ?? this.node?.name ?? '')) ?? this.node;
        if (this.node) this.comparison = compareNode(this.launchedFrom ?? this.drill.template, this.node);
        return node && `The pod is on ${node}.`;
      },
      blame: async () => {
        const differs = this.comparison.some(({ matters }) => matters) ? 'The node is not as predicted. ' : '';
        return `${differs}kube-scheduler says: ${(await this.readPod()).refusal}`;
      },
    };
  }

  private removal(): Step {
    const { settings } = this.drill.pool;
    const members = this.drill.groups.flatMap((it) => it.members);
    return {
      name: 'removal',
      awaits: 'the idle node to be terminated',
      limit: Math.max(settings.idleAfter, settings.cooldown) + 5 * MINUTE,
      begin: () => this.deletePod(),
      look: async () => {
        const now = await this.members();
        const instance = this.node?.instanceId;
        this.isPoolRestored = now.length <= members.length;
        if (!now.some(({ id }) => id === instance)) return `${instance} was terminated.`;
        return this.isPoolRestored && 'Another node went in its place, and the pool has its old size.';
      },
      blame: () => this.lowtideSays('nodes', this.node?.name),
    };
  }

  private async readPod() {
    const pod = await this.context.kube.get('Pod', this.pod);
    if (!pod) throw new Hopeless('Something else deleted the test pod.');
    const refused = pod.status?.conditions?.find(({ reason }) => reason === 'Unschedulable');
    return { node: pod.spec.nodeName || undefined, refusal: refused && (refused.message ?? '') };
  }

  private async deletePod(): Promise<void> {
    const { kube } = this.context;
    const uid = (await kube.get('Pod', this.pod))?.metadata.uid;
    if (uid)
      await kube.deletePod({ ...this.pod, uid }).catch((error) => hasStatus(error, 404) || Promise.reject(error));
    this.podMayExist = false;
  }

  private async members(): Promise<(Instance & { predicted?: Template })[]> {
    const { pool, groups } = this.drill;
    const read = await this.context.cloud.groups({ names: groups.map(({ name }) => name), discovery: false });
    if (!read.length && !pool.family) throw new Hopeless(`The group ${pool.name} is gone.`);
    return groups.flatMap(({ name, template }) =>
      (read.find((it) => it.name === name)?.instances ?? [])
        .filter(isMember)
        .map((it) => ({ ...it, predicted: template })),
    );
  }

  private async newInstances(): Promise<Instance[]> {
    const known = new Set(this.drill.groups.flatMap(({ members }) => members.map(({ instance }) => instance.id)));
    const found = (await this.members()).filter(({ id }) => !known.has(id));
    this.launchedFrom ??= found[0]?.predicted;
    return found;
  }

  /** A call that the stack failed to make, or else the reason that a pass would give now. */
  private async lowtideSays(list: 'pods' | 'nodes', name: string | undefined): Promise<string> {
    const { store, config } = this.context;
    const history = await store.history({ since: this.startedAt, limit: 100, pool: wholeOf(this.drill.pool).name });
    const failed = history.find(({ outcome }) => outcome === 'failed');
    if (failed) return `The stack failed to ${failed.type} ${failed.subject}: ${failed.detail}`;
    const { plan } = await readAndDecide(this.context, config, await store.readState(), { inbox: store.inbox() });
    const reason = plan[list].find((it) => it.name === name)?.reason;
    return reason ? `Lowtide says: ${formatReason(reason)}` : 'See `lowtide history`.';
  }
}
