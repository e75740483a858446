import { describe, expect, test } from 'vitest';
import { DAY } from '../../core/model/duration.ts';
import { draftConfig } from '../../core/tools/import/import.ts';
import { renderDraft } from '../../core/tools/import/render.ts';
import { toGroup } from '../../infra/adapters/aws/convert-groups.ts';
import { autoscalerFlagsOf } from '../../infra/adapters/kubernetes/convert/command-lines.ts';
import { parseHistory } from '../../infra/simulator/scenarios/history.ts';
import { configOf, replica, Scene } from '../support/builders.ts';
import { lowtide, scratch } from '../support/cli.ts';

/** Files as people have them, where a wrong result would otherwise pass in silence. */

const SIZE = ['--cpu', '1', '--memory', '2Gi'];

async function simulate(files, flags = SIZE) {
  const { stdout, stderr } = await lowtide(['simulate', '--json', ...Object.keys(files), ...flags], {
    cwd: scratch(files),
  });
  return { pods: stdout && JSON.parse(stdout).runs[0].wait.pods, stderr };
}

const history = (text, options = {}) =>
  parseHistory(
    [{ file: 'jobs', text: typeof text === 'string' ? text : JSON.stringify(text) }],
    { bootTime: 0 },
    { cpu: 1, memory: 1, ...options },
  );

const job = (id, more = {}, day = '06-13') => ({
  id,
  started_at: `2026-${day}T09:00:00Z`,
  completed_at: `2026-${day}T09:05:00Z`,
  ...more,
});

describe('jobs of several kinds of runner', () => {
  const github = [
    job(1, { labels: ['self-hosted', 'small'], runner_group_name: 'Default' }),
    job(2, { labels: ['self-hosted', 'large'], runner_group_name: 'Default' }),
    job(3, { labels: ['macos-15'], runner_group_name: 'GitHub Actions' }),
  ];

  test("count only on one's own by default, and a note names them all", () => {
    const { jobs, notes } = history(github);
    expect(jobs).toHaveLength(2);
    expect(notes).toEqual([expect.stringMatching(/large.*small.*hosted macos-15.*--runner/)]);
  });

  test.each([
    [github, ['Small'], 1],
    [github, ['default', 'macos-15'], 3],
    [github, ['all'], 3],
    [github.slice(2), [], 1],
    [[job(1, { tag_list: ['k8s'] }), job(2, { tag_list: ['saas-linux-small-amd64'] })], [], 1],
    [[job(1, { agent_query_rules: ['queue=eks'] }), job(2, { agent_query_rules: ['queue=mac'] })], ['eks'], 1],
    ['start,duration,queue\n2026-06-13 09:00,60,a\n2026-06-13 09:00,60,b', ['b'], 1],
  ])('are chosen by name (%#)', (text, runners, count) => {
    expect(history(text, { runners }).jobs).toHaveLength(count);
  });

  test('are listed when the name is wrong', () => {
    expect(() => history(github, { runners: ['tiny'] })).toThrow(/no job ran on "tiny".*macos-15/);
  });
});

test('durations are fractions of a day beside serial dates, and ambiguous beside others', () => {
  expect(history('start;duration\n46186,5;0,003472222').jobs[0].duration).toBe(300_000);
  expect(history('start,duration\n46186.5,300').jobs[0].duration).toBe(300_000);
  expect(() => history('start,duration\n2026-06-13 09:00,0.0035')).toThrow('fractions of a day');
});

test('a long history is cut to its latest days, with a note unless that was asked for', () => {
  const jobs = [job(1), job(2, {}, '06-01'), job(3, {}, '01-01')];
  expect(history(jobs)).toMatchObject({ jobs: { length: 2 }, notes: [expect.stringContaining('latest 92 days')] });
  expect(history(jobs, { since: DAY })).toMatchObject({ jobs: { length: 1 }, notes: [] });
});

test('pages in several files count each job once, and must all be jobs', async () => {
  expect((await simulate({ a: [job(1), job(2)], b: [job(2), job(3)], c: [] })).pods).toBe(3);
  expect(
    (await simulate({ a: [job(1, { labels: ['x'] })], b: [job(2)] }, [...SIZE, '--runner', 'x', '--since', '1d'])).pods,
  ).toBe(1);
  expect((await simulate({ a: [job(1)], b: { kind: 'List', items: [] } })).stderr).toContain(
    'b: is no CSV or JSON of jobs',
  );
});

