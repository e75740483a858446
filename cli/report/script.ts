/** Runs in the browser: draws the charts and filters the decisions. It puts data into the page only as text. */
export const SCRIPT = `
const byId = (id) => document.getElementById(id);
const { times, runs, pools, decisions } = JSON.parse(byId('data').textContent);
const PAGE = 200;
const charts = [];

function zoomAll(source) {
  const { min, max } = source.scales.x;
  for (const chart of charts) {
    if (chart !== source && (chart.scales.x.min !== min || chart.scales.x.max !== max)) chart.setScale('x', { min, max });
  }
}

function draw(holder, height, lines) {
  const axis = { stroke: '#5c6770', grid: { stroke: '#edf0f2', width: 1 }, ticks: { show: false }, font: '12px system-ui, sans-serif' };
  const iso = (seconds) => new Date(seconds * 1000).toISOString();
  const tick = (seconds) => (seconds % 86400 ? iso(seconds).slice(11, seconds % 60 ? 19 : 16) : iso(seconds).slice(5, 10));
  const chart = new uPlot(
    {
      width: holder.clientWidth,
      height,
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), 'Etc/UTC'),
      cursor: { y: false, sync: { key: 'time' } },
      hooks: { setScale: [zoomAll] },
      scales: { y: { range: (_, low, high) => [0, Math.max(1, high * 1.08)] } },
      axes: [
        { ...axis, size: 28, space: 70, values: (_, splits) => splits.map(tick) },
        { ...axis, size: 44, space: 24, incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 1e5] },
      ],
      series: [
        { label: 'UTC', value: (_, seconds) => (seconds == null ? '' : iso(seconds).slice(5, 19).replace('T', ' ')) },
        ...lines.map(({ values, ...line }) => ({
          paths: uPlot.paths.stepped({ align: 1 }),
          points: { show: false },
          value: (_, value) => value ?? '',
          ...line,
        })),
      ],
    },
    [times, ...lines.map(({ values }) => values)],
    holder,
  );
  charts.push(chart);
  new ResizeObserver(() => chart.setSize({ width: holder.clientWidth, height })).observe(holder);
}

if (byId('cluster')) {
  const total = (run, key) => times.map((_, i) => Math.round(10 * pools.reduce((sum, byRun) => sum + (byRun[run]?.[key][i] ?? 0), 0)) / 10);
  draw(byId('cluster'), 220, [
    { label: 'Demand', stroke: '#9fb1bc', fill: '#9fb1bc55', values: total(0, 'demand') },
    ...runs.map(({ name, colour }, run) => ({ label: name, stroke: colour, width: 2, values: total(run, 'nodes') })),
  ]);
}

pools.forEach((byRun, index) => {
  const present = runs.map((run, i) => ({ ...run, series: byRun[i] })).filter(({ series }) => series);
  const alone = runs.length === 1;
  const demand = { label: alone ? 'Demand' : 'Demand under ' + present[0].name, stroke: '#9fb1bc', fill: '#9fb1bc55' };
  draw(byId('nodes-' + index), 220, [
    { ...demand, values: present[0].series.demand },
    ...present.map(({ name, colour, series }) => ({ label: alone ? 'Nodes' : name, stroke: colour, width: 2, values: series.nodes })),
  ]);
  draw(
    byId('waiting-' + index),
    110,
    present.map(({ name, colour, series }) => ({ label: alone ? 'Waiting' : name, stroke: colour, fill: colour + '22', values: series.waiting })),
  );
});

function element(tag, className, ...children) {
  const created = Object.assign(document.createElement(tag), { className });
  created.append(...children);
  return created;
}

function rowOf({ time, config, action, subject, code, message }) {
  const swatch = element('i', '');
  swatch.title = config;
  swatch.style.background = runs.find(({ name }) => name === config).colour;
  return element(
    'li',
    '',
    element('time', '', swatch, time),
    element('span', 'what', element('strong', '', action), ' ', subject),
    element('span', 'why', element('code', '', code), ' ', message),
  );
}

let limit = PAGE;
function list() {
  const words = byId('search').value.toLowerCase().split(' ').filter(Boolean);
  const matching = decisions.filter((decision) => {
    const text = Object.values(decision).join(' ').toLowerCase();
    const chosen = ['config', 'pool', 'action'].every((key) => !byId(key).value || byId(key).value === decision[key]);
    return chosen && words.every((word) => text.includes(word));
  });
  byId('decisions').replaceChildren(...matching.slice(0, limit).map(rowOf));
  byId('count').textContent = matching.length + ' of ' + decisions.length + ' decisions';
  byId('more').hidden = matching.length <= limit;
}
document.querySelector('.filters').addEventListener('input', () => {
  limit = PAGE;
  list();
});
byId('more').addEventListener('click', () => {
  limit += 5 * PAGE;
  list();
});
byId('config').hidden = runs.length < 2;
list();
`;
