import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { formatDuration, SECOND } from '../../core/model/duration.ts';
import { withTitles } from '../../core/model/pool-names.ts';
import { timestamp } from '../../core/support/text.ts';
import { clockOf, FIGURES, type Figure, type NamedResult, POOL_FIGURES, priceNote } from './figures.ts';
import { Html, head, html, scriptJson, textTable } from './html.ts';
import { replacementTable } from './replacements.ts';
import { SCRIPT } from './script.ts';
import { STYLE } from './style.ts';

const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";
const COLOURS = ['#0b7285', '#d9480f', '#6741d9', '#2b8a3e', '#c2255c', '#8d6e00'];
/** Cost and waits lead, and are set against the first config's. */
const HEADLINES = 4;

const colourOf = (run: number) => COLOURS[run % COLOURS.length] ?? '';
const swatch = (run: number) => html`<i style="background:${colourOf(run)}"></i>`;

/** Read at run time, since the command's bundle leaves packages where they are installed. */
const fromUplot = (file: string) =>
  new Html(readFileSync(createRequire(import.meta.url).resolve(`uplot/dist/${file}`), 'utf8'));

function change({ value, show }: Figure, run: NamedResult, baseline: NamedResult): Html {
  const percent = Math.round((value(run) / value(baseline) - 1) * 100);
  if (!percent || !Number.isFinite(percent) || show(run) === show(baseline)) return html``;
  return html` <small class="${percent < 0 ? 'less' : 'more'}">${percent < 0 ? '−' : '+'}${Math.abs(percent)}%</small>`;
}

function card(run: NamedResult, index: number, [baseline = run]: readonly NamedResult[]): Html {
  const headlines = FIGURES.slice(0, HEADLINES).map(
    (it) => html`<div><dt>${it.label}</dt><dd>${it.show(run)}${change(it, run, baseline)}</dd></div>`,
  );
  const others = FIGURES.slice(HEADLINES).map((it) => html`<div><dt>${it.label}</dt><dd>${it.show(run)}</dd></div>`);
  return html`<article class="run">
<h2>${swatch(index)}${run.name}</h2>
<dl class="headlines">${headlines}</dl>
<dl class="others">${others}</dl>
${run.warnings.map(({ code, message }) => html`<p class="warning"><code>${code}</code> ${message}</p>`)}
</article>`;
}

function poolSection(name: string, index: number, runs: readonly NamedResult[]): Html {
  const rows = runs.flatMap((run, i) => {
    const pool = run.pools.find((it) => it.name === name);
    if (!pool) return [];
    return html`<tr><th>${swatch(i)}${run.name}</th>${POOL_FIGURES.map(({ show }) => html`<td>${show(pool)}</td>`)}</tr>`;
  });
  const labels = POOL_FIGURES.map(({ label }) => html`<th>${label}</th>`);
  // Its figures are then those at the top of the page.
  const isOnlyPool = runs.every(({ pools }) => pools.every((pool) => pool.name === name));
  return html`<section class="pool">
<h2>Pool ${withTitles(runs.flatMap(({ pools }) => pools))(name)}</h2>
<h3>Nodes against demand</h3><div id="nodes-${index}"></div>
<h3>Pods waiting for a node</h3><div id="waiting-${index}"></div>
${isOnlyPool ? '' : html`<div class="scroll"><table><tr><th></th>${labels}</tr>${rows}</table></div>`}
</section>`;
}

function replacementSection(runs: readonly NamedResult[]): Html {
  const table = replacementTable(runs);
  if (!table.rows.length) return html``;
  return html`<section id="replacements">
<h2>Replacements</h2>
${textTable(table)}
<p class="hint">A saving is the old nodes' price less the new ones'. It counts only if the replacement is done.</p>
</section>`;
}

function select(id: string, label: string, values: readonly string[]): Html {
  const options = [...new Set(values)].map((value) => html`<option value="${value}">${value}</option>`);
  return html`<select id="${id}" aria-label="${label}"><option value="">Every ${label}</option>${options}</select>`;
}

/** One page that needs no network. `runs` cover the same span of time. */
export function renderReport(
  title: string,
  runs: readonly NamedResult[],
  { brand = 'Lowtide simulation', findings = html`` } = {},
): string {
  const { start = 0, end = 0, times = [] } = runs[0] ?? {};
  const pools = [...new Set(runs.flatMap((run) => run.pools.map(({ name }) => name)))];
  const titled = withTitles(runs.flatMap((run) => run.pools));
  const decisions = runs
    .flatMap((run) => run.decisions.map((decision) => ({ run, ...decision })))
    .sort((a, b) => a.at - b.at)
    .map(({ run, at, type, subject, pool = '', outcome, reason, detail }) => ({
      time: clockOf(at, run),
      config: run.name,
      action: type,
      subject: titled(subject),
      pool: titled(pool),
      code: reason.code,
      message: outcome === 'done' ? reason.message : `${reason.message} It was ${outcome}. ${detail ?? ''}`,
    }));
  const data = {
    times: times.map((time) => time / SECOND),
    runs: runs.map(({ name }, i) => ({ name, colour: colourOf(i) })),
    pools: pools.map((name) => runs.map((run) => run.pools.find((it) => it.name === name)?.series ?? null)),
    decisions,
  };
  return html`<!doctype html>
<html lang="en">
${head(title, POLICY, [fromUplot('uPlot.min.css'), new Html(STYLE)])}
<body>
<header>
<p class="brand">${brand}</p>
<h1>${title}</h1>
<p>${formatDuration(end - start)} from ${timestamp(start).slice(0, 16).replace('T', ' ')} UTC. ${priceNote(runs)}</p>
</header>
<main>
${findings}
<div class="runs">${runs.map(card)}</div>
${pools.map((name, i) => poolSection(name, i, runs))}
<p class="hint">Demand is the nodes that a pool's running and waiting pods would fill. Drag across a chart to zoom, and double-click to go back.</p>
${replacementSection(runs)}
<section>
<h2>Decisions</h2>
<div class="filters">
<input id="search" type="search" placeholder="Filter by node, pod or reason" aria-label="Filter the decisions">
${select(
  'config',
  'config',
  runs.map(({ name }) => name),
)}
${select('pool', 'pool', pools.map(titled))}
${select('action', 'action', decisions.map(({ action }) => action).sort())}
</div>
<p id="count" class="hint" aria-live="polite"></p>
<ol id="decisions"></ol>
<button id="more" type="button" hidden>Show more</button>
</section>
</main>
<script id="data" type="application/json">${scriptJson(data)}</script>
<script>${fromUplot('uPlot.iife.min.js')}</script>
<script>${new Html(SCRIPT)}</script>
</body>
</html>
`.text;
}
