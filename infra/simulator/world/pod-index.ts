import type { Pod } from '../../../core/model/pod.ts';
import { upsert } from '../../../core/support/collections.ts';
import type { Raw } from '../../adapters/kubernetes/schema/index.ts';
import { Mirror } from './mirror.ts';
import { cachedPod } from './pod-cache.ts';

/** A cluster's pods, also by node. A change costs little, however many there are. */
export class PodIndex extends Mirror<Raw<'Pod'>, Pod> {
  /** Those without a node, oldest first. */
  readonly unbound = new Map<string, Raw<'Pod'>>();
  private readonly byNode = new Map<string, Map<string, Pod>>();

  constructor() {
    super(cachedPod);
  }

  override note(key: string, raw: Raw<'Pod'> | undefined): void {
    super.note(key, raw);
    if (raw && !raw.spec.nodeName) this.unbound.set(key, raw);
    else this.unbound.delete(key);
  }

  /** By key, in no particular order. The name '' stands for no node. */
  on(node: string): ReadonlyMap<string, Pod> {
    this.catchUp();
    return this.byNode.get(node) ?? new Map();
  }

  protected override replaced(key: string, before: Pod | undefined, after: Pod | undefined): void {
    const left = before && this.byNode.get(before.nodeName ?? '');
    if (left?.delete(key) && !left.size) this.byNode.delete(before?.nodeName ?? '');
    if (after) upsert(this.byNode, after.nodeName ?? '', () => new Map()).set(key, after);
  }
}
