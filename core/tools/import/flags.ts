import { formatDuration, parseDuration } from '../../model/duration.ts';
import { own } from '../../support/collections.ts';
import { InputError, messageOf } from '../../support/errors.ts';
import type { Draft } from './draft.ts';

const TIMERS: Record<string, string> = {
  'scale-down-unneeded-time': 'idleAfter',
  'scale-down-delay-after-add': 'cooldown',
  'scale-down-unready-time': 'unreadyAfter',
  'max-node-provision-time': 'joinTimeout',
};

/** These are about groups, and `groups.ts` and `priorities.ts` import them. */
const OF_GROUPS = /^(nodes|node-group-auto-discovery|expander)$/;
const NEEDLESS =
  /^(v|vmodule|(also)?logtostderr|stderrthreshold|logging-format|namespace|address|kubeconfig|leader-elect.*|cloud-provider|cluster-name|aws-use-static-instance-list|write-status-configmap|status-config-map-name|scan-interval|enable-dynamic-resource-allocation|capacity-buffer-pod-injection-enabled)$/;

/** For a switch, the position that Lowtide is always in, and what to do about the other. */
const FIXED: Record<string, [always: boolean, instead: string]> = {
  'skip-nodes-with-system-pods': [
    false,
    'Lowtide moves system pods like any other. Give those that must stay a PodDisruptionBudget',
  ],
  'skip-nodes-with-custom-controller-pods': [
    true,
    'Lowtide waits for such pods to end. Annotate them safe-to-evict: "true"',
  ],
  'scale-down-enabled': [true, 'Run `lowtide pause scale-down` before you turn observeOnly off'],
  'balance-similar-node-groups': [true, 'Lowtide spreads launches over equal pools. Set a priority to prefer one'],
};

const INSTEAD: Record<string, string> = {
  'scale-down-utilization-threshold':
    "Lowtide removes a node when its pods provably fit elsewhere. A group's scaledownutilizationthreshold tag still holds",
  'new-pod-scale-up-delay': 'Annotate those pods cluster-autoscaler.kubernetes.io/pod-scale-up-delay',
  'expendable-pods-priority-cutoff': 'The cutoff is always -10',
  'cores-total': "Use maxNodes, or each pool's max",
  'memory-total': "Use maxNodes, or each pool's max",
  'gpu-total': "Use each pool's max",
};

function isOn(value: string): boolean {
  if (!/^(1|t|true|0|f|false)$/i.test(value)) throw new InputError(`"${value}" is not true or false`);
  return /^[1t]/i.test(value);
}

/** Throws, with the reason, for a flag that cannot be carried over. */
function importFlag(draft: Draft, flag: string, name: string, value: string): void {
  const set = (key: string, it: string | number | boolean) => void draft.settings.set(key, { value: it, from: flag });
  const timer = own(TIMERS, name);
  const [always, instead] = own(FIXED, name) ?? [];
  if (timer) set(timer, formatDuration(parseDuration(value)));
  else if (name === 'skip-nodes-with-local-storage') set('evictLocalStorage', !isOn(value));
  else if (name === 'enable-provisioning-requests') set('provisioningRequests', isOn(value));
  else if (name === 'capacity-buffer-controller-enabled') set('capacityBuffers', isOn(value));
  else if (name === 'max-nodes-total') {
    if (!/^\d{1,7}$/.test(value)) throw new InputError(`"${value}" is not a number of nodes`);
    if (Number(value) > 0) set('maxNodes', Number(value));
    else draft.needless.push(flag);
  } else if (NEEDLESS.test(name) || (instead && isOn(value) === always)) draft.needless.push(flag);
  else throw new InputError(instead ?? own(INSTEAD, name) ?? 'Lowtide has no such setting');
}

export function importFlags(draft: Draft, flags: readonly string[]): void {
  for (const flag of flags) {
    const [, name = '', value = ''] = /^--([^=]*)=(.*)$/s.exec(flag) ?? [];
    try {
      if (!OF_GROUPS.test(name)) importFlag(draft, flag, name, value);
    } catch (error) {
      draft.leftOut.push({ flag, why: messageOf(error) });
    }
  }
}
