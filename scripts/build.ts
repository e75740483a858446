import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { InputError } from '../core/support/errors.ts';
import { FUNCTION_NAMES, putBesideBundles, readSource } from '../infra/deploy/config-source.ts';

const common = {
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
  // The SDK's ES modules can be tree-shaken, and its CommonJS builds cannot.
  mainFields: ['module', 'main'],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
} satisfies BuildOptions;

/**
 * The SDK loads these only if the environment holds no credentials, and Lambda's always does. Bundled, they cut the
 * SDK's core into many more files for a cold start to load.
 */
const OTHER_CREDENTIALS = [
  ...['ini', 'sso', 'process', 'web-identity', 'http'].map((source) => `@aws-sdk/credential-provider-${source}`),
  '@smithy/credential-provider-imds',
];

async function buildFunction(name: string): Promise<void> {
  const outdir = `dist/functions/${name}`;
  rmSync(outdir, { recursive: true, force: true });
  await build({
    ...common,
    entryPoints: [`functions/${name}/index.ts`],
    outdir,
    minify: true,
    external: OTHER_CREDENTIALS,
  });
  writeFileSync(`${outdir}/package.json`, '{ "type": "module" }\n');
}

/** The Kubernetes client's generated API is 13 MB that Lowtide never calls, and does not say that it can be left out. */
const withoutGeneratedApi: Plugin = {
  name: 'without-generated-api',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\./ }, ({ path, resolveDir }) =>
      resolveDir.includes('@kubernetes/client-node/dist/gen')
        ? { path: resolve(resolveDir, path), sideEffects: false }
        : undefined,
    ),
};

async function buildCommand(): Promise<void> {
  rmSync('dist/cli', { recursive: true, force: true });
  await build({
    ...common,
    // `tune` finds its worker by this name, beside its own chunk.
    entryPoints: { lowtide: 'cli/lowtide.ts', 'tune-worker': 'cli/commands/tune-worker.ts' },
    outdir: 'dist/cli',
    plugins: [withoutGeneratedApi],
  });
}

try {
  mkdirSync('dist', { recursive: true });
  // The command comes first, so that it is there to help with a bad config.
  await buildCommand();
  const source = readSource();
  await Promise.all(FUNCTION_NAMES.map(buildFunction));
  putBesideBundles('.', source);
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
