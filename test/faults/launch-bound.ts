import { heaviestOf, isLive, MINUTE, unitsOf, weightOf } from './terms.ts';

/**
 * The second promise of the gate, stated without Lowtide's code: while no node joins a pool, it holds at most twice what
 * it needs, launches at most three times that in the first hour, and after that one instance at a time, far apart.
 */

/** A pass that has not seen a join yet may still write, and passes that die see a launch late. */
const SLACK = 6 * MINUTE;

export class LaunchBound {
  /** By group: what has happened since a node last joined it. */
  spells = new Map();

  /** `needOf` says how many nodes a group could use at most, now. */
  constructor(world, watcher, needOf) {
    Object.assign(this, { world, watcher, needOf });
    world.cluster.events.on('node', ({ metadata }) => {
      if (!metadata.name.endsWith('-again')) this.startAfresh(metadata.labels.pool);
    });
    world.account.on('launch', (group, instance) => this.launched(group, instance));
  }

  startAfresh(name) {
    const { need = 0 } = this.spells.get(name) ?? {};
    this.spells.delete(name);
    // Those that were asked for together with the one that joined are still owed, and each may be replaced.
    const instances = this.world.account.records.AutoScalingGroups.find(
      (it) => it.AutoScalingGroupName === name,
    )?.Instances;
    const owed = (instances ?? []).filter((it) => isLive(it) && !this.watcher.nodesOf(it).length);
    this.spellOf(name).need = Math.min(need, unitsOf(owed));
  }

  spellOf(name) {
    if (!this.spells.has(name))
      this.spells.set(name, { from: this.world.clock.now(), need: 0, launches: [], unasked: new Map() });
    return this.spells.get(name);
  }

  /** Lowtide has made a call after which the group may launch. */
  asked(group) {
    const spell = this.spellOf(group.AutoScalingGroupName);
    // What others asked for is kept up too, and once it is overdue it no longer serves the pods that wait.
    const dueBy = this.world.clock.now() - this.watcher.config.joinTimeout;
    const overdue = group.Instances.filter((it) => isLive(it) && spell.unasked.get(it.InstanceId) <= dueBy);
    spell.need = Math.max(spell.need, this.needOf(group) * heaviestOf(group) + unitsOf(overdue));
    if (this.world.clock.now() - spell.from >= SLACK) spell.counting = true;
  }

  launched(group, instance) {
    const name = group.AutoScalingGroupName;
    const spell = this.spellOf(name);
    const now = this.world.clock.now();
    // What AWS puts in place of a reclaimed instance is needed too.
    if (this.watcher.refilling.has(name)) {
      spell.need += weightOf(instance);
      spell.unasked.set(instance.InstanceId, now);
      return;
    }
    if (!spell.counting) return;
    const { launches, need } = spell;
    launches.push({ ...instance, at: now });
    const held = launches.filter((it) =>
      group.Instances.some((listed) => listed.InstanceId === it.InstanceId && isLive(listed)),
    );
    // A weighted launch may overshoot, but never by a whole instance.
    const over = 3 * (heaviestOf(group) - 1);
    const fail = (what) => this.watcher.violate('launches without bound', `${name} ${what}, and needs ${need}`);
    if (unitsOf([...new Map(held.map((it) => [it.InstanceId, it])).values()]) > 2 * need + over)
      fail(`holds ${unitsOf(held)} that have not joined`);
    const firstHour = launches.filter(({ at }) => at - launches[0].at < 60 * MINUTE - SLACK);
    if (unitsOf(firstHour) > 3 * need + over) fail(`has launched ${unitsOf(firstHour)} in the first hour`);
    const recent = launches.filter(({ at }) => at - launches[0].at > 60 * MINUTE + SLACK && now - at < 25 * MINUTE);
    if (unitsOf(recent.slice(0, -1)) >= heaviestOf(group)) fail(`probes with ${recent.length} instances`);
  }
}
