import { Gate } from '../gate/gate.ts';
import { asking } from '../gate/money.ts';
import { watched } from '../pools/watched.ts';
import type { Ports } from '../ports.ts';
import type { State } from '../stored/state.ts';
import type { Unjoined } from '../stored/unjoined.ts';
import { own } from '../support/collections.ts';
import type { Execution } from './execution.ts';
import { readManagedGroup } from './read-group.ts';

/** Puts the gate between a plan and the ports. */
export function gated(
  ports: Ports,
  given: Omit<Execution, keyof Ports | 'gate'>,
  unjoined: State['unjoined'] = {},
): Execution {
  const { config, snapshot, stopAt } = given;
  const readPool = async (name: string) => watched(await readManagedGroup(execution, name), config, snapshot.catalog);
  const execution: Execution = { ...ports, ...given, gate: new Gate({ ...ports, readPool, unjoined, stopAt }) };
  return execution;
}

/** The gate's records, with a request noted for each of these pools. */
export function withRequests(
  unjoined: Record<string, Unjoined>,
  requests: Iterable<readonly [pool: string, at: number]>,
  { snapshot, config }: Pick<Execution, 'snapshot' | 'config'>,
): Record<string, Unjoined> {
  const noted = Array.from(requests).flatMap(([name, at]) => {
    const group = snapshot.groups.find((it) => it.name === name);
    return group ? [[name, asking(own(unjoined, name), watched(group, config, snapshot.catalog), at)] as const] : [];
  });
  return { ...unjoined, ...Object.fromEntries(noted) };
}
