import type { Action } from '../model/action.ts';
import type { Editable } from '../model/objects.ts';
import type { Reason } from '../model/reason.ts';
import type { Labels } from '../model/selector.ts';

/** Changes some values, and saves what they were the first time. */
export function edit(object: Editable, values: Labels, reason: Reason): Action {
  const { kind, namespace, name, resourceVersion } = object;
  const current = Object.fromEntries(Object.keys(values).map((key) => [key, object.values[key] ?? null]));
  const original = { ...current, ...object.original };
  return { type: 'edit', kind, namespace, name, resourceVersion, values, original, reason };
}

/** Puts back what `edit` changed, if anything. */
export function restore({ kind, namespace, name, resourceVersion, original }: Editable, reason: Reason): Action[] {
  return original ? [{ type: 'edit', kind, namespace, name, resourceVersion, values: original, reason }] : [];
}
