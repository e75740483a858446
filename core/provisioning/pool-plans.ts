import type { Launch } from '../groups/launch.ts';
import { sizeAsRead, unlaunched } from '../groups/size.ts';
import type { PoolPlan } from '../model/plan.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Machine } from '../observe/world.ts';
import { isClosed, isRunning } from '../observe/world.ts';

function poolReason({ pool, size, phase: { hindrance } }: Launch): Reason {
  if (size.reason) return size.reason;
  if (!hindrance) return reason('Steady', 'Its size stays as it is.');
  return reason(pool.template ? 'LaunchFailed' : 'UnknownShape', `It cannot launch: ${hindrance.replace(/\.$/, '')}.`);
}

export function poolPlan(launch: Launch, inPool: readonly Machine[]): PoolPlan {
  const { pool, size, phase } = launch;
  const registered = inPool.filter((machine) => machine.phase === 'booting').length;
  const unregistered = pool.members.filter(({ bootingSince }) => bootingSince).length;
  return {
    name: pool.name,
    nodeGroup: pool.nodeGroup,
    desired: pool.desired,
    target: size.target,
    min: pool.floor.size,
    max: pool.ceiling.size,
    nodes: inPool.filter((machine) => isRunning(machine) || machine.phase === 'unready').length,
    closed: inPool.filter(isClosed).length,
    arriving: registered + unregistered + (phase.hindrance ? 0 : unlaunched(pool, sizeAsRead(pool))),
    instanceTypes: [...(pool.template?.byType.keys() ?? [])],
    price: pool.template?.price,
    priceSource: pool.template?.priceSource,
    reason: poolReason(launch),
  };
}
