import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const setupFiles = ['test/support/isolate.ts'];

export default defineConfig({
  test: {
    globalSetup: ['test/support/temporary-folder.ts'],
    // Many tests wait for a timer or a child process, so there is work for more workers than cores.
    maxWorkers: availableParallelism() + 1,
    projects: [
      {
        test: {
          name: 'unit',
          setupFiles,
          exclude: ['test/e2e/**', 'test/installed/**'],
          include: ['test/**/*.test.ts'],
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'e2e',
          setupFiles,
          include: ['test/e2e/**/*.test.ts'],
          globalSetup: ['test/e2e/support/tools.ts'],
          // Each file starts a control plane of its own, and two do not fit on a small machine.
          fileParallelism: false,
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
