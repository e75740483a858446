import { type Action, published, summarize } from '../model/action.ts';
import { poolNameOf } from '../model/family-names.ts';
import { qualifiedName } from '../model/pod.ts';
import type { Decision } from '../ports.ts';
import { fingerprint, truncate } from '../support/text.ts';
import type { Result } from './carry-out.ts';

/** The entries of the decision log. */

export function decisionOf(entry: Omit<Decision, 'id'>, author: string, index = 0): Decision {
  const id = `${new Date(entry.at).toISOString()}#${fingerprint(author)}#${String(index).padStart(4, '0')}`;
  return { ...entry, id, reason: { ...entry.reason, message: truncate(entry.reason.message, 2000) } };
}

function touchedBy(action: Action): Pick<Decision, 'node' | 'objects'> {
  const pods = action.type === 'drain' ? action.pods : 'pod' in action ? [action.pod] : [];
  const objects = [...pods, ...('namespace' in action ? [action] : [])].map(qualifiedName);
  return { ...('node' in action && action.node && { node: action.node }), ...(objects.length > 0 && { objects }) };
}

export const decisionsOf = (actions: readonly Action[], outcome: Decision['outcome'], at: number, author: string) =>
  actions.map(published).map((action, i) => {
    const pool = 'pool' in action && action.pool ? poolNameOf(action.pool) : undefined;
    return decisionOf(
      { at, type: action.type, subject: summarize(action), pool, ...touchedBy(action), reason: action.reason, outcome },
      author,
      i,
    );
  });

/** The decisions with what came of each. They are in the order of the actions. */
export const concluded = (decisions: readonly Decision[], actions: readonly Action[], results: Map<Action, Result>) =>
  actions.map((action, i): Decision => {
    const { outcome = 'intended', detail } = results.get(action) ?? {};
    return { ...(decisions[i] as Decision), outcome, detail };
  });
