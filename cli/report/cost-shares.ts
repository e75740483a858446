import { stringify } from 'csv-stringify/sync';
import { own } from '../../core/support/collections.ts';
import { InputError } from '../../core/support/errors.ts';
import type { CostShare } from '../../infra/simulator/verdict/cost-shares.ts';
import { openApis, sourcesOf } from '../inputs.ts';

export interface ShareOptions {
  readonly by?: string;
  readonly namespaces?: string;
  readonly kubeconfig?: string;
}

/** What a namespace's cost is counted under. The record has no labels of namespaces, so they are today's. */
export async function namerFor({
  by = 'namespace',
  namespaces,
  kubeconfig,
}: ShareOptions): Promise<(namespace: string) => string> {
  if (by === 'namespace') return (namespace) => namespace;
  const { cluster } = sourcesOf(await openApis(namespaces ? [namespaces] : [], { kubeconfig }));
  const key = by.replace(/^label[:=]/, '');
  const { items } = await cluster.list('namespaces');
  const names = new Map(items.map(({ name, labels }) => [name, own(labels, key)]));
  if (![...names.values()].some(Boolean))
    throw new InputError(`--by: no namespace has the label "${key}". Give "namespace", or a label that they have.`);
  return (namespace) => names.get(namespace) ?? `(no ${key})`;
}

export const shareTable = (by: string, shares: readonly CostShare[]) => ({
  header: [by, 'Cost', 'Share'],
  rows: shares.map(({ name, cost, share }) => [name, `$${cost.toFixed(2)}`, `${(100 * share).toFixed(1)}%`]),
});

/** A spreadsheet would run a name that begins with `=`. */
export const sharesCsv = (by: string, shares: readonly CostShare[]): string =>
  stringify([[by, 'cost', 'share'], ...shares.map(({ name, cost, share }) => [name, cost, share])], {
    escape_formulas: true,
  });
