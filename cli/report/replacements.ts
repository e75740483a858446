import { withTitles } from '../../core/model/pool-names.ts';
import { sortBy } from '../../core/support/collections.ts';
import { clockOf, type NamedResult } from './figures.ts';

/** A node that is replaced for its age or its image may give way to a dearer one. */
const dollars = (amount: number) => `${amount < 0 ? '-' : ''}$${Math.abs(amount).toFixed(3)}`;

/** Every run's replacements, oldest first, as the terminal and the report both show them. */
export function replacementTable(runs: readonly NamedResult[]): { header: string[]; rows: string[][] } {
  const compared = runs.length > 1;
  const all = runs.flatMap((run) => {
    const titled = withTitles(run.pools);
    return run.replacements.map((it) => ({ run, titled, ...it }));
  });
  return {
    header: ['UTC', ...(compared ? ['Config'] : []), 'Cause', 'Outcome', 'Saves an hour', 'Launches', 'Replaces'],
    rows: sortBy(all, ({ at }) => [at]).map(({ run, titled, at, cause, outcome, savesPerHour, launch, nodes }) => [
      clockOf(at, run),
      ...(compared ? [run.name] : []),
      cause,
      outcome.replace('-', ' '),
      dollars(savesPerHour),
      Object.entries(launch)
        .map(([pool, count]) => `${count} × ${titled(pool)}`)
        .join(', '),
      nodes.join(', '),
    ]),
  };
}
