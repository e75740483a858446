import { formatAmount } from '../../model/quantity.ts';
import type { PodClass } from '../host.ts';
import type { Predicate } from './predicate.ts';

export function roomByResources({ requests }: Pick<PodClass, 'requests'>, free: readonly number[]): number {
  let room = Infinity;
  for (const { index, amount } of requests) {
    const left = free[index] ?? 0;
    if (left < amount) return 0;
    room = Math.min(room, left / amount);
  }
  return Math.floor(room);
}

export const resources: Predicate = {
  room: (podClass, host) => roomByResources(podClass, host.free),
  explain: ({ requests }, { free }) =>
    requests
      .map((request) => ({ ...request, left: Math.max(0, free[request.index] ?? 0) }))
      .filter(({ amount, left }) => left < amount)
      .map(({ resource, amount, left }) =>
        resource === 'pods'
          ? 'no pod slot is free'
          : `it needs ${formatAmount(resource, amount)} ${resource} and ${formatAmount(resource, left)} is free`,
      )
      .join(', and '),
};
