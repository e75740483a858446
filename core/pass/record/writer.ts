import { MINUTE } from '../../model/duration.ts';
import type { Entry } from '../../stored/record.ts';
import { fingerprint } from '../../support/text.ts';
import { Chain } from './chain.ts';
import type { Sighting } from './sighting.ts';

/** Each holds a whole snapshot, so passes are left out while the writes cannot keep up. */
const MOST_WAITING = 3;

export interface ScribeOptions {
  /** Unique to this process. */
  readonly writer: string;
  /** The time between scheduled passes. */
  readonly every?: number;
  append(entry: Entry): Promise<void>;
  onError(error: unknown): void;
}

/**
 * Writes the record behind the passes' backs: none waits for it, or fails with it. What it remembers is only a cache,
 * and after a restart or a failed write it begins a new chain with the whole picture.
 */
export class RecordWriter {
  private readonly options: ScribeOptions;
  private chain?: Chain;
  private chains = 0;
  private waiting = 0;
  private written = Promise.resolve();

  constructor(options: ScribeOptions) {
    this.options = options;
  }

  note(sighting: Sighting): void {
    if (this.waiting >= MOST_WAITING) return;
    this.waiting++;
    this.written = this.written.then(() => this.write(sighting));
  }

  /** For a process that is about to end or be frozen. It never rejects. */
  flush(): Promise<void> {
    return this.written;
  }

  private async write(sighting: Sighting): Promise<void> {
    const { writer, every = MINUTE, append, onError } = this.options;
    try {
      if (!this.chain?.takes(sighting.now))
        this.chain = new Chain(fingerprint(`${writer} ${this.chains++}`), sighting.now);
      await append(this.chain.next(sighting, every));
    } catch (error) {
      this.chain = undefined;
      onError(error);
    } finally {
      this.waiting--;
    }
  }
}
