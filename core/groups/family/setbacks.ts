import type { MemberName } from '../../model/family-names.ts';
import { parseMemberName } from '../../model/family-names.ts';
import type { Backoff, BackoffCause } from '../../stored/state.ts';
import { describeBackoff } from '../backoff.ts';
import type { Pool } from '../pool.ts';

/** What the failures of some of a family's groups say about the others, so that a fault is not tried in each in turn. */

export interface Setback {
  /** Otherwise the group is only tried last. */
  readonly bars: boolean;
  readonly why: string;
}

/** So many stock-outs speak for a zone's market, and for the whole market. */
const STOCK_OUTS = { zone: 2, market: 4 };

export interface Failure {
  readonly pool: Pool;
  readonly backoff: Backoff;
}

/** `failures` are the back-offs in force. */
export function setbackOf({ name, group, family, retired }: Pool, failures: readonly Failure[]): Setback | undefined {
  const here = family && parseMemberName(name);
  if (!here) return undefined;
  if (retired) return { bars: true, why: 'its group is of an earlier launch template or config' };
  const known = failures.flatMap((it) =>
    it.pool.family === family ? { ...it, ...(parseMemberName(it.pool.name) as MemberName) } : [],
  );
  type Known = (typeof known)[number];
  const sameMarket = ({ market }: Known) => market === here.market;
  const sameZone = ({ zone }: Known) => zone === here.zone;
  const atLeast = (count: number, causes: readonly BackoffCause[], applies: (it: Known) => unknown = () => true) =>
    known.filter((it) => causes.includes(it.backoff.cause) && applies(it))[count - 1];
  const barring =
    atLeast(1, ['no-join']) ??
    atLeast(1, ['quota'], sameMarket) ??
    atLeast(1, ['addresses'], sameZone) ??
    // One failure may be of a type that the zone or the image does not support.
    atLeast(2, ['template'], sameMarket) ??
    atLeast(2, ['refused'], ({ pool }) => group.absent && pool.group.absent);
  const stockOuts: BackoffCause[] = ['capacity', 'unknown', 'timeout'];
  const cause =
    barring ??
    atLeast(STOCK_OUTS.zone, stockOuts, (it) => sameMarket(it) && sameZone(it)) ??
    atLeast(STOCK_OUTS.market, stockOuts, sameMarket);
  return cause && { bars: barring !== undefined, why: describeBackoff(cause.backoff).replace(/\.$/, '') };
}
