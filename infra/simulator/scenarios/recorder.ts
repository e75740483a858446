import { sumBy } from 'es-toolkit';
import type { Config } from '../../../core/config/config.ts';
import { choosingPools } from '../../../core/config/config.ts';
import { mayRunOn } from '../../../core/model/admission.ts';
import { SECOND } from '../../../core/model/duration.ts';
import { parseMemberName } from '../../../core/model/family-names.ts';
import type { Plan } from '../../../core/model/plan.ts';
import { hasReplacingOwner, isLive, isNodeAgent, type Pod } from '../../../core/model/pod.ts';
import { answersTo, namesOf } from '../../../core/model/pool-names.ts';
import type { Reason } from '../../../core/model/reason.ts';
import type { PassReport } from '../../../core/pass/pass.ts';
import { groupBy, sortBy } from '../../../core/support/collections.ts';
import { toGroup } from '../../adapters/aws/convert-groups.ts';
import type { GroupRecord, InstanceRecord } from '../../adapters/aws/records.ts';
import type { Ending } from '../world/cluster.ts';
import { priceOfType } from '../world/instance-types.ts';
import { cachedPod } from '../world/pod-cache.ts';
import type { SimulatedWorld } from '../world/world.ts';
import { Ledger, openLedger } from './ledger.ts';
import { Outages } from './outages.ts';
import { priceOf } from './prices.ts';
import { ReplacementLog } from './replacements.ts';
import { type Result, rounded, waitsOf } from './results.ts';

const MOST_WARNINGS = 30;

/** Whether an eviction would lose the pod's work. */
export const isJob = (pod: Pod): boolean => !isNodeAgent(pod) && !hasReplacingOwner(pod);

/** Measures a run from the outside: from what the account and the cluster did, and not from what Lowtide planned. */
export class Recorder {
  /** The last plan that was made from a full read. */
  plan?: Plan;
  private readonly world: SimulatedWorld;
  private readonly start: number;
  private readonly ledgers = new Map<string, Ledger>();
  private readonly byInstance = new Map<string | undefined, Ledger>();
  /** For pods on nodes outside the pools, and pods that no pool would take. */
  private readonly elsewhere = new Ledger('', { labels: {}, taints: [], allocatable: {} }, {});
  private readonly times: number[] = [];
  private readonly warnings = new Map<string, Reason>();
  private readonly replacements: ReplacementLog;
  private readonly outages: Outages;
  private peakNodes = 0;

  constructor(world: SimulatedWorld, pools: readonly string[], sampleEvery: number, config: Config) {
    const { account, cluster, clock } = world;
    this.world = world;
    this.start = clock.now();
    this.replacements = new ReplacementLog(world);
    this.outages = new Outages(world);
    const { AutoScalingGroups: groups } = account.records;
    for (const { name, choose } of choosingPools(config)) {
      const source = groups.find((it) => answersTo(namesOf(toGroup(it as Parameters<typeof toGroup>[0])), choose.like));
      if (source) this.ledgers.set(name, openLedger(source, world, name));
    }
    for (const name of pools) this.ledgers.set(name, openLedger(account.group(name), world));
    for (const group of groups)
      for (const instance of group.Instances ?? [])
        if (/^(Pending|InService)/.test(instance.LifecycleState)) this.track(group, instance);
    account.on('launch', (group, instance) => {
      const ledger = this.track(group, instance);
      if (ledger) ledger.counts.launches++;
    });
    account.on('stop', (_, { InstanceId }) => this.byInstance.get(InstanceId)?.stop(InstanceId, clock.now()));
    cluster.events.on('bound', (raw) => this.onBound(cachedPod(raw)));
    cluster.events.on('ended', (raw, how) => this.onEnded(cachedPod(raw), how));
    const sample = () => {
      this.sample();
      clock.at(clock.now() + sampleEvery, sample, true);
    };
    clock.at(this.start, sample);
  }

  onPass({ plan, light }: PassReport): void {
    if (!light) this.plan = plan;
    this.replacements.onPass(plan);
    for (const warning of [...plan.warnings, ...(plan.withheld ? [plan.withheld] : [])]) {
      if (this.warnings.size < MOST_WARNINGS) this.warnings.set(warning.message, warning);
    }
  }

  /** The live pods, without DaemonSets' and mirror pods. */
  pods(): Pod[] {
    return this.world.cluster.pods.inOrder().filter((pod) => isLive(pod) && !isNodeAgent(pod));
  }

