import type { Catalog } from '../model/catalog.ts';
import type { Instance } from '../model/group.ts';
import { own } from '../support/collections.ts';
import type { Pool } from './pool.ts';

/** For an instance of the current version, whose image an SSM parameter may have moved on from. */
function imageDifference({ id, template = '' }: Instance, { parameterImages }: Catalog): string | undefined {
  const current = own(parameterImages?.templates ?? {}, template);
  const running = own(parameterImages?.instances ?? {}, id);
  if (!current || current.inDoubt || !running || running.image === current.image) return undefined;
  // The group launched this one though the parameter had changed, so its successor might be no different.
  if ((running.launchedAt ?? 0) > current.since) return undefined;
  return `It runs ${running.image}, and its group now launches ${current.image}.`;
}

/** What the group would launch in its place, if that is known to be something else. */
export function driftOf(instance: Instance, { group, family }: Pool, catalog: Catalog): string | undefined {
  if (family?.templateId && instance.template && instance.template !== family.templateId)
    return `It is of ${instance.template}, and its pool now launches ${family.templateId}.`;
  const { templates, problems } = catalog;
  const ofType = group.options.filter(({ type }) => type === instance.type);
  const options = ofType.length ? ofType : group.options;
  // After a failed read, an alias may stand for a version that is newer than the known one.
  if (problems.length && options.some(({ template }) => template.includes('$'))) return undefined;
  // A name or an alias that could not be resolved may well be what the instance came from.
  const current = options.map(({ template }) => own(templates, template)?.id ?? template);
  if (!instance.template || [instance.template, ...current].some((id) => /\$|^name\//.test(id)) || !current.length)
    return undefined;
  if (!current.includes(instance.template))
    return `It is of ${instance.template}, and its group now launches ${current[0]}.`;
  return options.some(({ image }) => image) ? undefined : imageDifference(instance, catalog);
}
