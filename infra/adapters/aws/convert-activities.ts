import type { Activity } from '@aws-sdk/client-auto-scaling';
import { takeWhile } from 'es-toolkit';
import type { LaunchFailure } from '../../../core/model/group.ts';
import { largest, sortBy } from '../../../core/support/collections.ts';

/** Launches that start this close together serve one request. */
const ONE_BATCH = 30_000;

export const isLaunch = ({ Description = 'Launching' }: Activity): boolean =>
  /^Launching(?!.*into warm pool)/i.test(Description);

const startOf = ({ StartTime }: Activity) => StartTime?.getTime() ?? 0;
const endOf = (activity: Activity) => activity.EndTime?.getTime() ?? startOf(activity);

/** Auto Scaling soon repeats a call that EC2 throttled, so that says nothing about the group. */
const isThrottled = ({ StatusMessage = '' }: Activity) =>
  /Request ?limit ?exceeded|Rate exceeded|Throttl/i.test(StatusMessage);

const hasFailed = ({ StatusCode }: Activity) => StatusCode === 'Failed' || StatusCode === 'Cancelled';

/** The first zone in the message is the one that was tried. Those after it are suggestions. */
const zoneOf = ({ Details = '', StatusMessage = '' }: Activity) =>
  (/"Availability Zone"\s*:\s*"([^"]+)"/.exec(Details) ??
    /Availability Zone[^(.]*\(([\w-]+)\)/.exec(StatusMessage))?.[1] ?? /\bsubnet-[\da-f]+/.exec(StatusMessage)?.[0];

/** A failure that a later batch has outlived is over: the group found capacity elsewhere. */
export function toLaunchFailure(activities: readonly Activity[]): LaunchFailure | undefined {
  const launches = sortBy(
    activities.filter((it) => isLaunch(it) && !isThrottled(it)),
    (it) => [-startOf(it)],
  );
  const newest = largest(launches, startOf);
  const failed = launches.find((it) => newest - startOf(it) <= ONE_BATCH && hasFailed(it));
  if (!failed) return undefined;
  const failure = { at: endOf(failed), message: failed.StatusMessage ?? 'The launch failed' };
  if (!zoneOf(failed)) return failure;
  const run = takeWhile(
    launches.slice(launches.indexOf(failed)),
    (it) => hasFailed(it) && startOf(failed) - startOf(it) <= ONE_BATCH,
  );
  return {
    ...failure,
    zonal: {
      zones: [...new Set(run.flatMap((it) => zoneOf(it) ?? []))],
      since: endOf(run.at(-1) ?? failed),
      outlived: newest > startOf(failed),
    },
  };
}
