import { partition, uniq, uniqBy } from 'es-toolkit';
import { groupBy, sortBy } from '../../../core/support/collections.ts';
import { InputError } from '../../../core/support/errors.ts';
import { listOf, plural, truncate } from '../../../core/support/text.ts';
import type { Header, Row } from './job-columns.ts';

/** An export lists the jobs of every kind of runner, and only some kinds are pods in the cluster. */

/** GitHub's labels, GitLab's tags and Buildkite's queue, and what people head such a column. */
const FIELDS = ['labels', 'runson', 'taglist', 'tags', 'agentqueryrules', 'queue', 'runner'];

const HOSTED_LABEL = /^((ubuntu|windows|macos)-(latest|\d[\d.]*)(-\w+)?|saas-.*)$/;

export interface Runner {
  /** Its labels, as a note shows them. */
  readonly kind: string;
  /** What `--runner` may call it. */
  readonly names: readonly string[];
  /** The CI provider runs it. */
  readonly hosted: boolean;
}

export function runnerOf(header: Header, row: Row): Runner {
  const words = FIELDS.flatMap((field) => header.fieldOf(row, field).split(/[\s,;[\]"']+/));
  const labels = uniq(words.map((it) => it.replace(/^queue=/, '')).filter((it) => /^[a-z]/.test(it))).sort();
  const group = header.fieldOf(row, 'runnergroupname');
  const isLabelledHosted = !labels.includes('self-hosted') && labels.some((it) => HOSTED_LABEL.test(it));
  const kind = labels.join('+') || group || 'no label';
  return { kind, names: [kind, group, ...labels], hosted: group ? group === 'github actions' : isLabelledHosted };
}

function kindsOf(jobs: readonly { runner: Runner }[]): string {
  const kinds = sortBy(
    groupBy(jobs, ({ runner }) => runner.kind),
    ([kind, { length }]) => [-length, kind],
  );
  return listOf(
    kinds.map(([kind, { length }]) => `${truncate(kind, 60)} (${plural(length, 'job')})`),
    10,
  );
}

/** The jobs of the wanted runners. By default those are the user's own, if there are any. */
export function chooseRunners<T extends { runner: Runner }>(jobs: readonly T[], wanted: readonly string[] = []) {
  const isCalled = (name: string, { runner }: T) => name === 'all' || runner.names.includes(name.toLowerCase());
  const unknown = wanted.find((name) => !jobs.some((job) => isCalled(name, job)));
  if (unknown !== undefined) throw new InputError(`--runner: no job ran on "${unknown}". They ran on ${kindsOf(jobs)}`);
  const hasOwn = jobs.some(({ runner }) => !runner.hosted);
  const [chosen, others] = partition(jobs, (job) =>
    wanted.length ? wanted.some((name) => isCalled(name, job)) : !hasOwn || !job.runner.hosted,
  );
  if (wanted.length || uniqBy(jobs, ({ runner }) => runner.kind).length + others.length < 2) return { chosen };
  const hosted = others.length ? `, and not those of the hosted ${kindsOf(others)}` : '';
  return {
    chosen,
    note: `counted the jobs of ${kindsOf(chosen)}${hosted}. Choose with --runner NAME, or --runner all.`,
  };
}
