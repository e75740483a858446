import { isExpendable, isFinished, type Pod } from '../../../core/model/pod.ts';
import type { Compute } from '../../../core/model/resources.ts';
import { upsert } from '../../../core/support/collections.ts';
import type { Raw } from '../../adapters/kubernetes/schema/index.ts';
import { Mirror } from './mirror.ts';
import { cachedPod } from './pod-cache.ts';

interface Load {
  /** By key, in no particular order. */
  readonly pods: Map<string, Pod>;
  /** By those that have not finished. */
  readonly requested: Compute;
}

const noLoad = (): Load => ({ pods: new Map(), requested: { cpu: 0, memory: 0 } });

/** A cluster's pods, also by node. A change costs little, however many there are. */
export class PodIndex extends Mirror<Raw<'Pod'>, Pod> {
  /** Those without a node, oldest first. */
  readonly unbound = new Map<string, Raw<'Pod'>>();
  private readonly byNode = new Map<string, Load>();
  private meddlers = 0;

  constructor() {
    super(cachedPod);
  }

  override note(key: string, raw: Raw<'Pod'> | undefined): void {
    super.note(key, raw);
    if (raw && !raw.spec.nodeName) this.unbound.set(key, raw);
    else this.unbound.delete(key);
  }

  /** The name '' stands for no node. */
  on(node: string): Load {
    this.catchUp();
    return this.byNode.get(node) ?? noLoad();
  }

  /** Whether some pod bears on where others go in any way but by taking room: it repels them, or may be preempted. */
  hasMeddlers(): boolean {
    this.catchUp();
    return this.meddlers > 0;
  }

  protected override replaced(key: string, before: Pod | undefined, after: Pod | undefined): void {
    if (before) this.count(key, before, -1);
    if (after) this.count(key, after, 1);
  }

  private count(key: string, pod: Pod, sign: 1 | -1): void {
    const { nodeName = '', spec } = pod;
    const { pods, requested } = upsert(this.byNode, nodeName, noLoad);
    if (sign > 0) pods.set(key, pod);
    else pods.delete(key);
    if (!pods.size) this.byNode.delete(nodeName);
    if (isFinished(pod)) return;
    requested.cpu += sign * (spec.requests.cpu ?? 0);
    requested.memory += sign * (spec.requests.memory ?? 0);
    if (spec.antiAffinity.length || isExpendable(pod)) this.meddlers += sign;
  }
}
