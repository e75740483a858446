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

/** The forwarder's heap follows the cluster's churn. Only a cluster that is known to be small gets Lambda's least. */
export function forwarderMemoryOf(config: Pick<Config, 'maxNodes' | 'params'>): number {
  if (memorySizeOf(config) > memoryFor(0)) return memorySizeOf(config) > memoryFor(3000) ? 384 : 256;
  return (config.maxNodes ?? Infinity) <= 100 ? 128 : 192;
}
