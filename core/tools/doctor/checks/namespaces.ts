import { mapKeys } from 'es-toolkit';
import { NAMESPACE_NODE_SELECTOR } from '../../../model/names.ts';
import { objectKey, qualifiedName } from '../../../model/pod.ts';
import { formatAmount, parseAmount } from '../../../model/quantity.ts';
import { formatSelector, selectorOf } from '../../../model/selector.ts';
import { sortBy } from '../../../support/collections.ts';
import { yamlText } from '../../../support/quoting.ts';
import { holdsAtCeiling, REQUEST_KEYS } from '../../../workloads/quotas.ts';
import { type Check, type Examination, placesFor, shrinks } from '../examination.ts';
import { setTemplateTags } from '../fixes.ts';

/** The pools that its node selector names or, without one, that its pods run in. */
function poolsOf(namespace: string, examination: Examination) {
  const { snapshot, residents } = examination;
  const isBound = snapshot.namespaces.some(({ name, nodeSelector }) => name === namespace && nodeSelector);
  const users = isBound
    ? placesFor(namespace, examination)
    : residents.filter(({ pod }) => pod.namespace === namespace);
  return [...new Set(users.flatMap(({ pool }) => pool ?? []))];
}

export const quotaBelowCeiling: Check = (examination) => {
  const { snapshot, config } = examination;
  return snapshot.quotas.flatMap((quota) => {
    if (config.quotas.some(({ name }) => name === qualifiedName(quota))) return [];
    const caps = poolsOf(quota.namespace, examination)
      .filter(shrinks)
      .flatMap((pool) => {
        const holds = holdsAtCeiling({ ...pool, ceiling: { ...pool.ceiling, size: pool.most } }, snapshot) ?? {};
        return Object.entries(REQUEST_KEYS).flatMap(([key, resource]) => {
          const value = quota.values[key];
          const held = holds[resource];
          if (value === undefined || !held) return [];
          return { pool, key, value, held: formatAmount(resource, held), share: parseAmount(resource, value) / held };
        });
      });
    const [tightest] = sortBy(caps, ({ share }) => [share]);
    // A quota that was rounded down from the pool's size is no fault.
    if (!tightest || tightest.share >= 0.95) return [];
    const { pool, key, value, held } = tightest;
    return {
      code: 'QuotaBelowCeiling',
      object: objectKey(quota),
      consequence: `It caps ${key} at ${value}, while ${pool.name} holds ${held} at its ceiling of ${pool.most}. Pods past the cap are refused and never become pending, so the pool does not grow for them.`,
      advice: 'Have it follow the pool, at the share that you want, in lowtide.yaml',
      fix: `quotas:\n  - name: ${yamlText(qualifiedName(quota))}\n    pool: ${yamlText(pool.name)}\n    percent: 100`,
    };
  });
};

export const selectorMatchesNoPool: Check = (examination) =>
  examination.snapshot.namespaces.flatMap(({ name, nodeSelector }) => {
    const { pools } = examination;
    // A pool of unknown shape might match.
    if (!nodeSelector || !pools.length || pools.some(({ template }) => !template)) return [];
    if (placesFor(name, examination).length) return [];
    return {
      code: 'SelectorMatchesNoPool',
      object: `Namespace ${name}`,
      consequence: `Its ${NAMESPACE_NODE_SELECTOR} is ${formatSelector(selectorOf(nodeSelector))}, which no pool and no node matches, so nothing is launched for its pods.`,
      advice: "Correct the annotation or, if a group's nodes do get these labels, say so in its tags",
      fix: setTemplateTags(
        'MY-GROUP',
        mapKeys(nodeSelector, (_, key) => `label/${key}`),
      ),
    };
  });
