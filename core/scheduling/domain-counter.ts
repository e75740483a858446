import { own, tally } from '../support/collections.ts';
import type { Host, PodClass } from './host.ts';

/** The hosts that a spread constraint looks at, and the topology domains that they form. */
export class Domains {
  readonly members = new Set<Host>();
  readonly includes: (host: Host) => boolean;
  private readonly hostsIn = new Map<string, number>();
  private readonly topologyKey: string;

  constructor(topologyKey: string, includes: (host: Host) => boolean) {
    this.topologyKey = topologyKey;
    this.includes = includes;
  }

  get size(): number {
    return this.hostsIn.size;
  }

  add(host: Host): void {
    if (!this.includes(host)) return;
    this.members.add(host);
    tally(this.hostsIn, host.labels[this.topologyKey] ?? '', 1);
  }

  remove(host: Host): void {
    if (this.members.delete(host)) tally(this.hostsIn, host.labels[this.topologyKey] ?? '', -1);
  }
}

/** How many selected pods each domain of a topology key holds. Updates and look-ups are O(1). */
export class DomainCounter {
  readonly topologyKey: string;
  readonly selects: (podClass: PodClass) => boolean;
  readonly domains?: Domains;
  private readonly counts = new Map<string, number>();
  /** How many domains hold each count, so that the minimum needs no scan of the domains. */
  private readonly levels = new Map<number, number>();

  constructor(topologyKey: string, selects: (podClass: PodClass) => boolean, domains?: Domains) {
    this.topologyKey = topologyKey;
    this.selects = selects;
    this.domains = domains;
  }

  get isEmpty(): boolean {
    return this.counts.size === 0;
  }

  /** Undefined if the host lacks the topology key. */
  countAt(host: Host): number | undefined {
    const domain = own(host.labels, this.topologyKey);
    return domain === undefined ? undefined : (this.counts.get(domain) ?? 0);
  }

  fewest(): number {
    return this.counts.size < (this.domains?.size ?? Infinity) || this.isEmpty ? 0 : Math.min(...this.levels.keys());
  }

  add(host: Host, change: number): void {
    const domain = own(host.labels, this.topologyKey);
    if (domain === undefined || this.domains?.members.has(host) === false) return;
    const count = tally(this.counts, domain, change);
    if (!this.domains) return;
    if (count !== change) tally(this.levels, count - change, -1);
    if (count !== 0) tally(this.levels, count, 1);
  }
}
