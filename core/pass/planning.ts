import { once } from 'es-toolkit';
import type { Config } from '../config/config.ts';
import type { decide, Halfway } from '../decide.ts';
import { decideGrowth } from '../decide.ts';
import { groupsToPrice } from '../groups/family/possible-groups.ts';
import { managedGroups, poolConfigOf } from '../groups/managed.ts';
import { mayLaunch } from '../model/action.ts';
import type { Plan } from '../model/plan.ts';
import type { Cloud } from '../ports.ts';
import type { Snapshot } from '../snapshot.ts';
import { isFullRead } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import type { ReadOptions, Sources } from './read.ts';
import { readSnapshot } from './read.ts';
import { pricesDiffer, withListPrices } from './read-prices.ts';
import type { Intentions } from './read-updates.ts';
import { updateReader } from './read-updates.ts';

/** A decision, with the snapshot that it was made on. */
export interface Draft extends Halfway {
  readonly snapshot: Snapshot;
}

/** Whether something waits for this pass. A replacement that is only there to save money does not. */
const isUrgent = (snapshot: Snapshot, { actions, withheld }: Plan) =>
  !isFullRead(snapshot) || (!withheld && actions.some((it) => mayLaunch(it) && it.reason.code !== 'Cheaper'));

/**
 * Makes one pass's decision. Group updates and list prices take calls of their own, so they are read only once a draft
 * shows that they matter, and if they are news the draft is made again.
 */
export class Planning {
  readonly now: number;
  private readonly cloud: Cloud;
  private readonly config: Config;
  private readonly draftOn: (snapshot: Snapshot) => Draft;
  private readonly readUpdates: ReturnType<typeof updateReader>;

  /** `planner` stands in for the whole of `decide`, so with it nothing goes first. */
  constructor({ cloud, clock }: Sources, config: Config, state: State, planner?: typeof decide) {
    const now = clock.now();
    [this.now, this.cloud, this.config] = [now, cloud, config];
    this.readUpdates = updateReader(cloud, state);
    this.draftOn = (snapshot) => {
      if (planner)
        return { snapshot, urgent: [], state: () => state, finish: once(() => planner(snapshot, state, config, now)) };
      const halfway = decideGrowth(snapshot, state, config, now);
      // After a light read nothing is disrupted, so there is nothing to go ahead of.
      return { ...halfway, snapshot, urgent: isFullRead(snapshot) ? halfway.urgent : [] };
    };
  }

  /** Decides as far as the reopenings and launches. */
  grow(snapshot: Snapshot): Promise<Draft> {
    return this.withUpdates(this.draftOn(snapshot), ({ urgent: actions }) =>
      actions.length ? { actions, nodes: [], replacements: [] } : undefined,
    );
  }

  /** Decides the rest. If the plan `acts`, its launches do not wait for prices. */
  async disrupt(grown: Draft, { acts }: { acts: boolean }): Promise<Draft> {
    const priced = acts && isUrgent(grown.snapshot, grown.finish().plan) ? grown : await this.withPrices(grown);
    return this.withUpdates(priced, (draft) => draft.finish().plan);
  }

  private async withUpdates(draft: Draft, intentionsOf: (draft: Draft) => Intentions | undefined): Promise<Draft> {
    const intentions = intentionsOf(draft);
    const news = intentions && (await this.readUpdates(draft.snapshot, intentions));
    return news ? this.withUpdates(this.draftOn(news), intentionsOf) : draft;
  }

  private async withPrices(draft: Draft): Promise<Draft> {
    const { config } = this;
    const { groups, catalog: known } = draft.snapshot;
    const unpriced = managedGroups(groups, config).filter((it) => poolConfigOf(config, it)?.price === undefined);
    const catalog = await withListPrices(
      this.cloud,
      [...unpriced, ...groupsToPrice(draft.snapshot, config)],
      known,
      this.now,
    );
    if (catalog === known) return draft;
    const snapshot = { ...draft.snapshot, catalog };
    if (pricesDiffer(known, catalog)) return this.draftOn(snapshot);
    const { plan, state } = draft.finish();
    const remembered = { ...state, catalog: { ...(state.catalog ?? catalog), listPrices: catalog.listPrices } };
    return { ...draft, snapshot, finish: () => ({ plan, state: remembered }) };
  }
}

/** For those who only look. */
export async function readAndDecide(sources: Sources, config: Config, previous: State, options: ReadOptions = {}) {
  const read = await readSnapshot(sources, config, previous, options);
  const planning = new Planning(sources, config, previous);
  const { snapshot, finish } = await planning.disrupt(await planning.grow(read), { acts: false });
  return { ...finish(), snapshot, now: planning.now };
}
