import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isMap, parseDocument } from 'yaml';
import { InputError } from '../../core/support/errors.ts';
import { type ConfigSource, putBesideBundles, readSource } from './config-source.ts';
import { stageOf } from './names.ts';
import { type Params, readParams } from './params.ts';
import { describeStack } from './stack.ts';

/** Lowtide's own folder, in a clone or in node_modules. This file and its bundle are both two levels down. */
export const PACKAGE_ROOT = fileURLToPath(new URL('../..', import.meta.url));

export interface Deployment extends ConfigSource {
  readonly params: Params;
}

const readService = () => parseDocument(readFileSync(join(PACKAGE_ROOT, 'serverless.yml'), 'utf8'));

export function readDeployment(file: string | undefined, flags: readonly string[] | undefined): Deployment {
  const source = readSource(file);
  const written = readService().getIn(['params', 'default']);
  return { ...source, params: readParams(isMap(written) ? written.toJSON() : null, flags, source) };
}

export function findServerless(): string {
  try {
    return createRequire(import.meta.url).resolve('osls/bin/serverless.js');
  } catch {
    throw new InputError('This needs the Serverless Framework beside Lowtide. Run: npm install --save-dev osls@4');
  }
}

/** Writes serverless.yml with what it would compute in a clone already filled in, and the files that it names. */
function writeService(folder: string, deployment: Deployment): void {
  const { config, params, digest } = deployment;
  for (const path of ['dist/functions', 'infra/deploy/dead-letters.yml']) {
    cpSync(join(PACKAGE_ROOT, path), join(folder, path), { recursive: true });
  }
  putBesideBundles(folder, deployment);
  writeFileSync(join(folder, 'stack.json'), JSON.stringify(describeStack(config, params, digest)));
  const service = readService();
  service.delete('plugins');
  service.setIn(['custom', 'stack'], `\${file(stack.json)}`);
  service.setIn(['provider', 'stage'], stageOf(config.cluster));
  writeFileSync(join(folder, 'serverless.yml'), service.toString());
}

/**
 * Runs Serverless in a folder of its own, so that two runs share nothing. `collect` sees what it made there before the
 * folder goes.
 */
export async function runServerless(
  command: 'package' | 'deploy' | 'remove',
  deployment: Deployment,
  { signal, env, collect }: { signal: AbortSignal; env?: NodeJS.ProcessEnv; collect?(artifacts: string): void },
): Promise<void> {
  const program = findServerless();
  const cwd = mkdtempSync(join(tmpdir(), 'lowtide-service-'));
  try {
    writeService(cwd, deployment);
    const child = spawn(process.execPath, [program, command], { cwd, signal, env, stdio: 'inherit' });
    const [status] = await once(child, 'exit').catch((error) => (signal.aborted ? [] : Promise.reject(error)));
    if (signal.aborted) throw new Error('Interrupted. CloudFormation finishes any change that it has begun.');
    if (status !== 0) throw new Error(`serverless ${command} failed. Its message is above.`);
    collect?.(join(cwd, '.serverless'));
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