  /** By pool, in seconds. */
  waits(): Map<string, number[]> {
    return new Map([...this.ledgers.values(), this.elsewhere].map(({ name, waits }) => [name, waits]));
  }

  result(config: Config, priceFor = (pool: string) => priceOf(pool, this.plan, config, this.world)): Result {
    const { clock, store } = this.world;
    const waiting = this.pods().filter(({ nodeName }) => !nodeName);
    const waitingIn = groupBy(waiting, (pod) => this.ledgerOf(pod));
    const pools = [...this.ledgers.values()].map((ledger) => ({
      ...ledger.result(priceFor(ledger.name), waitingIn.get(ledger)?.length ?? 0, clock.now()),
      nodeGroup: this.plan?.pools.find(({ name }) => name === ledger.name)?.nodeGroup,
    }));
    const all = [...this.ledgers.values(), this.elsewhere];
    const stuck = (this.plan?.pods ?? []).filter(({ outcome }) => outcome === 'unplaceable');
    const causes = [...groupBy(stuck, ({ reason }) => reason.message).values()].flatMap(([pod, ...others]) => {
      const who = `${pod?.name}${others.length ? ` and ${others.length} more` : ''}`;
      return pod ? { ...pod.reason, message: `${who} never started. ${pod.reason.message}` } : [];
    });
    return {
      start: this.start,
      end: clock.now(),
      nodeMinutes: rounded(
        sumBy(pools, (it) => it.nodeMinutes),
        1,
      ),
      cost: rounded(
        sumBy(pools, (it) => it.cost),
        4,
      ),
      peakNodes: this.peakNodes,
      launches: sumBy(pools, (it) => it.launches),
      wait: waitsOf(all.flatMap(({ waits }) => waits)),
      jobsLost: sumBy(all, ({ counts }) => counts.jobsLost),
      podsMoved: sumBy(all, ({ counts }) => counts.podsMoved),
      neverStarted: waiting.length,
      outageSeconds: this.outages.seconds,
      warnings: [...causes.slice(0, MOST_WARNINGS), ...this.warnings.values()],
      pools,
      times: this.times,
      replacements: this.replacements.results(),
      // A reservation comes before the pass that it wakes in the same instant.
      decisions: sortBy(store.decisions.values(), ({ at, type, id }) => [at, type !== 'prewarm', id]),
    };
  }

  private track(
    { AutoScalingGroupName: name }: GroupRecord,
    { InstanceId, InstanceType = '' }: InstanceRecord,
  ): Ledger | undefined {
    const { clock, account } = this.world;
    const member = this.ledgers.has(name) ? undefined : parseMemberName(name);
    const ledger = this.ledgers.get(member?.family ?? name);
    if (!ledger) return undefined;
    this.byInstance.set(InstanceId, ledger);
    ledger.start(
      InstanceId,
      clock.now(),
      member && priceOfType(InstanceType, member.market === 'spot', account.records),
    );
    this.peakNodes = Math.max(
      this.peakNodes,
      sumBy([...this.ledgers.values()], ({ running }) => running.size),
    );
    return ledger;
  }

  /** A waiting pod counts towards the first pool that would take it. */
  private ledgerOf({ nodeName, spec }: Pod): Ledger {
    if (!nodeName) return [...this.ledgers.values()].find(({ shape }) => mayRunOn(spec, shape)) ?? this.elsewhere;
    const providerId = this.world.cluster.find('Node', { name: nodeName })?.spec?.providerID;
    return this.byInstance.get(providerId?.split('/').at(-1)) ?? this.elsewhere;
  }

  private onBound(pod: Pod): void {
    // The wait of a pod that was already pending in a snapshot counts from the snapshot.
    const since = Math.max(pod.createdAt, this.start);
    if (!isNodeAgent(pod)) this.ledgerOf(pod).waits.push(Math.round((this.world.clock.now() - since) / SECOND));
  }

  private onEnded(pod: Pod, how: Ending): void {
    if (isNodeAgent(pod) || !isLive(pod) || how === 'finished' || how === 'scaled-down') return;
    this.ledgerOf(pod).counts[isJob(pod) ? 'jobsLost' : 'podsMoved']++;
  }

  private sample(): void {
    // Otherwise a pod that was submitted in this instant would show as waiting, though it has room.
    this.world.cluster.settle();
    const byLedger = groupBy(this.pods(), (pod) => this.ledgerOf(pod));
    this.times.push(this.world.clock.now());
    for (const ledger of this.ledgers.values()) ledger.sample(byLedger.get(ledger) ?? []);
  }
}
