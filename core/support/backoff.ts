/** The wait after that many failures in a row, which grows with each. */
export const backoffAfter = (
  failures: number,
  { first, longest, factor = 2 }: { first: number; longest: number; factor?: number },
): number => Math.min(first * factor ** (failures - 1), longest);
