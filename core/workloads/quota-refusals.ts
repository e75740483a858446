import { MINUTE } from '../model/duration.ts';
import { qualifiedName } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { World } from '../observe/world.ts';
import { truncate } from '../support/text.ts';

/** Controllers retry at least this often, so an older event is about a refusal that has ended. */
const STILL_REFUSED_FOR = 20 * MINUTE;

/** A quota refuses a pod before it exists, so it never shows as pending. */
export function quotaRefusals({ snapshot, now }: World): Reason[] {
  const failures = [
    ...snapshot.workloads.flatMap((it) => (it.createFailure ? [{ ...it, message: it.createFailure }] : [])),
    ...snapshot.createFailures.filter(({ at }) => now - at < STILL_REFUSED_FOR),
  ];
  const warnings: Reason[] = [];
  const reported = new Set<string>();
  for (const failure of failures) {
    const [refusal, quota] = /(?:exceeded|failed) quota: ([\w.-]+).*/.exec(failure.message) ?? [];
    if (!refusal || reported.has(`${failure.namespace}/${quota}`)) continue;
    reported.add(`${failure.namespace}/${quota}`);
    const message = `${failure.kind} ${qualifiedName(failure)} cannot create pods (${truncate(refusal, 200)}). No node can help: raise the quota.`;
    warnings.push(reason('QuotaRefusesPods', message));
  }
  return warnings;
}
