import { afterAll, expect, test } from 'vitest';
import { readAndDecide } from '../../core/pass/planning.ts';
import { initialState } from '../../core/stored/state.ts';
import { sdkApi } from '../../infra/adapters/aws/sdk-api.ts';
import { liveSources } from '../../infra/adapters/live.ts';
import { startAws } from '../support/aws-server.ts';
import { configOf, NOW, Scene } from '../support/builders.ts';
import { startKube } from '../support/kube-server.ts';
import { sleep, until } from '../support/wait.ts';

const scene = new Scene();
scene.pool('agents', { nodes: 0 });
scene.pending('build', { requests: { cpu: '1' } });
const aws = await startAws({ records: scene.aws });
process.env.AWS_ENDPOINT_URL = aws.url;
afterAll(aws.stop);

/** Decides with the lists that `handlers` names served by them. */
async function decideWith(handlers, onTestFinished) {
  const open = new Set();
  const server = await startKube(scene.kube, (call) => {
    const handle = handlers[call.url.pathname.split('/').at(-1)];
    if (!handle) return false;
    open.add(call);
    call.response.on('close', () => open.delete(call));
    handle(call);
    return true;
  });
  onTestFinished(server.stop);
  const sources = { ...liveSources(server.connection, Date.now() + 120_000), clock: { now: () => NOW } };
  const { plan, snapshot } = await readAndDecide(sources, configOf(), initialState());
  await until('no request is left open', () => !open.size, { limit: 10_000 });
  expect(plan.actions).toMatchObject([{ type: 'resize', pool: 'agents', to: 1 }]);
  return snapshot.gaps;
}

const hang = () => undefined;
const after =
  (delay, token) =>
  ({ reply, url }) =>
    sleep(delay).then(() => reply(200, { metadata: { continue: token?.(url.searchParams) }, items: [] }));

// Each of these waits for real timers, so they wait together.
test.concurrent.for([
  ['never answers', { sparkapplications: hang }, /sparkapplications.*no answer for 8s/],
  [
    'stops in the middle',
    { sparkapplications: ({ response }) => response.write('{"items":[') },
    /sparkapplications.*no answer for 8s/,
  ],
  ['never ends', { events: after(1000, () => 'more') }, /events.*not finished after 30s/],
  [
    'fails while its other half hangs',
    { deployments: ({ reply }) => sleep(200).then(() => reply(403, {})), statefulsets: hang },
    /deployments: 403/,
  ],
])('an optional list that %s is a gap, and the pool still grows', async ([, handlers, gap], { onTestFinished }) => {
  expect(await decideWith(handlers, onTestFinished)).toEqual([expect.stringMatching(gap)]);
});

test.concurrent('budgets that could not be read are not taken for none', async ({ onTestFinished }) => {
  const idle = new Scene().withSystemNode().pool('agents', { nodes: 2 });
  expect((await idle.plan()).removable).toHaveLength(2);
  const server = await startKube(idle.kube, ({ url }) => url.pathname.endsWith('/poddisruptionbudgets'));
  onTestFinished(server.stop);
  const sources = { ...idle.sources(), cluster: liveSources(server.connection).cluster };
  const { plan } = await readAndDecide(sources, configOf(), initialState());
  expect(plan.actions.filter(({ type }) => /close|drain|terminate/.test(type))).toEqual([]);
  expect(plan.nodes.filter(({ pool }) => pool).map(({ reason }) => reason.code)).toEqual(
    Array(2).fill('IncompleteSnapshot'),
  );
});

test.concurrent('a slow list that keeps coming is read to its end', async ({ onTestFinished }) => {
  const next = (query) => {
    const page = Number(query.get('continue')) + 1;
    return page < 6 ? String(page) : undefined;
  };
  expect(await decideWith({ deployments: after(2000, next) }, onTestFinished)).toEqual([]);
});

test.concurrent('a list may be as slow as the essential ones, which have no budget', async ({ onTestFinished }) => {
  expect(await decideWith({ daemonsets: after(10_000), events: after(12_000) }, onTestFinished)).toEqual([]);
});

test.concurrent('an optional AWS read that hangs is given up on, and not asked again for each group', async () => {
  aws.intercept = ({ operation }) => (operation === 'DescribeNodegroup' ? new Promise(hang) : undefined);
  const api = sdkApi();
  const ask = (nodegroupName) => api.call('DescribeNodegroup', { clusterName: 'demo', nodegroupName });
  for (const name of ['first', 'second']) await expect(ask(name)).rejects.toThrow('no answer within 10s');
  expect(new Set(aws.callsOf('DescribeNodegroup').map(({ input }) => input.nodegroupName))).toEqual(new Set(['first']));
  expect((await api.call('DescribeAutoScalingGroups', {})).AutoScalingGroups).toHaveLength(1);
});
