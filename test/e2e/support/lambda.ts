import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { forwarderMemoryOf, memorySizeOf } from '../../../core/config/function-size.ts';
import { tool } from './tools.ts';

/** Too short for follow-ups, so that an invocation is one pass. */
const ONE_PASS = 44_000;

/** The limits that the Lambda runtime gives Node's heap in a function of this many MB. */
export const heapLimits = (size) => [
  `--max-semi-space-size=${Math.floor(size / 20)}`,
  `--max-old-space-size=${Math.floor(size * 0.9)}`,
];

/** A bundled function on the Lambda runtime's Node. Like Lambda, it reuses an idle process and otherwise starts one. */
export class Lambda {
  all = new Set();
  idle = [];
  logs = '';
  folder = 'dist/functions';

  constructor(name, env, flags = []) {
    const execArgv = [
      ...heapLimits(name === 'forwarder' ? forwarderMemoryOf({ maxNodes: 100 }) : memorySizeOf({})),
      ...flags,
    ];
    Object.assign(this, { name, execArgv, env: { ...process.env, AWS_ACCESS_KEY_ID: name, ...env } });
  }

  async warm() {
    const bundle = resolve(this.folder, this.name, 'index.js');
    const child = fork('test/e2e/support/runtime.mjs', [bundle], {
      execPath: tool('node'),
      execArgv: this.execArgv,
      env: this.env,
      silent: true,
    });
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (data) => {
        this.logs += data;
      });
    }
    this.all.add(child);
    await this.replyOf(child);
    this.idle.push(child);
  }

  replyOf(child) {
    return new Promise((done, fail) => {
      const died = () => fail(new Error(`The ${this.name} process ended.\n${this.logs.slice(-2000)}`));
      child.once('exit', died).once('message', (message) => {
        child.off('exit', died);
        done(message);
      });
    });
  }

  async invoke(event = {}, timeout = ONE_PASS) {
    while (!this.idle.length) await this.warm();
    const child = this.idle.pop();
    child.send({ event, timeout, id: randomUUID() });
    const { result, error, ...memory } = await this.replyOf(child);
    this.memory = memory;
    this.idle.push(child);
    if (error) throw new Error(error);
    return result;
  }

  /** Ends every process, so that the next invocation remembers nothing. */
  kill() {
    for (const child of this.all) child.kill('SIGKILL');
    this.all.clear();
    this.idle = [];
  }
}
