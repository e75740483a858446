import { tally } from '../support/collections.ts';

/** Enough for a large workload, and a bound for one that trials keep moving. */
const MOST_NOTED = 2048;

/** How many pods of a class each host holds. Few classes are ever asked, so changes are only noted until then. */
export class PodsByHost<Host> implements Iterable<[Host, number]> {
  private counts?: Map<Host, number>;
  private readonly noted: (Host | number)[] = [];

  add(host: Host, change: number): void {
    if (this.noted.push(host, change) >= MOST_NOTED) this.addUp();
  }

  [Symbol.iterator]() {
    return this.addUp().entries();
  }

  private addUp(): Map<Host, number> {
    const { noted } = this;
    this.counts ??= new Map();
    for (let i = 0; i < noted.length; i += 2) tally(this.counts, noted[i] as Host, noted[i + 1] as number);
    noted.length = 0;
    return this.counts;
  }
}
