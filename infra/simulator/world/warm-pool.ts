import type { GroupRecord, InstanceRecord } from '../../adapters/aws/records.ts';

/** A group's stopped instances. It holds `MinSize` of them, as a warm pool does when its prepared capacity is small. */
export class WarmPool {
  readonly parked: InstanceRecord[] = [];
  private readonly group: GroupRecord;
  private preparing = 0;

  constructor(group: GroupRecord) {
    this.group = group;
  }

  take(): InstanceRecord | undefined {
    const instance = this.parked.pop();
    this.group.WarmPoolSize = this.parked.length;
    return instance;
  }

  park(instance: InstanceRecord): void {
    this.group.WarmPoolSize = this.parked.push({ ...instance, LifecycleState: 'Warmed:Stopped' });
  }

  get reuses(): boolean {
    return this.group.WarmPoolConfiguration?.InstanceReusePolicy?.ReuseOnScaleIn === true;
  }

  /** Has `prepare` make each instance that it lacks. */
  refill(prepare: (done: (instance: InstanceRecord) => void) => void): void {
    const lacking = (this.group.WarmPoolConfiguration?.MinSize ?? 0) - this.parked.length - this.preparing;
    for (let i = 0; i < lacking; i++) {
      this.preparing++;
      prepare((instance) => {
        this.preparing--;
        this.park(instance);
      });
    }
  }
}
