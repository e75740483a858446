import type { Group } from '../model/group.ts';
import { capacityOf } from '../model/group.ts';
import type { Node } from '../model/node.ts';
import { mannerOf } from '../nodes/causes/index.ts';
import { overridesAt } from '../overrides/overrides.ts';
import { withWeights } from '../pools/launch-types.ts';
import { isCurrent } from '../stored/inbox.ts';
import type { Execution } from './execution.ts';

/** Whether a drain may take a service down. The node's mark says so, but the planner wrote that, so the facts are checked. */
export function isForced(node: Node, group: Group, { snapshot, config, clock }: Execution): boolean {
  const now = clock.now();
  const inbox = snapshot.inbox.filter((item) => isCurrent(item, now));
  switch (mannerOf(node.closure?.cause).forcedBy) {
    case 'warning':
      return inbox.some(({ kind, id }) => kind === 'interruption' && id === node.instanceId);
    case 'ceiling': {
      const { ceiling } = overridesAt(now, config, { ...snapshot, inbox }, {}).limitsFor(group);
      return capacityOf(withWeights(group, snapshot.catalog).instances) > ceiling.size;
    }
    case 'emptying':
      return config.allowEmptyCluster;
    case undefined:
      return false;
  }
}
