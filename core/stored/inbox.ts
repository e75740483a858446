import type { Resources } from '../model/resources.ts';
import type { Labels } from '../model/selector.ts';

/** What cannot be read again from the cluster or AWS. Anyone may write it, without the lease. */

interface Entry {
  readonly id: string;
  readonly createdAt: number;
  readonly until?: number;
}

export interface Pause extends Entry {
  readonly kind: 'pause';
  readonly id: 'all' | 'scale-down';
}

/** Its id is the pool. */
export interface Hold extends Entry {
  readonly kind: 'hold';
  readonly size: number;
  readonly until: number;
}

export interface Reservation extends Entry {
  readonly kind: 'reservation';
  readonly until: number;
  readonly pool?: string;
  readonly pods: number;
  readonly requests: Resources;
  readonly namespace?: string;
  /** Only pods with these labels use it up. */
  readonly labels?: Labels;
}

/** Its id is the instance. */
export interface SpotNotice extends Entry {
  readonly kind: 'interruption' | 'rebalance';
  readonly until: number;
}

/** Overrides the calendar. Its id is the namespace. */
export interface SleepRequest extends Entry {
  readonly kind: 'sleep';
  readonly asleep: boolean;
  readonly until: number;
}

/** AWS has scheduled the instance, which is its id, to be stopped, rebooted or retired. */
export interface MaintenanceNotice extends Entry {
  readonly kind: 'maintenance';
  readonly until: number;
}

export type InboxItem = MaintenanceNotice | Pause | Hold | Reservation | SpotNotice | SleepRequest;

export const isCurrent = (item: InboxItem, now: number): boolean => item.until === undefined || now < item.until;

export const isSpotNotice = (item: InboxItem): item is SpotNotice =>
  item.kind === 'interruption' || item.kind === 'rebalance';
