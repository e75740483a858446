import { HOUR, HOURS_A_MONTH } from '../../core/model/duration.ts';
import { formatReason } from '../../core/model/reason.ts';
import type { Verdict } from '../../infra/simulator/verdict/verdict.ts';
import { clockOf, type NamedResult } from './figures.ts';
import { html, textTable } from './html.ts';
import { renderReport } from './report.ts';

/** What the terminal and the page both say of a verdict. */

export const EVICTIONS_TITLE = 'Running when their node was taken, where Lowtide would have waited';
export const WORSE_TITLE = 'Where Lowtide would have been worse';
export const NOTES_TITLE = 'What this could not see';

export const sidesOf = ({ actual, simulated }: Verdict): NamedResult[] => [
  { name: 'actual', ...actual },
  { name: 'simulated', ...simulated },
];

export const evictionTable = ({ evictions, actual }: Verdict) => ({
  header: ['UTC', 'Pod', 'Node', 'Taken by', 'Why'],
  rows: evictions.map(({ at, pod, node = '', by, reason }) => [
    clockOf(at, actual),
    pod,
    node,
    by,
    formatReason(reason),
  ]),
});

const list = (title: string, lines: readonly string[]) =>
  lines.length ? html`<h3>${title}</h3>${lines.map((line) => html`<p class="warning">${line}</p>`)}` : '';

function monthly({ actual, simulated, covered }: Verdict): string {
  const perMonth = (cost: number) => `$${Math.round((cost * HOURS_A_MONTH * HOUR) / covered).toLocaleString('en-US')}`;
  const [was, would] = [actual.cost, simulated.cost];
  return `At this rate, ${perMonth(Math.abs(was - would))} a month ${would > was ? 'more' : 'less'}: ${perMonth(would)} against ${perMonth(was)}.`;
}

export function renderVerdict(title: string, verdict: Verdict, spent?: { header: string[]; rows: string[][] }): string {
  const table = evictionTable(verdict);
  const evictions = html`<section id="evictions">
<h2>${EVICTIONS_TITLE}</h2>
${textTable(table)}
</section>`;
  return renderReport(title, sidesOf(verdict), {
    brand: 'Lowtide report',
    findings: html`<section id="verdict">
<h2>${monthly(verdict)}</h2>
<p>${verdict.summary}</p>
<h3>Nodes against demand, in the whole cluster</h3><div id="cluster"></div>
${list(WORSE_TITLE, verdict.worse)}
<h3>${NOTES_TITLE}</h3>${verdict.notes.map((note) => html`<p class="hint">${note}</p>`)}
</section>
${spent ? html`<section id="spent"><h2>Who spent it</h2>${textTable(spent)}</section>` : ''}
${table.rows.length ? evictions : ''}`,
  });
}
