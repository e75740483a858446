import { vi } from 'vitest';
import { buyForOneRound } from '../../core/provisioning/packing/one-round.ts';
import { avoids, spreads } from './builders.ts';
import { randomOf } from './random.ts';

/** Dollars an hour. */
export const PRICES = { 'm5.xlarge': 0.192, 'c5.2xlarge': 0.34, 'r5.xlarge': 0.252, 'm5.4xlarge': 0.768 };

/** Three empty pools over two zones, and a few apps that may use only those. Half have a spread or anti-affinity. */
export function drawPlan(seed) {
  const random = randomOf(seed);
  const plan = `p${seed}`;
  const types = ['m5.xlarge', 'm5.xlarge', random.pick(['c5.2xlarge', 'r5.xlarge', 'm5.4xlarge'])];
  const pools = types.map((type, i) => ({
    name: `${plan}-${i}`,
    type,
    max: 30,
    zones: [i === 1 ? 'us-east-1b' : 'us-east-1a'],
    labels: { plan },
  }));
  const apps = random.times(random.int(2, 4), (i) => {
    const app = `${plan}-${i}`;
    const rule = random.pick([{}, {}, { affinity: avoids(app) }, { topologySpreadConstraints: spreads(app) }]);
    const requests = {
      cpu: random.pick(['300m', '700m', '1', '1800m', '3']),
      memory: random.pick(['512Mi', '2Gi', '6Gi']),
    };
    const options = { requests, labels: { app }, nodeSelector: { plan }, ...rule };
    return { app, count: random.int(1, rule.affinity ? 3 : 7), options };
  });
  return { pools, apps };
}

/** Runs with the packer's choice as it stands. The test's file must spy on one-round.ts with `vi.mock`. */
export async function withoutRehearsal(run) {
  vi.mocked(buyForOneRound).mockImplementation(() => {});
  try {
    return await run();
  } finally {
    vi.mocked(buyForOneRound).mockReset();
  }
}
