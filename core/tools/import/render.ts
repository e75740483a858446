import { belongsTo } from '../../groups/managed.ts';
import type { Group } from '../../model/group.ts';
import { namesOf, titleOf } from '../../model/pool-names.ts';
import { groupBy } from '../../support/collections.ts';
import { yamlText } from '../../support/quoting.ts';
import type { Draft, Setting, SleepSchedule } from './draft.ts';

/** Flags and names come from the cluster, and a line break in one must not end its comment. */
const comment = (text: string) => `# ${text.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ')}`;

const linesOf = (settings: ReadonlyMap<string, Setting>, indent = '') =>
  [...settings].map(([key, { value, from }]) => `${indent}${key}: ${value} ${comment(from)}`);

const paragraph = (heading: string, lines: readonly string[]) => (lines.length ? ['', comment(heading), ...lines] : []);

const scheduleLines = ({ timeZone, start, end, namespaces, from }: SleepSchedule, i: number) => [
  `  - name: downtime-${i + 1} ${comment(from)}`,
  `    timeZone: ${yamlText(timeZone)}`,
  `    start: "${start}"`,
  `    end: "${end}"`,
  `    sleep: { namespaces: [${namespaces.map(yamlText).join(', ')}] }`,
];

/** A node group keeps its name when its Auto Scaling group is made again, so the config uses that where it can. */
function stableNames(groups: readonly Group[], cluster: string): (name: string) => string {
  const byTitle = groupBy(groups.filter((it) => belongsTo(it, cluster)).map(namesOf), titleOf);
  const titles = new Map(
    [...byTitle].flatMap(([title, [only, second]]) => (only && !second ? [[only.name, title]] : [])),
  );
  return (name) => titles.get(name) ?? name;
}

export function renderDraft(draft: Draft, groups: readonly Group[] = []): string {
  const { cluster, settings, needless, leftOut, sleep } = draft;
  const stable = stableNames(groups, cluster);
  const pools = new Map(Array.from(draft.pools, ([name, its]) => [stable(name), its]));
  const discovered = new Map(Array.from(draft.discovered, ([name, about]) => [stable(name), about]));
  const entries = [...pools].flatMap(([name, its]) => [`  - name: ${yamlText(name)}`, ...linesOf(its, '    ')]);
  const lines = [
    comment('Written by lowtide init. Try it with lowtide doctor, plan and simulate.'),
    '',
    `cluster: ${yamlText(cluster)}`,
    '',
    comment('Record decisions and change nothing. Set it to false once you agree with what Lowtide would do.'),
    'observeOnly: true',
    '',
    comment('The chart copies this file there, and passes follow it. Most changes then need no deploy.'),
    'configMap: kube-system/lowtide',
    '',
    comment('Or optimize-utilization, which shrinks sooner and packs tighter.'),
    'profile: balanced',
    ...paragraph('From Cluster Autoscaler.', linesOf(settings)),
    ...paragraph(
      'Discovery finds these groups by their tags. They need an entry in pools only to change a setting.',
      [...discovered].map(([name, about]) => comment(`  ${name}: ${about}`)),
    ),
    ...paragraph(
      'Settings for single groups, such as min, max, priority, price and headroom. Naming a group manages it.',
      entries.length
        ? ['pools:', ...entries]
        : ['pools:', `  - name: ${yamlText([...discovered.keys()][0] ?? 'agents')}`, '    min: 0'].map(comment),
    ),
    ...paragraph(
      'From kube-downscaler. Stop that while the workloads are awake, and apply rbac-sleep.yaml. Unlike its default, these also stop StatefulSets and CronJobs.',
      sleep?.schedules.length ? ['schedules:', ...sleep.schedules.flatMap(scheduleLines)] : [],
    ),
    ...paragraph(
      'Not carried over from kube-downscaler:',
      (sleep?.leftOut ?? []).map(({ flag, why }) => comment(`  ${flag}: ${why}.`)),
    ),
    ...paragraph(
      'Not carried over from Cluster Autoscaler:',
      leftOut.map(({ flag, why }) => comment(`  ${flag}: ${why}.`)),
    ),
    ...paragraph(
      'These of its flags need no setting:',
      needless.map((flag) => comment(`  ${flag}`)),
    ),
  ];
  return `${lines.join('\n')}\n`;
}
