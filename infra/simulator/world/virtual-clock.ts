import { setImmediate } from 'node:timers/promises';
import type { Clock } from '../../../core/ports.ts';

/** A turn of the event loop costs more than most instants, but signals and messages need one now and then. */
const TURNS_IN_A_ROW = 100;

/** A tick that a microtask asks for comes when no microtask is left. */
const promisesAtRest = () => new Promise((resolve) => Promise.resolve().then(() => process.nextTick(resolve)));

/** Time that jumps from one timer to the next. Simulated calls take none, so a run replays exactly. */
export class VirtualClock implements Clock {
  private time: number;
  private turns = 0;
  /** Latest first. */
  private readonly timers: { at: number; run: () => void; routine: boolean }[] = [];

  constructor(start: number) {
    this.time = start;
  }

  now(): number {
    return this.time;
  }

  /** A `routine` timer recurs for ever, and of itself changes nothing in the world. */
  at(time: number, run: () => void, routine = false): void {
    const at = Math.max(time, this.time);
    this.timers.splice(this.timers.findLastIndex((timer) => timer.at > at) + 1, 0, { at, run, routine });
  }

  nextChangeAt(): number {
    return this.timers.findLast(({ routine }) => !routine)?.at ?? Infinity;
  }

  sleep(milliseconds: number): Promise<void> {
    return new Promise((resolve) => this.at(this.time + milliseconds, resolve));
  }

  /** `afterEach` runs when the timers of one instant, and all that they set going, have come to rest. */
  async runUntil(end: number, afterEach: () => void): Promise<void> {
    for (;;) {
      await (++this.turns % TURNS_IN_A_ROW ? promisesAtRest() : setImmediate());
      afterEach();
      const next = this.timers.at(-1);
      if (!next || next.at > end) break;
      this.time = next.at;
      while (this.timers.at(-1)?.at === this.time) this.timers.pop()?.run();
    }
    this.time = Math.max(this.time, end);
  }
}
