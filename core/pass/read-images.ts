import { mapAsync, uniq } from 'es-toolkit';
import type { Config } from '../config/config.ts';
import { poolConfigOf } from '../groups/managed.ts';
import { replaceOf } from '../groups/settings.ts';
import type { Catalog, InstanceImage, ParameterImage } from '../model/catalog.ts';
import { parameterOf } from '../model/catalog.ts';
import { SECOND } from '../model/duration.ts';
import { type Group, isMember } from '../model/group.ts';
import type { Clock, Cloud } from '../ports.ts';
import { own } from '../support/collections.ts';
import { messageOf } from '../support/errors.ts';

const FRESH_FOR = 30 * SECOND;

export const keptUpToDate = (groups: readonly Group[], config: Config): Group[] =>
  groups.filter((group) => replaceOf(config, poolConfigOf(config, group)).outdated);

/** The instances of a current template version that names its image by an SSM parameter. Others are told by version. */
function instancesByParameter(groups: readonly Group[], { templates }: Catalog) {
  return groups.flatMap(({ options, instances }) => {
    const versions = options.flatMap((option) => own(templates, option.template) ?? []).filter(parameterOf);
    return instances
      .filter(isMember)
      .flatMap(({ id, template }) => (template && versions.some((it) => it.id === template) ? { id, template } : []));
  });
}

/** Reads which image each parameter stands for today, and which ones the instances run. What fails is left in doubt. */
export async function withParameterImages(
  { cloud, clock }: { cloud: Cloud; clock: Pick<Clock, 'now'> },
  groups: readonly Group[],
  catalog: Catalog,
): Promise<Catalog> {
  const known = catalog.parameterImages;
  const wanted = instancesByParameter(groups, catalog);
  if (!wanted.length) return known ? { ...catalog, parameterImages: undefined } : catalog;
  const readAt = clock.now();
  if (known && readAt - known.readAt < FRESH_FOR) return catalog;

  const problems = new Set<string>();
  const note = (error: unknown) => void problems.add(`Images by SSM parameter are not compared. ${messageOf(error)}`);
  const templates: Record<string, ParameterImage> = {};
  await mapAsync(
    uniq(wanted.map(({ template }) => template)),
    async (template) => {
      const before = own(known?.templates ?? {}, template);
      const image = await cloud.resolveImage(template).catch(note);
      if (image) templates[template] = { image, since: before?.image === image ? before.since : clock.now() };
      else if (before) templates[template] = { ...before, inDoubt: true };
    },
    { concurrency: 5 },
  );

  // Replacing a root volume changes an instance's image, so one that would be outdated is never taken from memory.
  const instances: Record<string, InstanceImage> = {};
  const toRead: string[] = [];
  for (const { id, template } of wanted) {
    const [current, remembered] = [own(templates, template), own(known?.instances ?? {}, id)];
    if (remembered && remembered.image === current?.image) instances[id] = remembered;
    else if (current && !current.inDoubt) toRead.push(id);
  }
  if (toRead.length) Object.assign(instances, await cloud.instanceImages(toRead).catch(note));
  return { ...catalog, parameterImages: { readAt, templates, instances, problems: [...problems].sort() } };
}
