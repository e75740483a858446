import type { Config } from '../../config/config.ts';
import type { Identity } from '../../observe/identity.ts';
import { identify } from '../../observe/identity.ts';
import type { Sources } from '../../pass/read.ts';
import type { State } from '../../stored/state.ts';

/** Whose table this is, from reads alone, so that a command can refuse before it has written even a lease. */
export async function readIdentity({ cluster, cloud }: Sources, state: State, config: Config): Promise<Identity> {
  const needsEvidence = state.clusterUid === undefined && state.lastPassAt !== undefined;
  const query = { names: Object.keys(state.pools), discovery: false, cluster: state.summary?.cluster };
  const [namespaces, nodes, groups] = await Promise.all([
    cluster.list('namespaces'),
    needsEvidence ? cluster.list('nodes') : { items: [] },
    needsEvidence ? cloud.groups(query) : [],
  ]);
  return identify({ namespaces: namespaces.items, nodes: nodes.items, groups }, state, config);
}
