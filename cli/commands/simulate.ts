import { formatDuration } from '../../core/model/duration.ts';
import { titleOf, withTitles } from '../../core/model/pool-names.ts';
import { formatReason } from '../../core/model/reason.ts';
import type { Entry } from '../../core/stored/record.ts';
import { InputError } from '../../core/support/errors.ts';
import { timestamp } from '../../core/support/text.ts';
import { lineOf } from '../../infra/adapters/files/record.ts';
import { compare } from '../../infra/simulator/scenarios/simulate.ts';
import { print, printJson, saveFile, saveReport } from '../output.ts';
import { progressBar } from '../progress.ts';
import { clockOf, FIGURES, type NamedResult, POOL_FIGURES, priceNote } from '../report/figures.ts';
import { replacementTable } from '../report/replacements.ts';
import { renderReport } from '../report/report.ts';
import { readSimulation, type SimulationOptions } from '../simulation-inputs.ts';
import { table } from '../table.ts';

/** The report has them all. */
const MOST_ROWS = 60;

function timeline(run: NamedResult): string[] {
  const { decisions } = run;
  const titled = withTitles(run.pools);
  const rows = decisions.slice(0, MOST_ROWS).map(({ at, type, subject, outcome, reason }) => {
    return [
      clockOf(at, run),
      outcome === 'done' ? type : `${type} (${outcome})`,
      titled(subject),
      formatReason(reason),
    ];
  });
  const more = decisions.length - rows.length;
  if (!rows.length) return ['Lowtide changed nothing.', ''];
  return [...table(['UTC', 'ACTION', 'ON', 'WHY'], rows), ...(more ? [`${more} more are in the report.`, ''] : [])];
}

function replacementLines(runs: readonly NamedResult[]): string[] {
  const { header, rows } = replacementTable(runs);
  const more = rows.length - MOST_ROWS;
  return [
    ...table(
      header.map((title) => title.toUpperCase()),
      rows.slice(0, MOST_ROWS),
    ),
    ...(more > 0 ? [`${more} more replacements are in the report.`, ''] : []),
  ];
}

function render(title: string, runs: readonly NamedResult[]): string[] {
  const [first] = runs;
  if (!first) return [];
  const poolRows = runs.flatMap(({ name, pools }) =>
    pools.map((pool) => [titleOf(pool), name, ...POOL_FIGURES.map(({ show }) => show(pool))]),
  );
  return [
    `${title}: ${formatDuration(first.end - first.start)} from ${timestamp(first.start)}`,
    '',
    ...(runs.length === 1 ? timeline(first) : []),
    ...replacementLines(runs),
    ...table(
      ['WARNING', 'CONFIG', 'WHY'],
      runs.flatMap(({ name, warnings }) => warnings.map(({ code, message }) => [code, name, message])),
    ),
    ...table(
      ['POOL', 'CONFIG', ...POOL_FIGURES.map(({ label }) => label.toUpperCase())],
      poolRows.length > runs.length ? poolRows : [],
    ),
    ...table(
      ['', ...runs.map(({ name }) => name)],
      FIGURES.map(({ label, show }) => [label, ...runs.map(show)]),
    ),
    ...priceNote(runs),
  ];
}

/** Without the charts' series, and with times as text. */
const jsonOf = ({ times, pools, decisions, replacements, start, end, ...totals }: NamedResult) => ({
  ...totals,
  start: timestamp(start),
  end: timestamp(end),
  pools: pools.map(({ series, ...pool }) => pool),
  replacements: replacements.map(({ at, ...replacement }) => ({ at: timestamp(at), ...replacement })),
  decisions: decisions.map(({ id, at, ...decision }) => ({ at: timestamp(at), ...decision })),
});

export async function simulate(
  files: string[],
  options: SimulationOptions & { output?: string; record?: string; json?: boolean },
) {
  const { scenario, configs } = await readSimulation(files, options);
  if (options.record !== undefined && configs.size > 1) throw new InputError('--record: takes the run of one config');
  const lines: string[] = [];
  const onEntry = options.record === undefined ? undefined : (entry: Entry) => void lines.push(lineOf(entry));
  const progress = progressBar('Simulating');
  const results = await compare({ ...scenario, onEntry }, [...configs.values()], progress.update).finally(
    progress.clear,
  );
  if (options.record !== undefined) saveFile(options.record, lines);
  const names = [...configs.keys()];
  const runs = results.map((result, i) => ({ name: names[i] ?? '', ...result }));

  if (options.json) printJson({ scenario: scenario.name, runs: runs.map(jsonOf) });
  else print(render(scenario.name, runs));
  saveReport(options, 'The charts and every decision are', () => renderReport(scenario.name, runs));
}
