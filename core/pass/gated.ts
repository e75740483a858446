import { Gate } from '../gate/gate.ts';
import { asking } from '../gate/money.ts';
import { recordKeyOf, watched } from '../groups/watched.ts';
import type { Action } from '../model/action.ts';
import type { Ports } from '../ports.ts';
import type { State } from '../stored/state.ts';
import type { Unjoined } from '../stored/unjoined.ts';
import type { Written } from '../stored/written.ts';
import { own } from '../support/collections.ts';
import type { Execution } from './execution.ts';
import { readForGate } from './read-group.ts';

/** Puts the gate between a plan and the ports. */
export function gated(
  ports: Ports,
  given: Omit<Execution, keyof Ports | 'gate'>,
  { unjoined = {}, written }: Pick<State, 'unjoined' | 'written'>,
): Execution {
  const { stopAt } = given;
  const readPool = (name: string) => readForGate(execution, name);
  const execution: Execution = {
    ...ports,
    ...given,
    gate: new Gate({ ...ports, readPool, unjoined, written, stopAt }),
  };
  return execution;
}

/** The gate's records, with a request noted for each of these pools. */
export function withRequests(
  unjoined: Record<string, Unjoined>,
  requests: Iterable<readonly [pool: string, at: number]>,
  { snapshot, config }: Pick<Execution, 'snapshot' | 'config'>,
): Record<string, Unjoined> {
  const noted = Array.from(requests).flatMap(([name, at]) => {
    const [key, pool] = [recordKeyOf(name), watched(name, snapshot, config)];
    return pool ? [[key, asking(own(unjoined, key), pool, at)] as const] : [];
  });
  return { ...unjoined, ...Object.fromEntries(noted) };
}

/** What the gate may have written, should the pass die before it can say. */
export function withIntended(written: Written | undefined, actions: readonly Action[], at: number): Written {
  const { sizes, terminated } = { sizes: { ...written?.sizes }, terminated: { ...written?.terminated } };
  for (const action of actions) {
    if (action.type === 'terminate') terminated[action.instance] = at;
    if (action.type === 'resize')
      sizes[action.pool] = { size: Math.max(action.to, own(sizes, action.pool)?.size ?? 0), at };
  }
  return { sizes, terminated };
}
