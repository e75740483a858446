import { uniq } from 'es-toolkit';
import type { Pool } from '../../groups/pool.ts';
import type { Layer, Source } from '../../groups/sources/layer.ts';
import type { Template } from '../../groups/template.ts';
import { ZONE } from '../../model/names.ts';
import { formatAmount } from '../../model/quantity.ts';
import { formatTaint, type Taint, taintId } from '../../model/taint.ts';
import { own, sortBy } from '../../support/collections.ts';
import { listOf } from '../../support/text.ts';

/** One thing that Lowtide holds true of a pool's next node. */
export interface Fact {
  readonly kind: 'allocatable' | 'attach limit' | 'label' | 'taint' | 'start-up taint' | 'unknown';
  readonly name: string;
  readonly value?: string;
  readonly sources: readonly (Source | 'group' | 'static pods')[];
}

/** The sources of the highest layer that says it, for each of these types. */
const sourcesOf = ({ basis }: Template, says: (layer: Layer) => unknown, types = [...basis.keys()]): Source[] =>
  uniq(types.flatMap((type) => basis.get(type)?.layers.findLast(says)?.from ?? []));

/** A mixed group is planned by its smallest type, so that one's sources count. */
function amounts({ memory }: Pool, template: Template, field: 'allocatable' | 'attachLimits'): Fact[] {
  return Object.entries(template.shape[field] ?? {}).map(([name, amount]) => {
    const smallest = [...template.byType].filter(([, shape]) => shape[field]?.[name] === amount).map(([type]) => type);
    const sources = sourcesOf(template, (layer) => layer[field]?.[name] !== undefined, smallest);
    return {
      kind: field === 'allocatable' ? 'allocatable' : 'attach limit',
      name,
      value: formatAmount(name, amount),
      sources: field === 'allocatable' && memory.staticPods?.[name] ? [...sources, 'static pods'] : sources,
    };
  });
}

function labels({ group }: Pool, template: Template): Fact[] {
  const shapes = [...template.byType.values()];
  const facts = uniq(shapes.flatMap((shape) => Object.keys(shape.labels))).map(
    (name): Fact => ({
      kind: 'label',
      name,
      value: oneOf(shapes.map((shape) => own(shape.labels, name) ?? 'none')),
      sources: sourcesOf(template, (layer) => own(layer.labels ?? {}, name) !== undefined),
    }),
  );
  // The zone that a node is launched in outranks whatever else names one.
  const zone: Fact = { kind: 'label', name: ZONE, value: oneOf(group.zones), sources: ['group'] };
  return [...facts.filter(({ name }) => name !== ZONE), zone];
}

function oneOf(values: readonly string[]): string {
  const distinct = uniq(values);
  return distinct.length > 1 ? `one of ${listOf(distinct, 6)}` : (distinct[0] ?? '');
}

/** Each label, taint and amount of a pool's next node, with where it came from. */
export function factsOf(pool: Pool): Fact[] {
  const { template } = pool;
  if (!template) return [];
  const taints = (kind: Fact['kind'], list: readonly Taint[]) =>
    list.map((taint) => ({
      kind,
      name: formatTaint(taint),
      sources: sourcesOf(template, (layer) => layer.taints?.some((it) => taintId(it) === taintId(taint))),
    }));
  const unknown = [...template.basis.values()].flatMap(
    ({ declaration }) => declaration.template.userData?.unknown ?? [],
  );
  return [
    amounts(pool, template, 'allocatable'),
    amounts(pool, template, 'attachLimits'),
    labels(pool, template),
    taints('taint', template.shape.taints),
    taints('start-up taint', template.startupTaints),
    uniq(unknown).map((name): Fact => ({ kind: 'unknown', name, value: 'set at boot', sources: ['user data'] })),
  ].flatMap((facts: Fact[]) => sortBy(facts, ({ name }) => [name]));
}
