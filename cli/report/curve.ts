import { range } from 'es-toolkit';
import { largest } from '../../core/support/collections.ts';
import type { Trial } from '../../infra/simulator/scenarios/tuning.ts';
import { FIGURES } from './figures.ts';
import { Html, head, html } from './html.ts';
import { STYLE } from './style.ts';

/** The report of `tune`: cost against wait. It has no script. */

export const TUNE_FIGURES = ['Mean wait', 'p95 wait', 'Cost', 'Node-minutes', 'Never started', 'Jobs lost'].flatMap(
  (name) => FIGURES.filter(({ label }) => label === name),
);

export interface Curve {
  readonly trials: readonly Trial[];
  readonly today: Trial;
  readonly chosen: Trial;
  /** What really happened, if a record has it. */
  readonly actual?: Trial;
  /** The frontier, in order. */
  readonly best: readonly Trial[];
  readonly advice: string;
  readonly yaml: string;
  readonly notes: readonly string[];
}

const PLOT = { left: 70, right: 880, top: 36, bottom: 400 };
const COLOURS = { today: '#d9480f', best: '#0b7285', warm: '#6741d9', other: '#868e96', actual: '#1b262c' };

/** Round ticks from zero to past `most`, and where on the page a value falls. */
function axis(most: number, from: number, to: number) {
  const rough = (most || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const steps = Math.floor(most / step) + 1;
  return {
    ticks: range(steps + 1).map((i) => Number((i * step).toPrecision(6))),
    at: (value: number) => Math.round(from + ((to - from) * value) / (steps * step)),
  };
}

function kindOf(trial: Trial, { today, actual, best }: Curve): keyof typeof COLOURS {
  if (trial === actual) return 'actual';
  if (trial === today) return 'today';
  if (trial.bootTime) return 'warm';
  return best.includes(trial) ? 'best' : 'other';
}

function chart(curve: Curve): Html {
  const { trials, best, today, chosen, actual } = curve;
  const { left, right, top, bottom } = PLOT;
  const x = axis(
    largest(trials, ({ wait }) => wait.mean),
    left,
    right,
  );
  const y = axis(
    largest(trials, ({ cost }) => cost),
    bottom,
    top,
  );
  const point = (trial: Trial, i: number) => {
    const [cx, cy, colour] = [x.at(trial.wait.mean), y.at(trial.cost), COLOURS[kindOf(trial, curve)]];
    return html`<g><title>${trial.name}</title><circle cx="${cx}" cy="${cy}" r="10" fill="${colour}" stroke="#fff"/>
<text x="${cx}" y="${cy + 4}" fill="#fff" font-size="11">${i + 1}</text></g>`;
  };
  // Drawn last, so that no other point hides them. Each has its label on a side of its own, since they may coincide.
  const marked = [
    { trial: actual, label: 'actual', dx: 36, dy: 4 },
    { trial: today, label: 'today', dx: 0, dy: 28 },
    { trial: chosen, label: 'chosen', dx: 0, dy: -18 },
  ].flatMap(({ trial, ...rest }) => (trial ? { trial, ...rest } : []));
  const onTop = new Set(marked.map(({ trial }) => trial));
  const labels = marked.map(
    ({ trial, label, dx, dy }) =>
      html`<text x="${x.at(trial.wait.mean) + dx}" y="${y.at(trial.cost) + dy}" fill="${COLOURS[kindOf(trial, curve)]}" font-weight="700">${label}</text>`,
  );
  return html`<svg viewBox="0 0 900 450" role="img" aria-label="Cost against mean wait" font-size="13" text-anchor="middle" fill="#5c6770">
${y.ticks.map((cost) => html`<path d="M${left} ${y.at(cost)}H${right}" stroke="#edf0f2"/><text x="${left - 14}" y="${y.at(cost) + 4}" text-anchor="end">$${cost}</text>`)}
${x.ticks.map((wait) => html`<text x="${x.at(wait)}" y="${bottom + 24}">${wait}s</text>`)}
<text x="${(left + right) / 2}" y="${bottom + 44}">Mean wait</text>
<polyline points="${best.map(({ wait, cost }) => `${x.at(wait.mean)},${y.at(cost)}`).join(' ')}" fill="none" stroke="${COLOURS.best}" stroke-width="2"/>
${[...trials.filter((it) => !onTop.has(it)), ...onTop].map((trial) => point(trial, trials.indexOf(trial)))}
${labels}
</svg>`;
}

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

export function renderCurve(title: string, curve: Curve): string {
  const { trials, advice, yaml, notes } = curve;
  const row = (trial: Trial, i: number) =>
    html`<tr><th><i style="background:${COLOURS[kindOf(trial, curve)]}"></i>${i + 1}. ${trial.name}</th>${TUNE_FIGURES.map(({ show }) => html`<td>${show(trial)}</td>`)}</tr>`;
  return html`<!doctype html>
<html lang="en">
${head(title, POLICY, new Html(STYLE))}
<body>
<header><p class="brand">Lowtide tuning</p><h1>${title}</h1><p>${notes.join(' ')}</p></header>
<main>
<section>
<h2>What each wait costs</h2>
${chart(curve)}
<p class="hint">The line joins the configs that no other beats on both cost and wait.</p>
<div class="scroll"><table><tr><th></th>${TUNE_FIGURES.map(({ label }) => html`<th>${label}</th>`)}</tr>${trials.map(row)}</table></div>
</section>
<section><p>${advice}</p><pre>${yaml}</pre></section>
</main>
</body>
</html>
`.text;
}
