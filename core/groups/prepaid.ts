import type { Config } from '../config/config.ts';
import type { Catalog } from '../model/catalog.ts';
import { matchesPattern } from '../model/pool-names.ts';
import { largest, own, sortBy, tally } from '../support/collections.ts';
import type { Pool } from './pool.ts';
import { sizeAsRead, unlaunched } from './size.ts';

/** Reserved Instances and Savings Plans: vCPUs that cost the same whether or not they run. */

type Commitment = NonNullable<Config['prepaid']>[number];

export const isPrepaidBy = ({ types }: Commitment, type: string): boolean =>
  types.some((it) => matchesPattern(it, type));

export interface Prepaid {
  /** By instance: the share of its price that is paid anyway. */
  readonly shares: ReadonlyMap<string, number>;
  /** The vCPUs of each commitment that nothing uses. */
  readonly unused: ReadonlyMap<Commitment, number>;
}

const isOnDemand = ({ group, template }: Pool) =>
  group.spotShare === undefined && ![...(template?.basis.values() ?? [])].some(({ declaration }) => declaration.spot);

/** The commitments that cover whichever type the pool launches. */
export const commitmentsFor = (pool: Pool, { prepaid = [] }: Config): Commitment[] =>
  prepaid.filter(
    (it) =>
      pool.template && isOnDemand(pool) && [...pool.template.byType.keys()].every((type) => isPrepaidBy(it, type)),
  );

/** The most vCPUs that one of the pool's new nodes has. */
export const vcpusOf = ({ template }: Pool, { instanceTypes }: Catalog): number =>
  largest(
    template?.byType ?? [],
    ([name, { allocatable }]) => own(instanceTypes, name)?.vcpus ?? Math.ceil((allocatable.cpu ?? 0) / 1000),
  );

/** The oldest nodes are covered first, so that a new one does not make another look dear. */
export function prepaidOf(pools: readonly Pool[], config: Config, catalog: Catalog): Prepaid {
  const unused = new Map(config.prepaid?.map((it) => [it, it.cpus]));
  const shares = new Map<string, number>();
  const use = (commitments: readonly Commitment[], vcpus: number) => {
    let covered = 0;
    for (const it of commitments) {
      const taken = Math.min(vcpus - covered, unused.get(it) ?? 0);
      tally(unused, it, -taken);
      covered += taken;
    }
    return covered;
  };
  const onDemand = unused.size ? pools.filter(isOnDemand) : [];
  const members = onDemand.flatMap((pool) => pool.members.map((member) => ({ ...member, pool })));
  for (const { instance, pool } of sortBy(members, ({ node, instance }) => [
    node?.createdAt ?? Infinity,
    instance.id,
  ])) {
    const vcpus = own(catalog.instanceTypes, instance.type ?? '')?.vcpus ?? vcpusOf(pool, catalog);
    shares.set(
      instance.id,
      use(
        [...unused.keys()].filter((it) => isPrepaidBy(it, instance.type ?? '')),
        vcpus,
      ) / vcpus,
    );
  }
  for (const pool of onDemand)
    use(commitmentsFor(pool, config), unlaunched(pool, sizeAsRead(pool)) * vcpusOf(pool, catalog));
  return { shares, unused };
}
