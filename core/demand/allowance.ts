import { mapKeys } from 'es-toolkit';
import { admit, admittedLimits, limitRangeRefusal } from '../model/admission.ts';
import type { Quota } from '../model/objects.ts';
import type { PodTemplate } from '../model/pod.ts';
import { isFinished, objectKey } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Resources } from '../model/resources.ts';
import { maxResources, subtractResources, sumResources } from '../model/resources.ts';
import { matches } from '../model/selector.ts';
import type { World } from '../observe/world.ts';
import { groupBy, own, sortBy, upsert } from '../support/collections.ts';
import { plural } from '../support/text.ts';

/** Pods that do not exist yet. */
interface Expected {
  /** Who expects them, as reasons name it. */
  readonly source: string;
  readonly template: PodTemplate;
  /** What each will request, where more is known than the template shows. */
  readonly requests?: Resources;
  readonly count: number;
  /** This many were asked for with the config or with AWS rights, so `maxExpectedPods` does not cut them. */
  readonly vouchedFor?: number;
}

/** What a pod adds to each key of a quota. A limit that is not known is at least the request. */
function chargeOf(requests: Resources, limits: Resources = {}): Resources {
  return {
    ...requests,
    ...mapKeys(requests, (_, name) => `requests.${name}`),
    ...mapKeys(maxResources(requests, limits), (_, name) => `limits.${name}`),
    pods: 1,
    'count/pods': 1,
  };
}

/**
 * Bounds expected pods by what admission would let in. Anyone who may write to a namespace can announce pods, and
 * announcing, unlike creating, meets no quota.
 */
export class DemandAllowance {
  readonly warnings: Reason[] = [];
  private readonly world: World;
  private readonly quotas: ReadonlyMap<string, readonly Quota[]>;
  private readonly remaining = new Map<Quota, Record<string, number>>();

  constructor(world: World) {
    this.world = world;
    this.quotas = groupBy(world.snapshot.quotas, ({ namespace }) => namespace);
  }

  /** How many of the pods to plan for. They use up the quota for those that are asked about later. */
  take({ source, template, count, vouchedFor = 0, ...known }: Expected): number {
    if (count <= 0) return 0;
    const { snapshot, config } = this.world;
    const { requests = admit(template, snapshot).spec.requests } = known;
    const refusal = limitRangeRefusal(template, snapshot);
    if (refusal) return this.cut(source, count, 0, refusal);

    const charge = chargeOf(requests, admittedLimits(template, snapshot));
    const caps = this.quotasOver(template, requests).flatMap((quota) => {
      const left = this.leftOf(quota);
      return Object.entries(left).flatMap(([key, amount]) => {
        const each = own(charge, key);
        return each ? { quota, left, key, each, room: Math.max(0, Math.floor(amount / each)) } : [];
      });
    });
    const [tightest] = sortBy(caps, ({ room }) => [room]);
    const allowed = Math.min(count, tightest?.room ?? Math.max(config.maxExpectedPods, vouchedFor));
    for (const { left, key, each } of caps) left[key] = (left[key] ?? 0) - allowed * each;
    if (allowed === count) return count;

    const why = tightest
      ? `${tightest.key} of ${objectKey(tightest.quota)} has room for no more`
      : 'no quota bounds them. Raise maxExpectedPods, or give the namespace a ResourceQuota';
    return this.cut(source, count, allowed, why);
  }

  private cut(source: string, count: number, allowed: number, why: string): number {
    const message = `Of ${plural(count, 'expected pod')} (${source}), ${allowed} get room ahead of time: ${why}.`;
    this.warnings.push(reason('DemandBounded', message));
    return allowed;
  }

  private quotasOver({ namespace, priorityClass }: PodTemplate, { cpu, memory }: Resources): Quota[] {
    const scopes = {
      NotTerminating: '',
      [cpu || memory ? 'NotBestEffort' : 'BestEffort']: '',
      ...(priorityClass && { PriorityClass: priorityClass }),
    };
    return this.quotas.get(namespace)?.filter((quota) => matches(quota.scopes, scopes)) ?? [];
  }

  private leftOf(quota: Quota): Record<string, number> {
    return upsert(this.remaining, quota, () => subtractResources(quota.hard, quota.used ?? this.usedIn(quota)));
  }

  /** For a quota that has no status yet, or was saved without it. */
  private usedIn({ namespace }: Quota): Resources {
    const pods = this.world.snapshot.pods.filter((pod) => pod.namespace === namespace && !isFinished(pod));
    return sumResources(pods.map(({ spec }) => chargeOf(spec.requests)));
  }
}
