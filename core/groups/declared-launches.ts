import { memoize } from 'es-toolkit';
import type { PoolConfig } from '../config/config.ts';
import type { Catalog, InstanceType, LaunchTemplate } from '../model/catalog.ts';
import { listPriceKey, locationOf } from '../model/catalog.ts';
import type { Group } from '../model/group.ts';
import { own } from '../support/collections.ts';
import { launchTypesOf, weightOf } from './launch-types.ts';
import { type Declaration, declarationOf } from './sources/declaration.ts';

/** One instance type of a group, with all that AWS and the config say of it. */
export interface DeclaredLaunch {
  readonly name: string;
  readonly type?: InstanceType;
  readonly weight: number;
  /** What AWS asks for it, if that is known. */
  readonly quote?: number;
  /** The share of its launches that are Spot. */
  readonly spotShare: number;
  readonly declaration: Declaration;
}

/** The list prices are Linux's, and Windows costs about twice as much. */
function quoteFor(
  type: string,
  { group, family }: Declaration,
  spotShare: number,
  { spotPrices, listPrices = {} }: Catalog,
) {
  const location = locationOf(group);
  const list = location && family !== 'windows' ? own(listPrices, listPriceKey(location, type))?.price : undefined;
  const [spot, onDemand] = [spotShare > 0 ? own(spotPrices, type) : 0, spotShare < 1 ? list : 0];
  return spot === undefined || onDemand === undefined ? undefined : spotShare * spot + (1 - spotShare) * onDemand;
}

/** Each way to launch, or why one cannot be told. */
export function declaredLaunches(
  group: Group,
  config: PoolConfig | undefined,
  catalog: Catalog,
): (DeclaredLaunch | string)[] {
  const declare = memoize((template: LaunchTemplate) => declarationOf(group, config, template, catalog));
  return launchTypesOf(group, catalog).map((launch) => {
    if (typeof launch === 'string') return launch;
    const { name, template, weight = group.instances.find((it) => it.type === name)?.weight } = launch;
    const type = own(catalog.instanceTypes, name);
    const declaration = declare(template);
    const spotShare = group.spotShare ?? Number(declaration.spot);
    return {
      name,
      spotShare,
      type,
      weight: weightOf(group, type, weight),
      quote: quoteFor(name, declaration, spotShare, catalog),
      declaration,
    };
  });
}
