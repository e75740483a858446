import * as z from 'zod';
import { parseDocument } from '../../config/document.ts';
import { messageOf } from '../../support/errors.ts';
import { type Autoscaler, type Draft, flagValues, managedPools, settingsOfPool } from './draft.ts';

const SOURCE = 'cluster-autoscaler-priority-expander';
const priorities = z.record(z.string().regex(/^-?\d{1,9}$/, 'is not a priority'), z.array(z.coerce.string()));

/** A group takes the highest priority that has a pattern for it, as in the expander. */
function importPriorities(draft: Draft, text: string): void {
  const levels = Object.entries(parseDocument(priorities, text, SOURCE)).sort(([a], [b]) => Number(b) - Number(a));
  const names = managedPools(draft);
  const unranked = new Set(names);
  for (const [priority, patterns] of levels) {
    for (const pattern of patterns) {
      const from = `${pattern} in the priority expander`;
      let matching: string[];
      try {
        const expression = new RegExp(pattern.replace(/^\(\?i\)/, ''), pattern.startsWith('(?i)') ? 'i' : '');
        matching = names.filter((name) => expression.test(name));
      } catch {
        draft.leftOut.push({ flag: from, why: 'It is not a regular expression that Lowtide can read' });
        continue;
      }
      if (!matching.length) draft.leftOut.push({ flag: from, why: 'It matches no managed group' });
      for (const name of matching) {
        if (unranked.delete(name)) settingsOfPool(draft, name).set('priority', { value: Number(priority), from });
      }
    }
  }
  // The expander tries a group that no pattern matches last, and Lowtide's default of 0 might not be last.
  const lowest = Number(levels.at(-1)?.[0] ?? 1);
  for (const name of lowest > 0 ? [] : unranked) {
    settingsOfPool(draft, name).set('priority', { value: lowest - 1, from: 'in no list of the priority expander' });
  }
}

export function importExpanders(draft: Draft, { flags, priorities: text }: Autoscaler): void {
  const expanders = flagValues(flags, 'expander').flatMap((value) => value.split(','));
  for (const expander of expanders) {
    const flag = `--expander=${expander}`;
    if (expander === 'least-waste' || expander === 'price') draft.needless.push(flag);
    else if (expander !== 'priority')
      draft.leftOut.push({ flag, why: 'Lowtide chooses by priority, and then by cost' });
    else if (expanders[0] !== expander)
      draft.leftOut.push({ flag, why: `After ${expanders[0]} it only broke ties, and in Lowtide it would come first` });
    else if (text === undefined) draft.leftOut.push({ flag, why: `The ConfigMap kube-system/${SOURCE} was not found` });
    else {
      try {
        importPriorities(draft, text);
      } catch (error) {
        draft.leftOut.push({ flag, why: messageOf(error) });
      }
    }
  }
}
