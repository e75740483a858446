import type { ChoosingPool, Config } from '../../config/config.ts';
import { choosingPools } from '../../config/config.ts';
import type { Catalog, LaunchTemplate, Range } from '../../model/catalog.ts';
import type { CapacityType } from '../../model/family-names.ts';
import { familyPrefix, OWNER_TAG, POOL_TAG, parseMemberName } from '../../model/family-names.ts';
import type { Group } from '../../model/group.ts';
import { NODEGROUP_TAG, TEMPLATE_TAG } from '../../model/names.ts';
import { clusterTag } from '../../model/pool-names.ts';
import type { Labels } from '../../model/selector.ts';
import type { RangeQuery } from '../../ports.ts';
import type { Snapshot } from '../../snapshot.ts';
import { own, pickBy, sortBy } from '../../support/collections.ts';
import { sh } from '../../support/quoting.ts';
import { fingerprint, listOf } from '../../support/text.ts';
import { launchTypesOf } from '../launch-types.ts';
import { CONTROL_PLANE_TAGS, meantBy } from '../managed.ts';
import type { Abilities } from './eligible-types.ts';
import { eligibleTypes } from './eligible-types.ts';

/** What all the groups of a family are made from: the config's entry, its source group and a launch template. */

export interface Blueprint {
  readonly entry: ChoosingPool;
  readonly prefix: string;
  readonly source: Group;
  readonly template: LaunchTemplate;
  readonly tags: Labels;
  /** Groups of another generation launch nothing more. */
  readonly generation: string;
  readonly range: Range;
  readonly types: readonly string[];
}

export const MARKET_LABELS = ['eks.amazonaws.com/capacityType', 'karpenter.sh/capacity-type'];

/** The source group, or why there is none. */
export function sourceOf({ choose: { like } }: ChoosingPool, groups: readonly Group[], config: Config): Group | string {
  const [source, second] = meantBy(like, groups, config.cluster).filter(({ tags }) => !(OWNER_TAG in tags));
  if (!source) return `there is no group ${like}`;
  if (second) return `${like} means several groups, such as ${source.name} and ${second.name}. Name one`;
  if (CONTROL_PLANE_TAGS.some((tag) => tag in source.tags)) return `${like} is a control-plane group`;
  return source.options.length ? source : `${like} has no launch template`;
}

const templateReference = ({ choose }: ChoosingPool, source: Group): string =>
  choose.launchTemplate ? `name/${choose.launchTemplate}:$Latest` : (source.options[0]?.template ?? '');

export const rangeQueries = (groups: readonly Group[], config: Config): RangeQuery[] =>
  choosingPools(config).flatMap((entry) => {
    const source = sourceOf(entry, groups, config);
    if (typeof source === 'string') return [];
    const { types: patterns, markets } = entry.choose;
    return {
      pool: entry.name,
      source,
      patterns,
      spot: markets.includes('spot'),
      template: templateReference(entry, source),
    };
  });

/** Why the template would misdescribe a node of another type or market. */
export function whyUnsuitable(template: LaunchTemplate, markets: readonly CapacityType[]): string | undefined {
  const { userData = {}, spot, cores, threadsPerCore, requirements, efaInterfaces } = template;
  if (userData.maxPods !== undefined) return `fixes the pod slots at ${userData.maxPods}`;
  const market = MARKET_LABELS.map((key) => userData.labels?.[key]).find(Boolean);
  if (market && markets.some((it) => (it === 'spot') !== /spot/i.test(market))) return `labels every node ${market}`;
  if (spot) return 'asks for Spot itself';
  if ((cores ?? threadsPerCore) !== undefined) return 'sets CPU options';
  return requirements || efaInterfaces ? 'suits only some types' : undefined;
}

/** What is true of the source's own types, market, tool or discovery, and so not of the family. */
const NOT_INHERITED =
  /^(aws:|eks:|Name$|k8s\.io\/cluster-autoscaler\/(?!node-template\/)|.*\/node-template\/resources\/(?!ephemeral-storage)|.*\/node-template\/label\/.*(instance-type|\/zone|\/arch|capacityType|capacity-type|lifecycle)$|(alpha\.)?eksctl\.(io|cluster))/;

function abilitiesOf(template: LaunchTemplate, source: Group, catalog: Catalog): Abilities {
  const image = own(catalog.images ?? {}, template.image ?? '');
  const names = [template.type, ...launchTypesOf(source, catalog).map((it) => (typeof it === 'string' ? '' : it.name))];
  const [known] = names.flatMap((name) => own(catalog.instanceTypes, name ?? '') ?? []);
  return { arch: image?.arch ?? known?.arch ?? 'amd64', accelerated: image?.accelerated };
}

/** Or why the family can have no new group, as the end of a sentence. */
export function blueprintOf(
  entry: ChoosingPool,
  { groups, catalog }: Pick<Snapshot, 'groups' | 'catalog'>,
  config: Config,
): Blueprint | string {
  const { name, choose } = entry;
  const source = sourceOf(entry, groups, config);
  if (typeof source === 'string') return source;
  const command = sh`\`lowtide template ${name}\``;
  const reference = templateReference(entry, source);
  const template = own(catalog.templates, reference);
  if (!template)
    return `the launch template ${reference} was not found${choose.launchTemplate ? `. ${command} makes it` : ''}`;
  if (!template.id.startsWith('lt-')) return `${choose.like} has a launch configuration, and no launch template`;
  const isEks = !choose.launchTemplate && NODEGROUP_TAG in source.tags;
  const flaw = whyUnsuitable(template, choose.markets) ?? (isEks ? 'is written by EKS for its own types' : undefined);
  if (flaw)
    return `the launch template ${template.id} ${flaw}. Set choose.launchTemplate to a new name, and run ${command} to make a copy that suits any type`;
  const range = own(catalog.ranges ?? {}, name);
  const types = range ? eligibleTypes(choose.types, range, abilitiesOf(template, source, catalog), catalog) : [];
  if (!range || !types.length) return `no type of ${listOf(choose.types)} is known that its image can run`;
  const inherited = pickBy(source.tags, (_, key) => !NOT_INHERITED.test(key));
  const tags = { ...inherited, [clusterTag(config.cluster)]: 'owned', [OWNER_TAG]: config.cluster, [POOL_TAG]: name };
  const declared = sortBy(Object.entries(inherited), ([key]) => [key]).filter(([key]) => key.startsWith(TEMPLATE_TAG));
  const made = [template.id, source.subnets?.toSorted(), declared, choose.types, choose.maxCpu];
  const generation = fingerprint(JSON.stringify(made)).slice(-6);
  return { entry, prefix: familyPrefix(config.cluster, name), source, template, tags, generation, range, types };
}

/** Whether a group of the family is one that today's config and source would make. */
export function isCurrentMember(name: string, { generation, entry, source }: Blueprint): boolean {
  const member = parseMemberName(name);
  return (
    member?.generation === generation &&
    entry.choose.markets.includes(member.market) &&
    source.zones.includes(member.zone)
  );
}
