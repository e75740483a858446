/** Each takes one of the 64 connections. Drains that wait in further namespaces go on with the schedule. */
const MOST_WATCHES = 32;

/** Keeps one watch running for each namespace that some draining node waits on. */
export class AwaitedNamespaces {
  private readonly byNode = new Map<string, readonly string[]>();
  private readonly watches = new Map<string, AbortController>();
  private readonly watch: (namespace: string, signal: AbortSignal) => void;

  constructor(watch: AwaitedNamespaces['watch']) {
    this.watch = watch;
  }

  set(node: string, namespaces: readonly string[]): void {
    if (namespaces.length) this.byNode.set(node, namespaces);
    else if (!this.byNode.delete(node)) return;
    this.update();
  }

  /** Forgets the other nodes. */
  keep(nodes: Pick<ReadonlySet<string>, 'has'>): void {
    for (const node of this.byNode.keys()) if (!nodes.has(node)) this.byNode.delete(node);
    this.update();
  }

  private update(): void {
    const wanted = new Set([...this.byNode.values()].flat());
    for (const [namespace, stopper] of this.watches) {
      if (wanted.has(namespace)) continue;
      stopper.abort();
      this.watches.delete(namespace);
    }
    for (const namespace of wanted) {
      if (this.watches.has(namespace) || this.watches.size === MOST_WATCHES) continue;
      const stopper = new AbortController();
      this.watches.set(namespace, stopper);
      this.watch(namespace, stopper.signal);
    }
  }
}
