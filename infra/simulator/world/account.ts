import { EventEmitter } from 'node:events';
import { minBy, pull, sumBy } from 'es-toolkit';
import { MINUTE, SECOND } from '../../../core/model/duration.ts';
import { sortBy } from '../../../core/support/collections.ts';
import type { Input } from '../../adapters/aws/api.ts';
import { AwsError } from '../../adapters/aws/api.ts';
import { type Handlers, imageOf, readHandlers } from '../../adapters/aws/recorded-api.ts';
import type { AwsRecords, GroupRecord, InstanceRecord } from '../../adapters/aws/records.ts';
import { RECORDS } from '../../adapters/aws/records.ts';
import { priceOfType } from './instance-types.ts';
import { WarmPool } from './warm-pool.ts';

export type StopCause = 'requested' | 'scale-in' | 'az-rebalance' | 'reclaimed';

export interface Timers {
  now(): number;
  at(time: number, run: () => void): void;
}

const isLive = ({ LifecycleState }: InstanceRecord) => LifecycleState === 'Pending' || LifecycleState === 'InService';
const liveIn = (group: GroupRecord) => (group.Instances ?? []).filter(isLive);
export const weightOf = (instance: InstanceRecord): number => Number(instance.WeightedCapacity ?? 1);

/**
 * EC2 Auto Scaling, as strict as its documentation: it enforces bounds, launches and fails later and not at once, and
 * picks its own victims. Where AWS is unspecified it takes the worse choice, so a repeated termination decrements again.
 */
