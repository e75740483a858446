import { compact, sumBy } from 'es-toolkit';
import type { Launch } from '../groups/launch.ts';
import type { Pool } from '../groups/pool.ts';
import { commitmentsFor, vcpusOf } from '../groups/prepaid.ts';
import { unlaunched } from '../groups/size.ts';
import { parseMemberName } from '../model/family-names.ts';
import type { World } from '../observe/world.ts';
import type { Snapshot } from '../snapshot.ts';
import { largest, own, upsert } from '../support/collections.ts';
import type { Draw, Stock } from './packing/offering.ts';

/** What the offerings of several groups draw on together, besides each group's own stock. */

/** Under the VPC CNI a node takes a full ENI of addresses at once, and a second with its first pod. */
function addressesOf({ template }: Pool, { catalog, daemonSets }: Snapshot): number {
  const mode = daemonSets.find(({ vpcCni }) => vpcCni)?.vpcCni;
  if (mode !== 'secondary-ips' && mode !== 'prefixes') return 1;
  return 2 * largest(template?.byType.keys() ?? [], (name) => own(catalog.instanceTypes, name)?.addressesPerEni ?? 1);
}

/** For one pass. The packer changes the stocks. */
export class Budgets {
  private readonly stocks = new Map<unknown, Stock>();
  private readonly world: World;
  private readonly launches: readonly Launch[];
  private readonly interrupted: ReadonlyMap<Pool, number>;

  constructor(world: World, launches: readonly Launch[], interrupted: ReadonlyMap<Pool, number>) {
    this.world = world;
    this.launches = launches;
    this.interrupted = interrupted;
  }

  /** What each new node of a family's group counts against. */
  of(pool: Pool): Draw[] {
    const { family, launchRoom, zones } = pool;
    if (!family) return [];
    const { snapshot } = this.world;
    const [zone = ''] = zones;
    const sumOf = (amountOf: (launch: Launch) => number) =>
      sumBy(this.launches, (it) => (it.pool.family === family ? amountOf(it) : 0));
    const nodesOf = ({ size }: Launch) => Math.max(size.target, size.capacity);
    const cpusOf = ({ name }: Pool) => parseMemberName(name)?.vcpus ?? 0;
    const coming = (it: Launch) => unlaunched(it.pool, it.size);
    const draw = (what: string, amount: number, why: string, left: () => number): Draw => ({
      stock: upsert(this.stocks, `${family.name} ${what}`, () => ({ left: left() })),
      amount,
      why,
    });
    const subnets = own(snapshot.catalog.ranges ?? {}, family.name)?.subnets.filter((it) => it.zone === zone) ?? [];
    const { size, source } = family.ceiling;
    return compact([
      draw(
        'cpus',
        cpusOf(pool),
        `at its maxCpu of ${family.maxCpu}`,
        () => family.maxCpu - sumOf((it) => nodesOf(it) * cpusOf(it.pool)),
      ),
      draw(
        'nodes',
        1,
        `at its ceiling of ${size} (${source})`,
        () => size - sumOf((it) => nodesOf(it) - (this.interrupted.get(it.pool) ?? 0)),
      ),
      launchRoom &&
        draw('launches', 1, launchRoom.why, () => Math.min(launchRoom.launches, launchRoom.holds) - sumOf(coming)),
      subnets.length > 0 &&
        draw(
          zone,
          addressesOf(pool, snapshot),
          `its subnets in ${zone} are short of addresses`,
          () =>
            sumBy(subnets, ({ free = Infinity }) => free) -
            sumOf((it) => (it.pool.zones[0] === zone ? coming(it) * addressesOf(it.pool, snapshot) : 0)),
        ),
    ]);
  }

  /** The ways in which a new node of the pool may be paid for already. */
  prepaidFor(pool: Pool): Draw[] {
    const { config, prepaid, snapshot } = this.world;
    return commitmentsFor(pool, config).map((it) => ({
      stock: upsert(this.stocks, it, () => ({ left: prepaid.unused.get(it) ?? 0 })),
      amount: vcpusOf(pool, snapshot.catalog),
      why: 'nothing prepaid is left',
    }));
  }
}
