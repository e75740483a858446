import { RecordWriter } from '../../core/pass/record/writer.ts';
import { readPeriod } from '../../infra/simulator/verdict/period.ts';
import { verdictOn } from '../../infra/simulator/verdict/verdict.ts';
import { randomOf } from '../support/random.ts';

const REPLAYED_MINUTES = 5;

const isMember = ({ lifecycle }) => lifecycle === 'Pending' || lifecycle === 'InService';
const isWork = (pod) =>
  !/^(DaemonSet|Node|NodeAgentSet)$/.test(pod.owner?.kind) &&
  !/^(Succeeded|Failed)$/.test(pod.phase) &&
  pod.deletedAt === undefined &&
  !pod.handover &&
  !pod.gated;

/** The instances and the pods of a full read, in a form that compares. */
const digest = (instances, pods) => JSON.stringify([instances.toSorted(), pods.toSorted()]);

function digestOfRead({ snapshot, plan }) {
  const managed = snapshot.groups.filter(({ name }) => plan.pools.some((pool) => pool.name === name));
  return digest(
    managed.flatMap(({ instances }) => instances.filter(isMember).map(({ id }) => id)),
    snapshot.pods.filter(isWork).map((pod) => `${pod.createdAt / 1000} ${pod.spec.requests.cpu} ${!pod.nodeName}`),
  );
}

/** Adds each chain up, with none of Lowtide's code, and gives what each full entry then says. */
function* digestsOf(entries) {
  const chains = {};
  for (const { chain, index, at, light, changes } of entries) {
    chains[chain] ??= { length: 0, nodes: new Map(), pods: new Map(), shapes: new Map() };
    const picture = chains[chain];
    if (picture.length++ !== index) yield { at, seen: `a hole before entry ${index} of its chain` };
    for (const section of ['nodes', 'pods', 'shapes']) {
      for (const [key, row] of changes[section] ?? [])
        row ? picture[section].set(key, row) : picture[section].delete(key);
    }
    if (light) continue;
    const pods = [...picture.pods.values()].filter(({ succeeded }) => !succeeded);
    const described = pods.map((it) => `${it.created} ${picture.shapes.get(it.shape)?.spec.requests.cpu} ${!it.node}`);
    yield { at, seen: digest([...picture.nodes.keys()], described) };
  }
}

/**
 * One seed in five keeps the record, by draws of its own. Several processes take turns and restart, and their writes
 * fail, lose their replies and hang. What is stored must add up to what the passes read, and must replay.
 */
export function drawRecord(seed, { clock }, watcher) {
  const random = randomOf(seed + 7_000_003);
  if (!random.chance(0.2)) return undefined;
  const [failing, hanging, restarting] = random.times(3, () => random.next() * 0.1);
  const stored = [];
  const reads = new Set();
  let started = 0;
  const start = () =>
    new RecordWriter({
      writer: `process-${++started}`,
      async append(entry) {
        if (random.chance(hanging)) await clock.sleep(random.int(1000, 200_000));
        if (random.chance(failing)) throw new Error('injected');
        stored.push(JSON.parse(JSON.stringify(entry)));
        if (random.chance(failing)) throw new Error('injected');
      },
      onError: (error) => error.message === 'injected' || watcher.violate('crash', error.stack),
    });
  const scribes = random.times(random.int(1, 3), start);

  function note(sighting) {
    const turn = random.int(0, scribes.length - 1);
    if (random.chance(restarting)) scribes[turn] = start();
    if (!sighting.snapshot.nodesRead) reads.add(`${sighting.now} ${digestOfRead(sighting)}`);
    scribes[turn].note(sighting);
  }

  async function check(config) {
    for (const { at, seen } of digestsOf(stored)) {
      if (!reads.has(`${at} ${seen}`))
        return watcher.violate('false record', `at ${new Date(at).toISOString()}: ${seen}`);
    }
    const entries = () => stored.toSorted((a, b) => a.at - b.at).map((value) => ({ value, place: 'the record' }));
    let minutes = 0;
    try {
      const period = await readPeriod({ name: 'The soak', entries }, { start: 0, end: clock.now() });
      await verdictOn(period, config, { mustStop: () => ++minutes >= REPLAYED_MINUTES });
    } catch (error) {
      if (!error.message.startsWith('The soak has recorded no')) watcher.violate('crash', error.stack);
    }
  }
  return { recordWriter: { note }, check };
}
