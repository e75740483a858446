import { uniqBy } from 'es-toolkit';
import { formatDuration, SECOND } from '../../core/model/duration.ts';
import { InputError } from '../../core/support/errors.ts';
import { timestamp } from '../../core/support/text.ts';
import { costShares } from '../../infra/simulator/verdict/cost-shares.ts';
import { type Verdict, verdictJson, verdictOn } from '../../infra/simulator/verdict/verdict.ts';
import { print, printJson, saveReport } from '../output.ts';
import { progressBar } from '../progress.ts';
import { type RecordOptions, readRecord } from '../record-inputs.ts';
import type { ShareOptions } from '../report/cost-shares.ts';
import { namerFor, sharesCsv, shareTable } from '../report/cost-shares.ts';
import { FIGURES, priceNote } from '../report/figures.ts';
import { EVICTIONS_TITLE, evictionTable, NOTES_TITLE, renderVerdict, sidesOf, WORSE_TITLE } from '../report/verdict.ts';
import { table } from '../table.ts';

/** The page and the JSON have them all. */
const MOST_EVICTIONS = 20;
const POOL_FIGURES = FIGURES.filter(({ label }) => /^(Cost|Node-minutes|Mean wait|p95 wait|Pods moved)$/.test(label));

const upper = (titles: readonly string[]) => titles.map((title) => title.toUpperCase());
const list = (title: string, lines: readonly string[]) =>
  lines.length ? [`${title}:`, ...lines.map((line) => `  ${line}`), ''] : [];

function evictionLines(verdict: Verdict): string[] {
  const { header, rows } = evictionTable(verdict);
  if (!rows.length) return [];
  const more = rows.length - MOST_EVICTIONS;
  return [
    `${EVICTIONS_TITLE}:`,
    ...table(upper(header), rows.slice(0, MOST_EVICTIONS)),
    ...(more > 0 ? [`${more} more are in the report.`, ''] : []),
  ];
}

function render(title: string, verdict: Verdict): string[] {
  const { actual, simulated, covered } = verdict;
  const sides = sidesOf(verdict);
  const poolRows = uniqBy([...actual.pools, ...simulated.pools], ({ name }) => name).flatMap(({ name, nodeGroup }) =>
    sides.flatMap((side) =>
      side.pools
        .filter((it) => it.name === name)
        .map((it) => [nodeGroup ?? name, side.name, ...POOL_FIGURES.map(({ show }) => show(it))]),
    ),
  );
  return [
    `${title}: ${formatDuration(Math.round(covered / SECOND) * SECOND)} from ${timestamp(actual.start)}`,
    '',
    verdict.summary,
    '',
    ...table(
      ['', ...upper(sides.map(({ name }) => name))],
      FIGURES.map(({ label, show }) => [label, ...sides.map(show)]),
    ),
    ...table(['POOL', '', ...upper(POOL_FIGURES.map(({ label }) => label))], poolRows),
    ...list(WORSE_TITLE, verdict.worse),
    ...evictionLines(verdict),
    ...table(
      ['WARNING', 'IN THE REPLAY'],
      simulated.warnings.map(({ code, message }) => [code, message]),
    ),
    ...list(NOTES_TITLE, [...verdict.notes, ...priceNote(sides)]),
  ];
}

export async function report(
  file: string | undefined,
  options: RecordOptions & ShareOptions & { output?: string; json?: boolean; csv?: boolean },
) {
  const { by } = options;
  if (options.csv && !by) throw new InputError('--csv: give --by too');
  const nameOf = await namerFor(options);
  const { period, config, configName } = await readRecord(file, options);
  const progress = progressBar('Replaying');
  const verdict = await verdictOn(period, config, { onProgress: progress.update }).finally(progress.clear);
  const title = `Cluster ${verdict.cluster} under ${configName}`;
  const shares = costShares(period, verdict.actual, config, nameOf);
  const spent = shareTable(by ?? 'Namespace', shares);
  if (options.csv) process.stdout.write(sharesCsv(by ?? '', shares));
  else if (options.json)
    printJson({ ...verdictJson(verdict), ...(by && { costBy: { by, total: verdict.actual.cost, parts: shares } }) });
  else print([...render(title, verdict), ...(by ? table(upper(spent.header), spent.rows) : [])]);
  const page = { ...options, json: options.json || options.csv };
  saveReport(page, 'The charts and every simulated decision are', () => renderVerdict(title, verdict, spent));
}
