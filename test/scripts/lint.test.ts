import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { execute, scratch } from '../support/cli.ts';

/** The files, each of one line, in which the project's own lint config finds an error. */
async function faulted(files) {
  const cwd = scratch();
  for (const file of ['biome.json', 'scripts/pure-core.grit', 'scripts/no-groups.grit']) cpSync(file, join(cwd, file));
  for (const [file, line] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), `${line}\n`);
  }
  const args = ['lint', '--vcs-enabled=false', '--reporter=github', '--max-diagnostics=none'];
  const { stdout } = await execute(resolve('node_modules/.bin/biome'), args, { cwd });
  const found = stdout.matchAll(/^::error title=(?:plugin|\S+\/noRestricted\w+),file=([^,]+)/gm);
  return [...new Set(Array.from(found, ([, file]) => file.replace(`${cwd}/`, '')))].sort();
}

test('a layer imports only the layers below it', async () => {
  const layers = ['core', 'infra', 'events', 'functions', 'cli'];
  const allowed = {
    core: [],
    infra: ['core'],
    events: ['core', 'infra'],
    functions: ['core', 'infra', 'events'],
    cli: ['core', 'infra', 'events', 'package.json'],
  };
  const [files, expected] = [{}, []];
  for (const from of layers) {
    for (const to of [...layers, 'test', 'scripts', 'package.json', 'lowtide.schema.json']) {
      const path = to.endsWith('.json') ? to : `${to}/a.ts`;
      const forms = {
        [`${from}/${to}.ts`]: `import '../${path}';`,
        [`${from}/a/${to}.ts`]: `export type { A } from '../../${path}';`,
        [`${from}/a/b/${to}.ts`]: `await import('../../../${path}');`,
      };
      Object.assign(files, forms);
      if (to !== from && !allowed[from].includes(to)) expected.push(...Object.keys(forms));
    }
  }
  expect(await faulted(files)).toEqual(expected.sort());
});

test('core alone is kept from packages, the clock, randomness, timers, the network and the process', async () => {
  const impure = [
    "import 'node:fs';",
    "import type { A } from '@aws-sdk/client-ec2';",
    "await import('js-yaml');",
    'Date.now();',
    'export const clock = Date.now;',
    'new Date();',
    'Math.random();',
    'performance.now();',
    'process.exit();',
    'crypto.randomUUID();',
    'setTimeout(run);',
    'setInterval(run);',
    'fetch(url);',
    'globalThis.fetch(url);',
  ];
  const pure = ["import 'zod';", "import 'yaml';", "import 'croner';", "import './a.ts';", 'new Date(Math.max(0, 1));'];
  const filesOf = (prefix, lines) => Object.fromEntries(lines.map((line, i) => [`${prefix}${i}.ts`, line]));
  const bad = filesOf('core/bad', impure);
  const good = { ...filesOf('core/good', pure), ...filesOf('infra/good', impure) };
  expect(await faulted({ ...bad, ...good })).toEqual(Object.keys(bad).sort());
});

test('the gate imports nothing from the planner', async () => {
  const filesOf = (name, paths) =>
    Object.fromEntries(paths.map((it, i) => [`core/gate/${name}${i}.ts`, `import '${it}';`]));
  const bad = filesOf('bad', [
    '../decide.ts',
    '../observe/world.ts',
    '../disruption/drain/rules/index.ts',
    '../groups/size.ts',
    '../pass/read.ts',
  ]);
  const good = filesOf('good', ['./work.ts', '../model/pod.ts', '../ports.ts']);
  expect(await faulted({ ...bad, ...good })).toEqual(Object.keys(bad).sort());
});

test('a folder of core imports only from those below it', async () => {
  const order = [
    'tools',
    'pass',
    'disruption',
    'provisioning',
    'demand',
    'workloads',
    'observe',
    'groups',
    'scheduling',
    'model',
  ];
  const pairs = order.flatMap((from, i) =>
    order.map((to, j) => [`core/${from}/${to}.ts`, `import type { A } from '../${to}/a.ts';`, j < i]),
  );
  expect(await faulted(Object.fromEntries(pairs))).toEqual(
    pairs.flatMap(([file, , isUp]) => (isUp ? file : [])).sort(),
  );
});

test('the planner knows no group', async () => {
  const lines = ["import type { Group } from '../model/group.ts';", 'export const most = candidate.pool.group.max;'];
  const filesIn = (folder) => lines.map((line, i) => [`core/${folder}/${i}.ts`, line]);
  const bad = ['demand', 'provisioning', 'disruption'].flatMap(filesIn);
  expect(await faulted(Object.fromEntries([...bad, ...filesIn('groups')]))).toEqual(bad.map(([file]) => file).sort());
});
