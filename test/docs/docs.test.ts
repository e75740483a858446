import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { program } from '../../cli/program.ts';
import { parseConfig } from '../../core/config/config.ts';
import { REASON_CODES } from '../../core/model/reason.ts';
import { EXAMPLES, parseRequest } from '../../core/tools/operations/requests.ts';
import { execute } from '../support/cli.ts';

const PAGES = [
  'README.md',
  ...readdirSync('docs')
    .filter((file) => file.endsWith('.md'))
    .map((file) => `docs/${file}`),
];
const read = (page) => readFileSync(page, 'utf8');
const found = (page, pattern) => Array.from(read(page).matchAll(pattern), ([, match]) => match);

test('the JSON Schema and the config reference are those of the code', async () => {
  expect(await execute(resolve('node_modules/.bin/tsx'), ['scripts/reference.ts', '--check'])).toMatchObject({
    status: 0,
    stderr: '',
  });
});

test('troubleshooting lists exactly the reason codes', () => {
  expect(found('docs/troubleshooting.md', /^\| `([A-Z]\w+)` +\|/gm).sort()).toEqual([...REASON_CODES].sort());
});

test('the reference shows every command, and a valid request for every action', () => {
  const page = 'docs/console-and-cli.md';
  for (const command of program.commands) expect(read(page)).toContain(`lowtide ${command.name()}`);
  const actions = found(page, /`(\{"action".*?\})`/g).map((text) => parseRequest(JSON.parse(text)).action);
  expect([...new Set(actions)].sort()).toEqual(Object.keys(EXAMPLES).sort());
});

test('every config in the docs is valid', () => {
  const configs = PAGES.flatMap((page) =>
    found(page, /```yaml\n(cluster: [\s\S]*?)```/g).map((text) => parseConfig(text, page)),
  );
  expect(configs.length).toBeGreaterThanOrEqual(4);
});

test.each(PAGES)('the commands and links in %s exist', (page) => {
  for (const line of found(page, /(?:^|`|npx )lowtide ([a-z][^`|#\n]*)/gm)) {
    const command = program.commands.find((it) => it.name() === line.split(/\s/)[0]);
    expect(
      command?.options.map(({ long }) => long),
      line,
    ).toEqual(expect.arrayContaining(line.match(/--[a-z-]+/g) ?? []));
  }
  const anchorsOf = (file) =>
    found(file, /^#+ (.+)/gm).map((title) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  for (const link of found(page, /\]\((?!http)([^)]+)\)/g)) {
    const [path, anchor] = link.split('#');
    const file = path ? join(dirname(page), path) : page;
    expect(existsSync(file), link).toBe(true);
    if (anchor) expect(anchorsOf(file), link).toContain(anchor);
  }
});
