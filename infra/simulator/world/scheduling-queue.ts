import { SECOND } from '../../../core/model/duration.ts';
import type { Pod } from '../../../core/model/pod.ts';
import { sortBy } from '../../../core/support/collections.ts';

/** kube-scheduler's defaults. The back-off doubles with each refusal. */
const BACKOFF = { first: SECOND, longest: 10 * SECOND };

interface Entry {
  readonly refusals: number;
  /** Rises with each refusal of any pod, as the time of that refusal does in a cluster. */
  readonly turn: number;
  /** In whole seconds. */
  readonly backoffEnds: number;
}

/**
 * The order in which kube-scheduler 1.33 and later tries pods. A refused pod goes to the back, and is tried again when
 * room may have been made. Those whose back-off is over come first, by priority and then in turn. The others follow at
 * once, as their back-offs end, so a new pod overtakes one that has often been refused.
 */
export class SchedulingQueue {
  /** By UID. */
  private entries = new Map<string, Entry>();
  private turns = 0;

  inOrder(waiting: readonly Pod[], now: number): Pod[] {
    const second = Math.floor(now / SECOND);
    return sortBy(waiting, ({ uid, spec, createdAt, nominatedNodeName }) => {
      const { backoffEnds = -Infinity, turn = Infinity } = this.entries.get(uid) ?? {};
      // A nominated pod keeps its room from its equals, wherever it stands in the queue.
      const backsOff = backoffEnds >= second && !nominatedNodeName;
      return [backsOff ? backoffEnds : -Infinity, -spec.priority, !nominatedNodeName, turn, createdAt];
    });
  }

  /** Takes all the pods that still wait, in the order tried. Unless `retried`, only the new ones count as refused. */
  keep(refused: readonly Pod[], now: number, retried: boolean): void {
    const entries = refused.map(({ uid }): [string, Entry] => {
      const before = this.entries.get(uid);
      if (before && !retried) return [uid, before];
      const refusals = before?.refusals ?? 0;
      const backoffEnds = Math.floor((now + Math.min(BACKOFF.first * 2 ** refusals, BACKOFF.longest)) / SECOND);
      return [uid, { refusals: refusals + 1, turn: ++this.turns, backoffEnds }];
    });
    this.entries = new Map(entries);
  }
}
