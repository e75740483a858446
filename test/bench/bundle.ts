import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { tool } from '../e2e/support/tools.ts';
import { median, result, timed } from './results.ts';

const FOLDER = resolve('dist/functions/reconcile');

const importOf = (name) =>
  `import(${JSON.stringify(
    join(
      FOLDER,
      readdirSync(FOLDER).find((file) => file.startsWith(name)),
    ),
  )})`;

/** An empty environment, because a setting such as NODE_EXTRA_CA_CERTS slows a bare start and flatters the ratio. */
async function startUp(node) {
  const run = (...args) => {
    const { status, stdout } = spawnSync(node, args, { env: {}, encoding: 'utf8' });
    if (status !== 0) throw new Error(`${node} ${args.join(' ')} failed`);
    return stdout.trim();
  };
  const [bare, loaded, whole] = [[], [], []];
  for (let i = 0; i < 21; i++) {
    bare.push(await timed(() => run('-e', '')));
    loaded.push(await timed(() => run('-e', importOf('index'))));
    whole.push(await timed(() => run('-e', `${importOf('index')}.then(() => ${importOf('passes-')})`)));
  }
  return [
    result(`starting Node ${run('--version')} and importing the reconcile bundle`, median(loaded), 'ms'),
    result('  against a bare start', median(loaded) / median(bare), 'times', 3),
    result('  with the core, which the first pass loads', median(whole) / median(bare), 'times'),
  ];
}

/** On two Nodes, because conda-forge's build is slow to start, which flatters the ratio too. */
export async function bundle() {
  const onPath = spawnSync('node', ['-p', 'process.execPath'], { encoding: 'utf8' }).stdout.trim();
  const bytes = readdirSync(FOLDER).reduce((total, file) => total + statSync(join(FOLDER, file)).size, 0);
  return [
    ...(await startUp(tool('node'))),
    ...(await startUp(onPath)),
    result('its size, lazily loaded parts included', bytes / 1e6, 'MB', 2.5),
  ];
}
