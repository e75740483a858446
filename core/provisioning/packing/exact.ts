import { sumBy } from 'es-toolkit';
import { type Equivalents, equivalentsByRank } from './equivalents.ts';
import type { Offering, Stock } from './offering.ts';
import { isInStock } from './offering.ts';
import { type Effort, eachPattern, type Pattern } from './patterns.ts';
import { priceOf, type RankedNeed } from './ranking.ts';

/** Dearer than any node, so placing a pod always comes before saving money. */
const UNPLACED = 1e6;

export interface Purchase {
  readonly group: Equivalents;
  readonly pattern: Pattern;
}

interface Solution {
  readonly cost: number;
  readonly step?: Purchase;
  readonly rest?: Solution;
}

/** How many combinations of remaining counts there are. */
export const problemSize = (needs: readonly RankedNeed[]): number =>
  needs.reduce((size, { need }) => size * (need.remaining + 1), 1);

/**
 * The cheapest nodes for a small set of plain needs, by dynamic programming over the counts that remain.
 * Undefined if that takes more than the effort allowed.
 */
export function cheapestNodes(
  needs: readonly RankedNeed[],
  groups: readonly Equivalents[],
  overall: Stock,
  effort: Effort,
): Purchase[] | undefined {
  const pods = sumBy(needs, ({ need }) => need.remaining);
  // Counting vCPUs too would multiply the states. If they run out, the packer goes on greedily.
  const counted = (draws: Offering['draws']) => draws.flatMap(({ stock, amount }) => (amount === 1 ? stock : []));
  const stocks = new Set([
    overall,
    ...groups.flatMap(({ offerings }) => offerings.flatMap(({ stock, draws }) => [stock, ...counted(draws)])),
  ]);
  // A family's group holds no more than its maxCpu allows, so its own stock is not counted either.
  const ofFamilies = new Set(
    groups.flatMap(({ offerings }) =>
      offerings.flatMap(({ pool, route, stock }) => (pool.family && route === 'launch' ? stock : [])),
    ),
  );
  const scarce = [...stocks].filter((it) => it.left < pods && !ofFamilies.has(it));
  const solved = new Map<string | number, Solution>();
  const choicesFor = (ranked: RankedNeed) => (overall.left > 0 ? equivalentsByRank(groups, ranked)[0] : undefined);
  // While no stock can run out, each need's choices never change.
  const plentiful = scarce.length ? undefined : needs.map(choicesFor);

  /** The counts as the digits of one number, and what is left of any stock that may run out. */
  function keyOf(wanted: readonly number[]): string | number {
    const counts = needs.reduce((key, { need }, i) => key * (need.remaining + 1) + (wanted[i] ?? 0), 0);
    if (plentiful) return counts;
    const total = sumBy(wanted, (count) => count);
    return `${counts}|${scarce.map(({ left }) => Math.min(left, total))}`;
  }

  function solve(wanted: readonly number[]): Solution {
    const seed = wanted.findIndex((count) => count > 0);
    const ranked = needs[seed];
    if (!ranked || effort.left <= 0) return { cost: 0 };
    const key = keyOf(wanted);
    const known = solved.get(key);
    if (known) return known;

    const choices = plentiful ? plentiful[seed] : choicesFor(ranked);
    let best: Solution = { cost: Infinity };
    if (!choices) {
      const rest = solve(wanted.with(seed, 0));
      best = { cost: rest.cost + UNPLACED * (wanted[seed] ?? 0), rest };
    }
    for (const group of choices ?? []) {
      const { stock, draws } = group.offerings.find(isInStock) ?? group.offering;
      const used = [overall, stock, ...counted(draws)].filter((it) => !ofFamilies.has(it));
      for (const it of used) it.left--;
      eachPattern(group.offering, needs, wanted, effort, (pattern) => {
        const rest = solve(wanted.map((count, i) => count - (pattern[i] ?? 0)));
        const cost = priceOf(group.offering) + rest.cost;
        if (cost < best.cost - 1e-7) best = { cost, step: { group, pattern: [...pattern] }, rest };
      });
      for (const it of used) it.left++;
    }
    solved.set(key, best);
    return best;
  }

  const steps: Purchase[] = [];
  let solution: Solution | undefined = solve(needs.map(({ need }) => need.remaining));
  for (; solution; solution = solution.rest) if (solution.step) steps.push(solution.step);
  return effort.left > 0 ? steps : undefined;
}
