import type { Resources } from '../../../core/model/resources.ts';
import type { Labels } from '../../../core/model/selector.ts';
import type { Entry } from '../../../core/stored/record.ts';
import type { ReservationRequest } from '../../../core/tools/operations/reserve.ts';
import type { AwsRecords } from '../../adapters/aws/records.ts';
import type { Dump } from '../../adapters/files/dump.ts';
import type { MemoryApi } from '../../adapters/kubernetes/memory-api.ts';
import type { Raw } from '../../adapters/kubernetes/schema/index.ts';
import type { GroupSpec } from '../world/groups.ts';

/** What is to be simulated, whichever file it came from. Times are milliseconds, and each `at` counts from `start`. */

export const DEFAULT_START = '2026-06-10T08:00:00Z';
export const DEFAULT_TYPE = 'm5.2xlarge';
export const DEFAULT_BOOT_TIME = '2m';

/** A run costs time in proportion to both. */
export const SCENARIO_LIMITS = { days: 92, jobs: 200_000 };

export interface PoolSpec extends GroupSpec {
  /** From launch to a ready Node. */
  readonly bootTime: number;
}

/** A pod without a controller, which runs for a time once it has a node. */
export interface Job {
  readonly at: number;
  readonly duration: number;
  readonly requests: Resources;
  readonly name?: string;
  readonly pool?: string;
  readonly namespace?: string;
  readonly labels?: Labels;
}

export interface SparkRun {
  readonly at: number;
  /** How long each executor runs. */
  readonly duration: number;
  readonly application: Raw<'SparkApplication'>;
}

/** From `at` on, the HPA's metrics call for this many replicas. */
export interface Load {
  readonly at: number;
  readonly hpa: string;
  readonly replicas: number;
}

export interface Scenario {
  readonly name: string;
  readonly start: number;
  /** Without it, the run ends when the work is done and the pools have settled. */
  readonly duration?: number;
  readonly pools: readonly PoolSpec[];
  /** False leaves out the tainted node, outside every pool, that stands for wherever CoreDNS runs. */
  readonly systemNode?: boolean;
  readonly jobs?: readonly Job[];
  readonly reservations?: readonly (ReservationRequest & { readonly at: number })[];
  /** Applied at the start. Deployments and StatefulSets get their pods. */
  readonly objects?: MemoryApi;
  /** EC2's types and prices, for pools that choose. Without it they have the common types, at estimated prices. */
  readonly catalogue?: Partial<Pick<AwsRecords, 'InstanceTypes' | 'PriceList' | 'SpotPriceHistory'>>;
  readonly spark?: readonly SparkRun[];
  readonly loads?: readonly Load[];
  /** Each puts an HPA's minReplicas back to what `objects` says, as `kubectl apply` does. */
  readonly deploys?: readonly { readonly at: number; readonly hpa: string }[];
  /** Runs every scheduled pass and stores the state as JSON, to show that the results are the same. */
  readonly withoutShortcuts?: boolean;
  /** Takes the record that the passes write. None is then left out. */
  onEntry?(entry: Entry): void;
  /** A real cluster to start from, in place of `pools` and `objects`. */
  readonly replay?: { readonly dump: Dump; readonly bootTime: number };
}
