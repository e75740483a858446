import { roomByResources } from '../../scheduling/predicates/resources.ts';
import type { Offering } from './offering.ts';
import type { RankedNeed } from './ranking.ts';

/** How many pods of each need go on one node. */
export type Pattern = readonly number[];

/** Limits a search by the steps it takes, which unlike time gives the same plan on every machine. */
export interface Effort {
  left: number;
}

/**
 * Visits the ways to fill one node with at least one pod of the first need that has any `wanted`, beginning with
 * first-fit decreasing, which is always reached. `visit` must copy a pattern to keep it.
 */
export function eachPattern(
  offering: Offering,
  needs: readonly RankedNeed[],
  wanted: readonly number[],
  effort: Effort,
  visit: (pattern: Pattern, value: number) => void,
): void {
  const free = [...offering.sample.free];
  const pattern = needs.map(() => 0);
  const limits = needs.map(({ fits }, i) => Math.min(wanted[i] ?? 0, fits.get(offering)?.most ?? 0));
  const seed = wanted.findIndex((count) => count > 0);
  const last = limits.findLastIndex((limit) => limit > 0);

  const fill = (from: number, value: number): void => {
    for (let i = from; i <= last; i++) {
      effort.left--;
      const ranked = needs[i];
      const most = ranked && limits[i] ? Math.min(limits[i] ?? 0, roomByResources(ranked.need.podClass, free)) : 0;
      if (!ranked || most === 0) continue;
      if (ranked.conflicts.size && needs.some(({ need }, j) => pattern[j] && ranked.conflicts.has(need))) continue;
      const take = (count: number) => {
        for (const { index, amount } of ranked.need.podClass.requests)
          free[index] = (free[index] ?? 0) - amount * count;
      };
      // Taking fewer of the last need could only leave room unused.
      const fewest = i === last ? most : Number(i === seed);
      for (let count = most; count >= fewest && (count === most || effort.left > 0); count--) {
        pattern[i] = count;
        take(count);
        fill(i + 1, value + count * ranked.value);
        take(-count);
      }
      pattern[i] = 0;
      return;
    }
    visit(pattern, value);
  };
  if (limits[seed]) fill(seed, 0);
}

/** Whether one node of the offering has room for the whole pattern. */
export function holdsPattern({ sample }: Offering, needs: readonly RankedNeed[], pattern: Pattern): boolean {
  const free = [...sample.free];
  return needs.every(({ need }, i) =>
    need.podClass.requests.every(({ index, amount }) => {
      free[index] = (free[index] ?? 0) - amount * (pattern[i] ?? 0);
      return !pattern[i] || (free[index] ?? 0) >= 0;
    }),
  );
}

const EFFORT_PER_NODE = 600;

/** The most valuable way to fill one node that a short search finds. */
export function bestPattern(offering: Offering, needs: readonly RankedNeed[], wanted: readonly number[]) {
  let best = { pattern: [] as Pattern, value: 0 };
  eachPattern(offering, needs, wanted, { left: EFFORT_PER_NODE }, (pattern, value) => {
    if (value > best.value * (1 + 1e-9)) best = { pattern: [...pattern], value };
  });
  return best;
}
