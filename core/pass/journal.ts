import { type Action, summarize } from '../model/action.ts';
import { HOUR } from '../model/duration.ts';
import type { Decision } from '../ports.ts';
import type { State } from '../stored/state.ts';
import { own, pickBy } from '../support/collections.ts';
import { fingerprint } from '../support/text.ts';
import type { Result } from './carry-out.ts';
import { decisionsOf } from './decisions.ts';

export const keyOf = (action: Action): string => fingerprint(`${action.type} ${summarize(action)}`);

/** Makes one pass's log entries, so that passes which change nothing do not fill the log. */
export class Journal {
  private readonly state: State;
  private readonly at: number;
  private readonly author: string;

  constructor(state: State, at: number, author: string) {
    this.state = state;
    this.at = at;
    this.author = author;
    state.fruitless = pickBy(state.fruitless ?? {}, ({ since }) => at - since < HOUR);
  }

  /** What would have been done, once for as long as it stays the same. */
  observe(actions: readonly Action[], why: string | undefined, light: boolean): Decision[] {
    const before = new Set(this.state.observed);
    // A light read plans only part of what a full one does, so it must not make the rest look new again.
    this.state.observed = [...new Set([...(light ? before : []), ...actions.map(keyOf)])];
    const news = actions.filter((action) => !before.has(keyOf(action)));
    return decisionsOf(news, 'observed', this.at, `${this.author} observed`).map((it) => ({ ...it, detail: why }));
  }

  /** Another try at what came to nothing takes the earlier entry's place. */
  intend(actions: readonly Action[]): Decision[] {
    return decisionsOf(actions, 'intended', this.at, this.author).map((decision, i) => ({
      ...decision,
      id: this.earlierTry(actions[i] as Action)?.id ?? decision.id,
    }));
  }

  /** Notes what came of an action. Returns whether that is news, and not the same failure again. */
  conclude(action: Action, { id }: Decision, { hindrance }: Result): boolean {
    const earlier = this.earlierTry(action);
    const { fruitless = {} } = this.state;
    if (hindrance) fruitless[keyOf(action)] = earlier ?? { id, since: this.at };
    else delete fruitless[keyOf(action)];
    return !(hindrance && earlier);
  }

  private earlierTry(action: Action) {
    return own(this.state.fruitless ?? {}, keyOf(action));
  }
}
