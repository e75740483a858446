import { expect, it } from 'vitest';
import { parseConfig } from '../../../../core/config/config.ts';
import { managedGroups } from '../../../../core/groups/managed.ts';
import { MINUTE } from '../../../../core/model/duration.ts';
import { clusterNames } from '../../../../core/tools/import/groups.ts';
import { draftConfig } from '../../../../core/tools/import/import.ts';
import { renderDraft } from '../../../../core/tools/import/render.ts';
import { toGroup } from '../../../../infra/adapters/aws/convert-groups.ts';
import { noRecords } from '../../../../infra/adapters/aws/records.ts';
import { addGroup } from '../../../../infra/simulator/world/groups.ts';

const USUAL = '--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/demo';

function group(name, { cluster = 'demo', tag = undefined, ...spec } = {}) {
  const record = addGroup(noRecords(), cluster, { name, ...spec });
  if (tag) record.Tags.push({ Key: tag, Value: '' });
  return toGroup(record);
}

const GROUPS = [
  group('on-demand'),
  group('spot-a', { tag: 'team' }),
  group('spot-b'),
  group('untagged', { discovered: false, tag: 'team' }),
  group('foreign', { cluster: 'other' }),
];

function imported(flags, priorities = undefined, groups = GROUPS) {
  const draft = draftConfig('demo', groups, { flags, priorities });
  const text = renderDraft(draft);
  const config = parseConfig(text, 'lowtide.yaml');
  const managed = managedGroups(groups, config).map(({ name }) => name);
  return { config, text, managed, leftOut: draft.leftOut.map(({ flag }) => flag) };
}

it('writes a config that only observes, when there is nothing to import', () => {
  const { config, managed, text } = imported([]);
  expect(config).toMatchObject({ cluster: 'demo', observeOnly: true, discovery: true, pools: [] });
  expect(managed).toEqual(['on-demand', 'spot-a', 'spot-b']);
  expect(text).toContain('#   spot-a: 0 to 10 in 1 zone');
});

it('imports the timers and switches', () => {
  const { config, leftOut } = imported([
    USUAL,
    '--scale-down-unneeded-time=2m0s',
    '--scale-down-delay-after-add=0',
    '--scale-down-unready-time=1h',
    '--max-node-provision-time=7m',
    '--max-nodes-total=40',
    '--skip-nodes-with-local-storage=false',
    '--skip-nodes-with-system-pods=false',
    '--expander=least-waste',
    '--v=4',
  ]);
  expect(config).toMatchObject({
    idleAfter: 2 * MINUTE,
    cooldown: 0,
    unreadyAfter: 60 * MINUTE,
    joinTimeout: 7 * MINUTE,
    maxNodes: 40,
    evictLocalStorage: true,
  });
  expect(leftOut).toEqual([]);
});

it('reads a cap of 0 as none', () => {
  expect(imported(['--max-nodes-total=0']).config.maxNodes).toBeUndefined();
});

it.each([
  '--skip-nodes-with-system-pods=true',
  '--scale-down-enabled=false',
  '--scale-down-utilization-threshold=0.6',
  '--scale-down-unneeded-time=$(IDLE)',
  '--expander=most-pods',
  '--expander=priority',
  '--nodes=9:2:spot-a',
  '--constructor=1',
])('lists %s as not carried over', (flag) => {
  const { leftOut, text } = imported([USUAL, flag]);
  expect(leftOut).toEqual([flag]);
  expect(text).toContain(`#   ${flag}: `);
});

it('manages only the groups of --nodes, within their bounds', () => {
  const { config, managed, leftOut } = imported(['--nodes=2:10:untagged', '--nodes=0:50:spot-a']);
  expect(managed).toEqual(['spot-a', 'untagged']);
  expect(config.pools[0]).toMatchObject({ name: 'untagged', min: 2, max: 10 });
  expect(leftOut).toEqual(['--nodes=0:50:spot-a']);
});

it.each([
  ['team', ['spot-a', 'untagged']],
  ['k8s.io/cluster-autoscaler/enabled,team', ['spot-a']],
  ['k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/$(CLUSTER)', ['on-demand', 'spot-a', 'spot-b']],
])('manages the same groups as discovery by %s', (tags, expected) => {
  expect(imported([`--node-group-auto-discovery=asg:tag=${tags}`]).managed).toEqual(expected);
});

it('gives each group the highest priority that matches it', () => {
  const priorities = '10:\n  - .*\n50:\n  - ^spot-\n  - gpu\n  - "("\n';
  const { config, leftOut } = imported([USUAL, '--expander=priority,least-waste'], priorities);
  expect(Object.fromEntries(config.pools.map(({ name, priority }) => [name, priority]))).toEqual({
    'spot-a': 50,
    'spot-b': 50,
    'on-demand': 10,
  });
  expect(leftOut).toEqual(['gpu in the priority expander', '( in the priority expander']);
});

it('keeps a group that no pattern matches last', () => {
  const { config } = imported([USUAL, '--expander=priority'], '0: [spot]');
  expect(config.pools.find(({ name }) => name === 'on-demand').priority).toBe(-1);
});

it('ignores priorities that the expander does not use, and reports ones it cannot read', () => {
  expect(imported([USUAL], '50: [spot]').config.pools).toEqual([]);
  expect(imported([USUAL, '--expander=priority'], 'high: spot').leftOut).toEqual(['--expander=priority']);
});

it.each(['true', '007', 'a: b #c', 'x\nobserveOnly: false'])('keeps the name %j as it is', (name) => {
  const { config } = imported(['--node-group-auto-discovery=asg:tag=team'], undefined, [group(name, { tag: 'team' })]);
  expect(config).toMatchObject({ observeOnly: true, pools: [{ name }] });
});

it("finds the cluster's name in the flags, then behind its nodes, then in any group", () => {
  const running = { ...GROUPS[4], instances: [{ id: 'i-1' }] };
  expect(clusterNames([USUAL], [running], new Set(['i-1']))).toEqual(['demo']);
  expect(clusterNames([], [GROUPS[0], running], new Set(['i-1']))).toEqual(['other']);
  expect(clusterNames([], GROUPS, new Set())).toEqual(['demo', 'other']);
});
