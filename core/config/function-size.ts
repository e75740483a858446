import type { Config } from './config.ts';

/** Lambda gives a function CPU in proportion to its memory, and a whole core at 1,769 MB. */
export function memoryFor(nodes: number): number {
  if (nodes <= 1000) return 640;
  // A new account's quota allows no more.
  return nodes <= 3000 ? 1769 : 3008;
}

/** In MB, of the functions that run passes. */
export const memorySizeOf = ({ maxNodes = 0, params }: Pick<Config, 'maxNodes' | 'params'>): number =>
  params?.memorySize ?? memoryFor(maxNodes);
