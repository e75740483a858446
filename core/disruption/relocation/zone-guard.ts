import { ZONE, ZONE_LABELS } from '../../model/names.ts';
import { isExpendable, type ZoneRule } from '../../model/pod.ts';
import { isRunning, type Machine } from '../../observe/world.ts';
import type { Board } from '../../provisioning/board.ts';
import type { Need } from '../../provisioning/packing/need.ts';
import type { Host, PodClass } from '../../scheduling/host.ts';
import type { Layout } from '../../scheduling/layout.ts';
import { groupBy, tally, upsert } from '../../support/collections.ts';

/** Pods that should not all be in one zone. */
export interface ZoneSpread {
  /** How many are in each zone, after the moves proved so far. */
  readonly zones: Map<string, number>;
  /** Where they run now. */
  readonly present: ReadonlySet<string>;
}

/** The pods with one rule. */
interface Askers {
  readonly rule: ZoneRule;
  readonly classes: Set<PodClass>;
}

const counts = ({ terminating, spec }: PodClass) => !terminating && !isExpendable({ spec });

function askersIn(layout: Layout): Askers[] {
  const byRule = new Map<string, Askers>();
  for (const podClass of layout.classes) {
    for (const rule of counts(podClass) ? (podClass.spec.zoneRules ?? []) : []) {
      const key = JSON.stringify([podClass.namespace, rule.selector, rule.namespaces, rule.namespaceSelector]);
      upsert(byRule, key, () => ({ rule, classes: new Set<PodClass>() })).classes.add(podClass);
    }
  }
  return [...byRule.values()];
}

/** Counts, by zone, the running pods that ask to be in several. Trials undo its counts. */
export class ZoneGuard {
  private readonly layout: Layout;
  /** Only the nodes that can be counted on: a pod on one that is down, or that AWS is taking back, holds no zone. */
  private readonly zones = new Map<Host, string>();
  private readonly countedIn = new Map<PodClass, ZoneSpread[]>();
  private readonly askedBy = new Map<PodClass, ZoneSpread[]>();

  constructor({ layout, hosts }: Board, machines: readonly Machine[], planned: Board['needs']) {
    this.layout = layout;
    const askers = askersIn(layout);
    if (!askers.length) return;
    for (const machine of machines) {
      const { node, instance, notice } = machine;
      const host = hosts.get(node);
      const zone = ZONE_LABELS.map((label) => node.labels[label]).find(Boolean) ?? instance?.zone;
      if (host && zone && isRunning(machine) && notice !== 'interruption') this.zones.set(host, zone);
    }
    // The layout also holds pods that are only planned, and those keep no service up.
    const unreal = groupBy(planned, ({ podClass }) => podClass);
    for (const { rule, classes } of askers) {
      const all = new Set([...classes, ...layout.selectedBy(rule).filter(counts)]);
      this.addService(classes, classes, unreal);
      if (all.size > classes.size) this.addService(classes, all, unreal);
    }
  }

  zoneOf(host: Host): string | undefined {
    return this.zones.get(host);
  }

  /** For a host that is only planned. */
  locate(host: Host): void {
    this.zones.set(host, host.labels[ZONE] ?? '');
  }

  /** The services that such pods ask to have spread. */
  servicesOf(podClass: PodClass): readonly ZoneSpread[] {
    return this.askedBy.get(podClass) ?? [];
  }

  /** Notes that running pods come to a host, or with a negative count leave it. */
  count(host: Host, podClass: PodClass, count: number): void {
    const zone = this.zones.get(host);
    if (zone === undefined) return;
    for (const { zones } of this.countedIn.get(podClass) ?? []) {
      tally(zones, zone, count);
      this.layout.onUndo(() => tally(zones, zone, -count));
    }
  }

  private addService(askers: Set<PodClass>, members: Set<PodClass>, unreal: Map<PodClass, Need[]>): void {
    const zones = new Map<string, number>();
    const add = (host: Host, count: number) => {
      const zone = this.zones.get(host);
      if (zone !== undefined) tally(zones, zone, count);
    };
    for (const podClass of members) {
      for (const [host, count] of podClass.hosts) add(host, count);
      for (const { host, count } of unreal.get(podClass)?.flatMap(({ seats }) => seats) ?? []) add(host, -count);
    }
    const service = { zones, present: new Set(zones.keys()) };
    for (const podClass of members) upsert(this.countedIn, podClass, () => []).push(service);
    for (const podClass of askers) upsert(this.askedBy, podClass, () => []).push(service);
  }
}

/**
 * Whether the scheduler would favour the zone for an evicted pod over the service's last one. A spread does not count
 * pods that are shutting down. Anti-affinity does, so it sees nothing to choose between zones that have had such a pod.
 */
export const isFavoured = (zone: string, { spec }: PodClass, { present }: ZoneSpread): boolean =>
  !present.has(zone) || (spec.zoneRules ?? []).some(({ by }) => by === 'spread');
