import { own } from '../support/collections.ts';
import { InputError } from '../support/errors.ts';
import { truncate } from '../support/text.ts';

export type Labels = Readonly<Record<string, string>>;

export interface Requirement {
  readonly key: string;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
  readonly values: readonly string[];
}

/** Every requirement must hold, so the empty selector matches everything. */
export type Selector = readonly Requirement[];

/** One of the terms must hold. */
export type NodeSelector = readonly Selector[];

export const MATCH_NOTHING: Selector = [{ key: '', operator: 'In', values: [] }];

/** The key under which `matchFields` reaches a node's name. No label can be called this. */
export const NODE_NAME_FIELD = '.metadata.name';

/** As Go parses a 64-bit integer. A sign is out too, because a bound must also be a valid label value. */
function integerOf(text: string | undefined): bigint | undefined {
  const value = text !== undefined && /^\d+$/.test(text) ? BigInt(text) : undefined;
  return value !== undefined && value < 2n ** 63n ? value : undefined;
}

/** False unless the label and the one bound are both integers. */
function compares({ operator, values }: Requirement, label: string): boolean {
  const [value, bound] = [integerOf(label), integerOf(values[0])];
  if (value === undefined || bound === undefined || values.length !== 1) return false;
  return operator === 'Gt' ? value > bound : value < bound;
}

export function holds(requirement: Requirement, value: string | undefined): boolean {
  const { operator, values } = requirement;
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  switch (operator) {
    case 'In':
      return values.includes(value);
    case 'NotIn':
      return !values.includes(value);
    case 'Exists':
      return true;
    case 'DoesNotExist':
      return false;
    case 'Gt':
    case 'Lt':
      return compares(requirement, value);
  }
}

export function matches(selector: Selector, labels: Labels, nodeName?: string): boolean {
  for (const requirement of selector) {
    const value = requirement.key === NODE_NAME_FIELD ? nodeName : own(labels, requirement.key);
    if (!holds(requirement, value)) return false;
  }
  return true;
}

export function matchesNode(terms: NodeSelector, node: { name: string; labels: Labels }): boolean {
  for (const term of terms) if (matches(term, node.labels, node.name)) return true;
  return false;
}

export const selectorOf = (labels: Labels): Selector =>
  Object.entries(labels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));

/** Reads `k=v,k2=v2`, as in a namespace's node-selector annotation. */
export function parseLabels(text: string): Labels {
  const pairs = text.split(',').filter((pair) => pair.trim());
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, key, value = ''] = /^([\w./-]+) *= *([\w.-]*)$/.exec(pair.trim()) ?? [];
      if (!key) throw new InputError(`"${truncate(pair, 60)}" is not a label; write it like team=ci`);
      return [key, value];
    }),
  );
}

/** In the syntax of `kubectl -l`. */
export function formatSelector(selector: Selector): string {
  const format = ({ key, operator, values }: Requirement) => {
    if (operator === 'Exists') return key;
    if (operator === 'DoesNotExist') return `!${key}`;
    if (operator === 'Gt' || operator === 'Lt') return `${key}${operator === 'Gt' ? '>' : '<'}${values[0]}`;
    if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`;
    return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  };
  return selector.map(format).join(',');
}
