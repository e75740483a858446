import { parseLabels } from '../../core/model/selector.ts';
import { perform } from '../../core/tools/operations/perform.ts';
import { parseRequest } from '../../core/tools/operations/requests.ts';
import { publishWake } from '../../events/publisher.ts';
import { systemClock as clock } from '../../infra/adapters/clock.ts';
import { openStore } from '../inputs.ts';
import { print, printJson } from '../output.ts';

function render(answer: object): string[] {
  return Object.entries(answer).flatMap(([key, value]) => {
    if (key === 'details') return [];
    if (Array.isArray(value)) return value.length ? [`${key}:`, ...value.map((line) => `  ${line}`)] : [`${key}: none`];
    if (typeof value !== 'object') return value === undefined ? [] : [key === 'done' ? value : `${key}: ${value}`];
    const counts = Object.entries(value).map(([name, count]) => `${count} ${name}`);
    return [`${key}: ${counts.join(', ') || 'none'}`];
  });
}

/** The console function's actions that need only the table. */
export async function request(
  action: string,
  options: { table?: string; json?: boolean; labels?: string; cluster?: string; config?: string },
): Promise<void> {
  const { table = '', json, labels, cluster, config, ...fields } = options;
  const parsed = parseRequest({ action, ...fields, ...(labels && { labels: parseLabels(labels) }) });
  const answer = await perform(parsed, {
    store: await openStore(table),
    clock,
    author: 'the command line',
    wake: (name) => publishWake(name, ['requested']),
  });
  if (json) printJson(answer);
  else print(render(answer));
}
