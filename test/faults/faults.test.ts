import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { scratch } from '../support/cli.ts';
import { hasRandomPlanner, runSeed, storyOf } from './run-seed.ts';
import { situationsOf } from './situations.ts';

/** `npm run soak` runs 10,000. What a seed has caught is pinned as a built scenario, since draws change. */
test.each(range(1, 31))('seed %i breaks no rule and settles', async (seed) => {
  const violation = await runSeed(seed);
  expect(violation && storyOf(violation)).toBeUndefined();
});

/** The simulation, built from a copy of the source with one line taken out. */
async function without(file, line, instead = '') {
  const source = readFileSync(file, 'utf8');
  expect(source).toContain(line);
  const outfile = join(scratch(), 'mutant.mjs');
  const setup = (bundler) =>
    bundler.onLoad({ filter: new RegExp(`${file}$`) }, () => ({
      contents: source.replace(line, instead),
      loader: 'ts',
    }));
  await build({
    entryPoints: ['test/faults/run-seed.ts'],
    bundle: true,
    platform: 'node',
    format: 'esm',
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
    outfile,
    plugins: [{ name: 'mutate', setup }],
  });
  // Node's own loader runs it twice as fast as the test runner's would.
  writeFileSync(`${outfile}.cjs`, "module.exports = import('./mutant.mjs');");
  return createRequire(import.meta.url)(`${outfile}.cjs`);
}

test.each([
  [
    "the gate's read of an instance's Nodes",
    'core/gate/gate.ts',
    'if (work) throw new StaleDecision(work);',
    /lost with .* \(requested\)/,
  ],
  ["the gate's bound on launches", 'core/gate/gate.ts', 'if (!record || !room) return;', /and needs/, 'return;'],
  [
    'protection before a withdrawal',
    'core/pass/group-changes.ts',
    'await setProtection(execution, await readManagedGroup(execution, pool), protect, true);',
    /\(scale-in\)/,
  ],
  [
    'suspending AZRebalance',
    'core/provisioning/provision.ts',
    '...world.pools.flatMap(switchAzRebalance),',
    /\(az-rebalance\)/,
  ],
  ['recording intent first', 'core/pass/actor.ts', 'await ports.store.record(entries);', /was recorded first/],
])('the checkers notice when %s is removed', { timeout: 240_000 }, async (_, file, line, symptom, instead = '') => {
  const mutant = await without(file, line, instead);
  let violation;
  // Lowtide's own planner asks for nothing that the gate would refuse.
  const seeds = Array.from({ length: 4000 }, (_, i) => i + 1).filter(
    (seed) => hasRandomPlanner(seed) === file.includes('gate'),
  );
  const likely = seeds.filter((seed) => !instead || situationsOf(seed).names.includes('badImage')).slice(0, 400);
  for (const seed of likely) if (!symptom.test(violation?.detail)) violation = await mutant.runSeed(seed);
  expect(violation?.detail).toMatch(symptom);
  expect(await runSeed(violation.seed)).toBeUndefined();
});
