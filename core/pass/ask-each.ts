import { mapAsync } from 'es-toolkit';
import type { Group } from '../model/group.ts';
import { messageOf } from '../support/errors.ts';

/** Asks about each group. One that cannot answer is reported in `errors`, and the rest are served. */
export async function askEach<T>(groups: readonly Group[], ask: (group: Group) => Promise<T | undefined>) {
  const answers: Record<string, T> = {};
  const errors: Record<string, string> = {};
  if (!groups.length) return { answers, errors };
  await mapAsync(
    groups,
    async (group) => {
      try {
        const answer = await ask(group);
        if (answer !== undefined) answers[group.name] = answer;
      } catch (error) {
        errors[group.name] = messageOf(error);
      }
    },
    { concurrency: 5 },
  );
  return { answers, errors };
}