test.each([{ memory: 2048 }, { memory: '512m' }, { resources: { 'ephemeral-storage': 20 } }])(
  '%o wants a unit',
  (size) => {
    expect(() => configOf({ pools: [{ name: 'a', headroom: { pods: 1, cpu: 1, ...size } }] })).toThrow('give a unit');
  },
);

test("a cluster's name in the wrong case is set beside the right one", async () => {
  const { warnings } = await new Scene().pool('agents').plan({ cluster: 'Demo' });
  expect(warnings).toEqual([{ code: 'NotFound', message: expect.stringMatching(/Demo.* of demo/) }]);
});

describe('a dump', () => {
  const busy = () =>
    new Scene()
      .pool('web', { nodes: 1 })
      .pending('big', { count: 2, requests: { cpu: 3 } })
      .files();
  async function plan(files) {
    const { stdout, stderr } = await lowtide(['plan', '--json', ...Object.keys(files)], { cwd: scratch(files) });
    return stdout ? JSON.parse(stdout) : stderr;
  }

  test('may have one object on each line, and groups that --query took out of their list', async () => {
    const {
      'cluster.json': cluster,
      'aws.json': { AutoScalingGroups, ...rest },
    } = busy();
    const lines = `\n${cluster.items.map((it) => JSON.stringify(it)).join('\r\n\r\n')}`;
    expect((await plan({ lines, groups: AutoScalingGroups, rest })).pools[0].target).toBe(2);
    expect(await plan({ groups: [{ AutoScalingGroupName: 'web', Instances: [] }] })).toContain('without --query');
  });

  test('of one namespace gets a warning, and a node that stays says that the others go', async () => {
    const scene = new Scene({ daemonSets: [] }).pool('web', { nodes: 3 });
    const { warnings, nodes } = await plan(
      scene.running('shop', 'web-1', replica('shop', { requests: { cpu: 1 } })).files(),
    );
    expect(warnings).toEqual([{ code: 'Unreadable', message: expect.stringContaining('without -A') }]);
    expect(nodes[0].reason.message).toContain('the other nodes are going');
  });

  test('with no templates gets fixes that write to files of their own', async () => {
    const { AutoScalingGroups } = new Scene().pool('a/1').pool('a 1').aws;
    const { stdout } = await lowtide(['doctor', 'groups.json'], {
      cwd: scratch({ 'groups.json': { AutoScalingGroups } }),
    });
    expect(new Set(stdout.match(/> [\w.-]+\.json/g)).size).toBe(4);
  });
});

describe("Cluster Autoscaler's settings", () => {
  const flagsOf = (container) => autoscalerFlagsOf({ containers: [{ image: 'cluster-autoscaler', ...container }] });

  test.each([
    [{ image: 'mirror/k8s-cluster-autoscaler:v1' }, true],
    [{ image: 'mirror/ca:v1', command: ['./cluster-autoscaler'] }, true],
    [{ image: 'cpa/cluster-proportional-autoscaler:v1' }, false],
  ])('are looked for in %o: %s', (container, found) => {
    expect(flagsOf(container) !== undefined).toBe(found);
  });

  test('take numbers and durations from the environment, and nothing that may be a secret', () => {
    const env = Object.entries({ A: '1h30m', B: '12', C: 'hunter2' }).map(([name, value]) => ({ name, value }));
    expect(flagsOf({ env, args: ['--a=$(A)', '--b', '$B', '--c=$(C)'] })).toEqual(['--a=1h30m', '--b=12', '--c=$(C)']);
  });

  test('give no priority where it only broke ties', () => {
    const groups = new Scene().pool('big').aws.AutoScalingGroups.map(toGroup);
    const draft = (order) =>
      renderDraft(draftConfig('demo', groups, { flags: [`--expander=${order}`], priorities: '50: [big]' }));
    expect(draft('priority,least-waste')).toContain('priority: 50');
    expect(draft('least-waste,priority')).not.toContain('priority: 50');
  });
});
