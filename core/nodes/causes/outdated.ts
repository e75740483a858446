import type { Catalog } from '../../model/catalog.ts';
import { reason } from '../../model/reason.ts';
import { own } from '../../support/collections.ts';
import type { Candidate } from '../candidates.ts';
import type { Cause } from './cause.ts';

/** What the group would launch in its place, if that is known to be something else. */
function difference({ instance, pool: { group } }: Candidate, { templates, problems }: Catalog): string | undefined {
  const ofType = group.options.filter(({ type }) => type === instance.type);
  const options = ofType.length ? ofType : group.options;
  // After a failed read, an alias may stand for a version that is newer than the known one.
  if (problems.length && options.some(({ template }) => template.includes('$'))) return undefined;
  // A name or an alias that could not be resolved may well be what the instance came from.
  const current = options.map(({ template }) => own(templates, template)?.id ?? template);
  if (!instance.template || [instance.template, ...current].some((id) => /\$|^name\//.test(id)) || !current.length)
    return undefined;
  return current.includes(instance.template)
    ? undefined
    : `It is of ${instance.template}, and its group now launches ${current[0]}.`;
}

export const outdated: Cause = {
  name: 'outdated',
  // A node that took new builds whenever one was pending would never be done with them.
  reopens: 'last-resort',
  waits: 'settle',
  pods: 'evicted',
  handsOver: true,
  expires(candidate, { snapshot }) {
    const message = candidate.pool.settings.replace.outdated && difference(candidate, snapshot.catalog);
    return message ? reason('Outdated', message) : undefined;
  },
};
