import { qualifiedName } from '../../../model/pod.ts';
import { groupBy, sortBy } from '../../../support/collections.ts';
import { yamlText } from '../../../support/quoting.ts';
import { listOf } from '../../../support/text.ts';
import type { Check, HpaCronJob } from '../examination.ts';

/** A window from `raise` to `lower`. What the jobs do not show is left in capitals to fill in. */
const windowOf = (raise: HpaCronJob, lower: HpaCronJob | undefined) => [
  `  - name: ${yamlText(raise.name)}`,
  `    timeZone: ${yamlText(raise.timeZone ?? 'UTC')}`,
  `    start: ${JSON.stringify(raise.schedule)}`,
  `    end: ${JSON.stringify(lower?.schedule ?? 'WHEN THE FLOOR ENDS')}`,
  '    hpas:',
  `      ${yamlText(raise.hpa ?? `${raise.namespace}/MY-HPA`)}: { minReplicas: ${raise.minReplicas ?? 'FLOOR'} }`,
];

export const cronJobPatchesHpa: Check = ({ cronJobs }) =>
  [...groupBy(cronJobs, (job) => job.hpa ?? job).values()].map((jobs) => {
    // The job that sets the lowest minimum ends every window that the others open.
    const [lowest, ...others] = sortBy(jobs, ({ minReplicas = 0 }) => [minReplicas]);
    const windows = others.length
      ? others.map((it) => windowOf(it, lowest))
      : jobs.map((it) => windowOf(it, undefined));
    return {
      code: 'CronJobPatchesHpa',
      object: `CronJob ${listOf(jobs.map(qualifiedName))}`,
      consequence: `The minimum that ${jobs.length > 1 ? 'they set' : 'it sets'} on ${lowest?.hpa ?? 'an HPA'} is undone by the next deploy, and no nodes are ready for the extra replicas.`,
      advice: `Put this in lowtide.yaml, and delete the CronJob${jobs.length > 1 ? 's' : ''} once Lowtide acts`,
      fix: ['schedules:', ...windows.flat()].join('\n'),
    };
  });
