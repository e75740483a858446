import type { Config } from '../config/config.ts';
import { belongsTo } from '../groups/managed.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Snapshot } from '../snapshot.ts';
import { clusterUidOf } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { own } from '../support/collections.ts';

type Seen = Pick<Snapshot, 'namespaces' | 'nodes' | 'groups'>;

export interface Identity {
  /** The UID of kube-system that the table is tied to from now on, if that is known. */
  readonly uid?: string;
  readonly mismatch?: Reason;
}

/** Whether the Nodes are the instances that the table knows. With no instance running, nothing shows either way. */
function sharesInstances({ nodes, groups }: Seen, { joined, pools, summary }: State): boolean | undefined {
  const known = groups.filter((group) => own(pools, group.name) || belongsTo(group, summary?.cluster ?? ''));
  const running = new Set(known.flatMap(({ instances }) => instances.map(({ id }) => id)));
  const ours = new Set([...joined, ...running]);
  if (nodes.some(({ instanceId = '' }) => ours.has(instanceId))) return true;
  return joined.some((id) => running.has(id)) ? false : undefined;
}

/**
 * A table serves one cluster: through another's kubeconfig, every instance would look lost and every mark ours. A new
 * table is tied to the first cluster that it sees. One that has a past and no UID needs evidence.
 */
export function identify(seen: Seen, state: State, config: Config): Identity {
  const { clusterUid, summary } = state;
  const uid = clusterUidOf(seen);
  const refuse = (difference: string): Identity => ({
    uid: clusterUid,
    mismatch: reason(
      'WrongCluster',
      `This table belongs to the cluster ${summary?.cluster ?? config.cluster}, ${difference}. Check the kubeconfig, the config and the table. For a rebuilt cluster, see WrongCluster in the troubleshooting guide.`,
    ),
  });
  const here = `the connection leads to one whose kube-system UID is ${uid ?? 'unknown'}`;

  // Until a group of that name has had a Node here, the name may be a slip that is being corrected.
  if (summary && summary.cluster !== config.cluster && state.recognized)
    return refuse(`but the config is for ${config.cluster}`);
  if (clusterUid !== undefined)
    return uid === clusterUid ? { uid } : refuse(`whose kube-system UID is ${clusterUid}, but ${here}`);
  const isOurs = state.lastPassAt === undefined || sharesInstances(seen, state);
  if (isOurs === false) return refuse(`with instances such as ${state.joined[0]}, but ${here}, which has none of them`);
  return isOurs ? { uid } : {};
}
