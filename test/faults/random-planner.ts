import { decide } from '../../core/decide.ts';

/** A planner gone mad: it closes, drains, terminates and launches at random, and wipes the gate's records from its state. */
export const randomPlanner = (random) => (snapshot, previous, config, now) => {
  const { plan, state } = decide(snapshot, previous, config, now);
  const groups = snapshot.groups.filter(({ name }) => config.pools.some((it) => it.name === name));
  const actions = groups.flatMap(({ name: pool, desired, instances }) => {
    const common = { pool, reason: { code: 'Empty', message: 'At random.' } };
    const { max } = config.pools.find(({ name }) => name === pool);
    const removals = instances
      .filter(() => random.chance(0.3))
      .flatMap(({ id, weight }) => {
        // It may take any Node for the instance, or none.
        const node = random.pick([
          snapshot.nodes.find((it) => it.instanceId === id),
          random.pick(snapshot.nodes),
          undefined,
        ]);
        const ref = node && { node: node.name, uid: node.uid };
        const closure = { since: now, cause: random.pick(['surplus', 'interruption', 'ceiling', 'empty-cluster']) };
        const pods = snapshot.pods.filter(({ nodeName }) => node && nodeName === node.name);
        const drain = { type: 'drain', ...common, ...ref, closure: { ...closure, drainingSince: now }, pods };
        const expect = node ? random.pick(['drained', 'unready']) : 'unregistered';
        return [
          ...(node && random.chance(0.5) ? [random.pick([{ type: 'close', ...common, ...ref, closure }, drain])] : []),
          {
            type: 'terminate',
            ...common,
            ...ref,
            instance: id,
            weight,
            decrement: random.chance(0.5),
            floor: 0,
            expect,
          },
        ];
      });
    const reopenings = snapshot.nodes.flatMap(({ name, uid, closure }) =>
      closure && random.chance(0.5) ? { type: 'reopen', ...common, node: name, uid } : [],
    );
    const to = random.int(0, max);
    const resize = {
      type: to < desired ? 'withdraw' : 'resize',
      ...common,
      from: desired,
      to,
      protect: instances.map(({ id }) => id),
    };
    return [...reopenings, ...(random.chance(0.5) ? [resize] : []), ...removals];
  });
  const pod = random.pick(snapshot.pods.filter(({ nodeName }) => nodeName));
  const why = { code: 'Released', message: 'At random.' };
  const discards = pod
    ? [{ type: 'hand-back', pod, node: pod.nodeName, handover: {}, orphaned: true, reason: why }]
    : [];
  // Without these AWS would terminate nodes that the gate is never asked about.
  const guards = plan.actions.filter(
    ({ type, instances }) => type === 'suspend-az-rebalance' || (type === 'protect' && instances),
  );
  return {
    plan: { ...plan, actions: [...guards, ...discards, ...actions], notes: [], nextLook: undefined },
    state: { ...state, unjoined: {} },
  };
};
