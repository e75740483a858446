import { addLargePods, LARGE_PODS, sharedCluster } from '../support/extremes.ts';
import { result, timed } from './results.ts';

/** The least of five runs, in ms: reading, a full pass's decision, and a light one's. */
async function workFor(kind, size) {
  const scene = sharedCluster();
  addLargePods(scene, kind, size);
  const runs = [];
  for (let i = 0; i < 5; i++)
    runs.push(await timed(async () => scene.plan({}, { state: (await scene.plan()).state, light: true })));
  return Math.min(...runs);
}

/** Work that grew with the square would show as a hundred times. Memory caches account for somewhat over ten. */
export async function largeObjects() {
  const results = [];
  for (const kind of Object.keys(LARGE_PODS)) {
    const [small, large] = [await workFor(kind, 1000), await workFor(kind, 10_000)];
    results.push(result(`10,000 against 1,000: ${kind} (${Math.round(large)} ms)`, large / small, 'times', 20));
  }
  return results;
}