export class SimulatedAccount extends EventEmitter<{
  launch: [GroupRecord, InstanceRecord, from: 'cold' | 'warm'];
  launchFailed: [GroupRecord, string];
  stop: [GroupRecord, InstanceRecord, StopCause, parked: boolean];
}> {
  readonly records: AwsRecords;
  readonly handlers: Handlers;
  /** By group: the message with which its launches fail. */
  readonly failures = new Map<string, string>();
  /** By zone: the same. A group tries its other zones next. */
  readonly zoneFailures = new Map<string, string>();
  /** Where a message is set for a group that does not exist yet. */
  failureOf = ({ AutoScalingGroupName }: GroupRecord): string | undefined => this.failures.get(AutoScalingGroupName);
  mostGroups = 500;
  readonly delays = {
    react: SECOND,
    nextZone: 5 * SECOND,
    warmUp: 3 * MINUTE,
    inService: 10 * SECOND,
    terminate: 30 * SECOND,
    retry: 60 * SECOND,
  };
  private readonly timers: Timers;
  private readonly due = new Map<GroupRecord, number>();
  private readonly warmPools = new Map<GroupRecord, WarmPool>();
  /** The instances that Capacity Rebalancing has launched a replacement for. */
  private readonly replaced = new Set<string>();
  private launched = 0;

  constructor(records: AwsRecords, timers: Timers) {
    super();
    this.records = records;
    this.timers = timers;
    // Records that another simulated account wrote have used the first ids.
    this.launched = sumBy(records.AutoScalingGroups, ({ Instances = [] }) => Instances.length);
    this.handlers = {
      ...readHandlers(records),
      DescribeWarmPool: (input) => ({
        Instances: [...(this.warmPools.get(this.group(input.AutoScalingGroupName))?.parked ?? [])],
      }),
      CreateAutoScalingGroup: (input) => this.create(input),
      DeleteAutoScalingGroup: (input) => this.delete(input.AutoScalingGroupName, input.ForceDelete),
      SetDesiredCapacity: ({ AutoScalingGroupName, DesiredCapacity = 0 }) =>
        this.resize(AutoScalingGroupName, DesiredCapacity),
      TerminateInstanceInAutoScalingGroup: (input) =>
        this.terminate(input.InstanceId, input.ShouldDecrementDesiredCapacity),
      SetInstanceProtection: (input) =>
        this.protect(input.AutoScalingGroupName, input.InstanceIds, input.ProtectedFromScaleIn),
      SuspendProcesses: (input) => this.suspend(input.AutoScalingGroupName, input.ScalingProcesses, true),
      ResumeProcesses: (input) => this.suspend(input.AutoScalingGroupName, input.ScalingProcesses, false),
    };
  }

  group(name: string | undefined, operation = 'DescribeAutoScalingGroups'): GroupRecord {
    const group = this.records.AutoScalingGroups.find((it) => it.AutoScalingGroupName === name);
    if (!group) throw new AwsError(operation, 'ValidationError', `AutoScalingGroup name not found - ${name}`);
    return group;
  }

  private create(input: Input<'CreateAutoScalingGroup'>): object {
    const refuse = (code: string, message: string) => new AwsError('CreateAutoScalingGroup', code, message);
    const { AutoScalingGroups: groups, LaunchTemplateVersions, Subnets } = this.records;
    // Requests over the wire have every number as text.
    const [MinSize, MaxSize, DesiredCapacity] = [input.MinSize, input.MaxSize, input.DesiredCapacity].map(Number);
    const { LaunchTemplate, InstancesDistribution: mix } = input.MixedInstancesPolicy ?? {};
    const InstancesDistribution = {
      ...mix,
      OnDemandPercentageAboveBaseCapacity: Number(mix?.OnDemandPercentageAboveBaseCapacity ?? 100),
    };
    const sized = {
      ...input,
      MinSize,
      MaxSize,
      DesiredCapacity,
      MixedInstancesPolicy: { LaunchTemplate, InstancesDistribution },
    };
    const group = RECORDS.AutoScalingGroups.parse({ ...sized, Instances: [], SuspendedProcesses: [] });
    const { LaunchTemplateId, Version } = LaunchTemplate?.LaunchTemplateSpecification ?? {};
    const subnets = Subnets.filter(({ SubnetId }) => group.VPCZoneIdentifier?.split(',').includes(SubnetId));
    if (groups.some((it) => it.AutoScalingGroupName === group.AutoScalingGroupName))
      throw refuse('AlreadyExists', 'AutoScalingGroup by this name already exists');
    if (groups.length >= this.mostGroups)
      throw refuse('LimitExceeded', `You may not have more than ${this.mostGroups} groups`);
    if (
      !LaunchTemplateVersions.some(
        (it) => it.LaunchTemplateId === LaunchTemplateId && String(it.VersionNumber) === Version,
      )
    )
      throw refuse('ValidationError', 'You must use a valid fully-formed launch template');
    if (group.DesiredCapacity > group.MaxSize || (LaunchTemplate?.Overrides?.length ?? 0) > 40)
      throw refuse('ValidationError', 'The desired capacity or the number of overrides is out of bounds');
    if (subnets.some(({ AvailabilityZone }) => !group.AvailabilityZones.includes(AvailabilityZone)))
      throw refuse(
        'ValidationError',
        'The availability zones of the specified subnets and the Auto Scaling group do not match',
      );
    groups.push(group);
    this.react(group);
    return {};
  }

  private delete(name: string | undefined, force = false): object {
    const group = this.group(name, 'DeleteAutoScalingGroup');
    if (group.Instances?.length && !force)
      throw new AwsError(
        'DeleteAutoScalingGroup',
        'ResourceInUse',
        'You cannot delete an AutoScalingGroup while there are instances',
      );
    group.DesiredCapacity = 0;
    for (const instance of liveIn(group)) this.stop(group, instance, 'scale-in');
    pull(this.records.AutoScalingGroups, [group]);
    return {};
  }

  resize(name: string | undefined, desired: number): object {
    const group = this.group(name, 'SetDesiredCapacity');
    const bound = desired > group.MaxSize ? `above max value ${group.MaxSize}` : `below min value ${group.MinSize}`;
    if (desired > group.MaxSize || desired < group.MinSize) {
      throw new AwsError(
        'SetDesiredCapacity',
        'ValidationError',
        `New SetDesiredCapacity value ${desired} is ${bound} for the AutoScalingGroup.`,
      );
    }
    group.DesiredCapacity = desired;
    this.react(group);
    return {};
  }

  /** Gives a group that has a `WarmPoolConfiguration` its warm pool, full from the start. */
  addWarmPool(group: GroupRecord): void {
    const pool = new WarmPool(group);
    this.warmPools.set(group, pool);
    pool.refill((done) => done(this.newInstance(group)));
  }

  /** What Capacity Rebalancing does at a notice: it launches first, and terminates once the new instance has settled. */
  rebalance(group: GroupRecord, instance: InstanceRecord, settlesIn: number): void {
    if (!group.CapacityRebalance || this.failures.has(group.AutoScalingGroupName)) return;
    this.replaced.add(instance.InstanceId);
    this.react(group);
    this.after(settlesIn, () => this.stop(group, instance, 'reclaimed'));
  }

  private zonesOf(group: GroupRecord): string[] {
    const inZone = (zone: string) => liveIn(group).filter(({ AvailabilityZone }) => AvailabilityZone === zone).length;
    return sortBy(group.AvailabilityZones, (zone) => [inZone(zone)]);
  }

  private newInstance(group: GroupRecord): InstanceRecord {
    const mixed = group.MixedInstancesPolicy?.LaunchTemplate;
    const specification = mixed?.LaunchTemplateSpecification ?? group.LaunchTemplate;
    const versions = this.records.LaunchTemplateVersions.filter(
      (it) => it.LaunchTemplateId === specification?.LaunchTemplateId,
    );
    const template = versions.find((it) => String(it.VersionNumber) === specification?.Version) ?? versions.at(-1);
    const mix = group.MixedInstancesPolicy?.InstancesDistribution;
    const takesCheapest =
      mix?.OnDemandAllocationStrategy === 'lowest-price' && mix.OnDemandPercentageAboveBaseCapacity === 100;
    const { Overrides: overrides = [] } = mixed ?? {};
    const override = takesCheapest
      ? minBy(overrides, ({ InstanceType = '' }) => priceOfType(InstanceType, false, this.records))
      : overrides[this.launched % overrides.length];
    const zones = this.zonesOf(group);
    const InstanceId = `i-${(++this.launched).toString(16).padStart(17, '0')}`;
    const ImageId = override?.ImageId ?? (template && imageOf(this.records, template));
    if (ImageId?.startsWith('ami-'))
      this.records.Reservations.push({ Instances: [{ InstanceId, ImageId, LaunchTime: new Date(this.timers.now()) }] });
    return {
      InstanceId,
      InstanceType:
        override?.InstanceType ?? template?.LaunchTemplateData?.InstanceType ?? group.Instances?.[0]?.InstanceType,
      WeightedCapacity: override?.WeightedCapacity,
      AvailabilityZone: zones.find((zone) => !this.zoneFailures.has(zone)) ?? zones[0],
      LifecycleState: 'Pending',
      ProtectedFromScaleIn: false,
      LaunchTemplate: specification && { ...specification, Version: String(template?.VersionNumber) },
    };
  }

  /** Adds an instance at once: a warm one, or else a new one in the group's emptiest zone. */
  launch(group: GroupRecord, LifecycleState = 'Pending'): InstanceRecord {
    const pool = this.warmPools.get(group);
    const warm = pool?.take();
    pool?.refill((done) => this.after(this.delays.warmUp, () => done(this.newInstance(group))));
    const instance = { ...(warm ?? this.newInstance(group)), LifecycleState, ProtectedFromScaleIn: false };
    group.Instances = [...(group.Instances ?? []), instance];
    this.after(this.delays.inService, () => {
      this.change(group, (it) => it.InstanceId === instance.InstanceId && it.LifecycleState === 'Pending', {
        LifecycleState: 'InService',
      });
    });
    this.note(group, 'Successful', `Launching a new EC2 instance: ${instance.InstanceId}`);
    this.emit('launch', group, instance, warm ? 'warm' : 'cold');
    return instance;
  }

  stop(group: GroupRecord, instance: InstanceRecord, cause: StopCause): void {
    const isIt = ({ InstanceId }: InstanceRecord) => InstanceId === instance.InstanceId;
    if (!liveIn(group).some(isIt)) return;
    this.change(group, isIt, { LifecycleState: 'Terminating' });
    const pool = this.warmPools.get(group);
    const parked = cause !== 'reclaimed' && pool?.reuses === true;
    this.after(this.delays.terminate, () => {
      group.Instances = group.Instances?.filter((it) => !isIt(it));
      if (parked) pool.park(instance);
    });
    this.note(group, 'Successful', `Terminating EC2 instance: ${instance.InstanceId}`);
    this.emit('stop', group, instance, cause, parked);
    this.react(group);
  }

  /** Has the group look at its size shortly. */
  react(group: GroupRecord, delay = this.delays.react): void {
    const at = this.timers.now() + delay;
    if (at >= (this.due.get(group) ?? Infinity)) return;
    this.due.set(group, at);
    this.timers.at(at, () => {
      if (this.due.get(group) !== at) return;
      this.due.delete(group);
      this.converge(group, false);
    });
  }

  private converge(group: GroupRecord, triedFirstZone: boolean): void {
    const counted = () => liveIn(group).filter(({ InstanceId }) => !this.replaced.has(InstanceId));
    const surplus = () => sumBy(counted(), weightOf) - group.DesiredCapacity;
    const isSuspended = (process: string) =>
      group.SuspendedProcesses?.some(({ ProcessName }) => ProcessName === process);
    const [first = '', ...rest] = this.zonesOf(group);
    const elsewhere = !this.failureOf(group) && rest.some((zone) => !this.zoneFailures.has(zone));
    const failure = this.failureOf(group) ?? this.zoneFailures.get(first);
    if (failure && surplus() < 0 && !(triedFirstZone && elsewhere)) {
      this.note(group, 'Failed', 'Launching a new EC2 instance.', failure);
      this.emit('launchFailed', group, failure);
      if (elsewhere) this.after(this.delays.nextZone, () => this.converge(group, true));
      else this.react(group, this.delays.retry);
      return;
    }
    while (surplus() < 0 && !isSuspended('Launch')) {
      this.launch(group);
      // Capacity may run out part-way.
      if (surplus() < 0 && this.failureOf(group)) {
        this.react(group, this.delays.react);
        return;
      }
    }
    // The oldest goes first, and is the likeliest to be busy.
    const victims = () => counted().filter(({ ProtectedFromScaleIn }) => !ProtectedFromScaleIn);
    for (const victim of surplus() > 0 ? victims() : [])
      if (surplus() >= weightOf(victim)) this.stop(group, victim, 'scale-in');

    const zones = group.AvailabilityZones.map((zone) => liveIn(group).filter((it) => it.AvailabilityZone === zone));
    const [fullest = [], ...others] = sortBy(zones, ({ length }) => [-length]);
    const victim = victims().find((it) => fullest.includes(it));
    if (victim && !failure && !isSuspended('AZRebalance') && others.some(({ length }) => fullest.length - length > 1)) {
      this.launch(group);
      this.stop(group, victim, 'az-rebalance');
    }
  }

  private terminate(id: string | undefined, decrement: boolean | undefined): object {
    const refuse = (message: string) => new AwsError('TerminateInstanceInAutoScalingGroup', 'ValidationError', message);
    const group = this.records.AutoScalingGroups.find(({ Instances }) => Instances?.some((it) => it.InstanceId === id));
    const instance = group?.Instances?.find((it) => it.InstanceId === id);
    if (!group || !instance) throw refuse(`Instance Id not found - No managed instance found for instance ID: ${id}`);
    if (decrement === undefined) throw refuse('ShouldDecrementDesiredCapacity is required');
    if (decrement && group.DesiredCapacity - weightOf(instance) < group.MinSize) {
      throw refuse(
        "Currently, desiredSize equals minSize. Terminating instance without replacement will violate group's min size constraint.",
      );
    }
    if (decrement) group.DesiredCapacity -= weightOf(instance);
    this.stop(group, instance, 'requested');
    this.react(group);
    return {};
  }

  private protect(name: string | undefined, ids: string[] = [], ProtectedFromScaleIn = false): object {
    const group = this.group(name, 'SetInstanceProtection');
    const wrong = ids.find(
      (id) => !group.Instances?.some((it) => it.InstanceId === id && it.LifecycleState === 'InService'),
    );
    if (wrong || ids.length === 0 || ids.length > 50) {
      const message = wrong
        ? `The instance ${wrong} is not in InService or EnteringStandby or Standby.`
        : 'Give 1 to 50 instances';
      throw new AwsError('SetInstanceProtection', 'ValidationError', message);
    }
    this.change(group, ({ InstanceId }) => ids.includes(InstanceId), { ProtectedFromScaleIn });
    this.react(group);
    return {};
  }

  private suspend(name: string | undefined, processes: string[] = [], suspended = true): object {
    const group = this.group(name, 'SuspendProcesses');
    const others = (group.SuspendedProcesses ?? []).filter(({ ProcessName = '' }) => !processes.includes(ProcessName));
    group.SuspendedProcesses = suspended ? [...others, ...processes.map((ProcessName) => ({ ProcessName }))] : others;
    this.react(group);
    return {};
  }

  /** Replaces the list, so that an answer given earlier does not change under its reader. */
  private change(
    group: GroupRecord,
    selects: (instance: InstanceRecord) => boolean,
    change: Partial<InstanceRecord>,
  ): void {
    group.Instances = group.Instances?.map((instance) => (selects(instance) ? { ...instance, ...change } : instance));
  }

  private note(
    { AutoScalingGroupName }: GroupRecord,
    StatusCode: string,
    Description: string,
    StatusMessage?: string,
  ): void {
    const time = new Date(this.timers.now());
    this.records.Activities.push({
      AutoScalingGroupName,
      StatusCode,
      Description,
      StatusMessage,
      StartTime: time,
      EndTime: time,
    });
  }

  private after(delay: number, run: () => void): void {
    this.timers.at(this.timers.now() + delay, run);
  }
}
