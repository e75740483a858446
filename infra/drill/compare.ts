import { differenceBy } from 'es-toolkit';
import type { Template } from '../../core/groups/template.ts';
import { INSTANCE_TYPE } from '../../core/model/names.ts';
import type { Node } from '../../core/model/node.ts';
import { formatAmount } from '../../core/model/quantity.ts';
import { formatTaint, isTransientTaint } from '../../core/model/taint.ts';
import { own } from '../../core/support/collections.ts';

export interface Comparison {
  readonly what: string;
  readonly predicted: string;
  readonly real: string;
  /** Pods that were planned for such a node might not run on it. */
  readonly matters: boolean;
}

const NONE = 'none';

/** Every predicted amount, and the labels and taints that differ. */
export function compareNode(template: Template, node: Node): Comparison[] {
  const predicted = template.byType.get(node.labels[INSTANCE_TYPE] ?? '') ?? template.shape;
  const amounts = Object.entries(predicted.allocatable).map(([what, amount]) => {
    const real = own(node.allocatable, what) ?? 0;
    return { what, predicted: formatAmount(what, amount), real: formatAmount(what, real), matters: real < amount };
  });
  const labels = Object.entries(predicted.labels)
    .filter(([key, value]) => own(node.labels, key) !== value)
    .map(([key, value]) => ({
      what: `label ${key}`,
      predicted: value,
      real: own(node.labels, key) ?? NONE,
      matters: true,
    }));
  const lasting = node.taints.filter((taint) => !isTransientTaint(taint));
  const unexpected = differenceBy(lasting, predicted.taints, formatTaint).map((taint) => ({
    what: 'taint',
    predicted: NONE,
    real: formatTaint(taint),
    matters: taint.effect !== 'PreferNoSchedule',
  }));
  const absent = differenceBy(predicted.taints, lasting, formatTaint).map((taint) => ({
    what: 'taint',
    predicted: formatTaint(taint),
    real: NONE,
    matters: false,
  }));
  return [...amounts, ...labels, ...unexpected, ...absent];
}
