import type { Catalog, InstanceType, LaunchTemplate } from '../model/catalog.ts';
import { requirementsKey } from '../model/catalog.ts';
import type { Group, LaunchOption } from '../model/group.ts';
import { own } from '../support/collections.ts';

/** An instance type that a group may launch, with the template it would use. */
export interface LaunchType {
  readonly name: string;
  readonly template: LaunchTemplate;
  readonly weight?: number;
}

/** Without the template, a running instance of the same version shows what it launches. */
function standIn(option: LaunchOption, { instances }: Group): LaunchTemplate {
  const sibling = instances.find(({ template }) => template === option.template || option.template.includes('$'));
  return { id: sibling?.template ?? option.template, type: sibling?.type, spot: false };
}

/** The types of a group's launch options. An option whose type is unknown comes back as a sentence. */
export function launchTypesOf(group: Group, catalog: Omit<Catalog, 'instanceTypes'>): (LaunchType | string)[] {
  return group.options.flatMap((option): (LaunchType | string)[] => {
    const template = own(catalog.templates, option.template) ?? standIn(option, group);
    const requirements = option.type ? undefined : (option.requirements ?? template.requirements);
    const fixed = option.type ?? template.type;
    const others = fixed ? [fixed] : own(catalog.nodegroups, group.name)?.instanceTypes;
    const names = requirements ? own(catalog.matchingTypes, requirementsKey(template, requirements)) : others;
    if (names?.length) return names.map((name) => ({ name, template, weight: option.weight }));
    return [
      requirements
        ? 'no instance type is known to meet its instance requirements'
        : `its launch template ${option.template} was not found or names no instance type`,
    ];
  });
}

export const isSpot = (group: Group, template: LaunchTemplate, { nodegroups }: Pick<Catalog, 'nodegroups'>): boolean =>
  group.spot || template.spot || own(nodegroups, group.name)?.spot === true;

export function weightOf(group: Group, type: InstanceType | undefined, declared: number | undefined): number {
  if (type && group.unit === 'vcpu') return type.vcpus;
  if (type && group.unit === 'memory-mib') return type.memoryMiB;
  return declared ?? 1;
}

/** A group that counts vCPUs or memory need not say what each of its instances weighs. */
export function withWeights(group: Group, { instanceTypes }: Catalog): Group {
  if (group.unit === 'units') return group;
  const instances = group.instances.map((it) => ({
    ...it,
    weight: weightOf(group, own(instanceTypes, it.type ?? ''), it.weight),
  }));
  return { ...group, instances };
}
