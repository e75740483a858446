import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const setupFiles = ['test/support/isolate.ts'];

/** These replace no module and change no environment, so they can share one loaded and warmed-up core. */
const SHARING = ['test/{core,cli,examples,faults}/**/*.test.ts', 'test/infra/scenarios/*.test.ts'];
const MOCKING = ['test/**/{one-round,optimum,growth-first,stages,progress}.test.ts'];

export default defineConfig({
  test: {
    globalSetup: ['test/support/temporary-folder.ts'],
    // Many tests wait for a timer or a child process, so there is work for more workers than cores.
    maxWorkers: availableParallelism() + 1,
    projects: [
      { test: { name: 'core', setupFiles, include: SHARING, exclude: MOCKING, isolate: false, testTimeout: 60_000 } },
      {
        test: {
          name: 'unit',
          setupFiles,
          exclude: ['test/{e2e,installed}/**', 'test/infra/scenarios/**'],
          include: ['test/!(core|cli|examples|faults)/**/*.test.ts', ...MOCKING],
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'e2e',
          setupFiles,
          include: ['test/e2e/**/*.test.ts'],
          globalSetup: ['test/e2e/support/tools.ts'],

          testTimeout: 240_000,
          hookTimeout: 180_000,
        },
      },
      {
        test: {
          name: 'installed',
          setupFiles,
          include: ['test/installed/*.test.ts'],
          globalSetup: ['test/e2e/support/tools.ts'],
          testTimeout: 240_000,
        },
      },
    ],
  },
});
