import { admit, mayRunOn, type Policies } from '../model/admission.ts';
import type { NodeShape } from '../model/node.ts';
import type { PodShape } from '../model/pod.ts';
import { addResources, type Resources, subtractResources } from '../model/resources.ts';
import type { Snapshot } from '../snapshot.ts';
import { lastAnswer } from '../support/last-answer.ts';
import type { Pool } from './pool.ts';
import { inZone } from './template.ts';

const admitAll = lastAnswer((daemonSets: Snapshot['daemonSets'], policies: Policies) =>
  daemonSets.map(({ template }) => admit(template, policies)),
);

export const daemonShapes = ({ daemonSets, limitRanges, namespaces }: Snapshot): readonly PodShape[] =>
  admitAll(daemonSets, { limitRanges, namespaces });

/** The pool's next node in each of its zones. */
export function newNodes({ template, group }: Pool, { catalog }: Snapshot): { zone: string; shape: NodeShape }[] {
  return template ? group.zones.map((zone) => ({ zone, shape: inZone(template.shape, zone, catalog.zoneIds) })) : [];
}

/** What such a node has left for pods once its DaemonSets run. */
export function usableOf(shape: NodeShape, daemons: readonly PodShape[]): Resources {
  const taken = daemons
    .filter(({ spec }) => mayRunOn(spec, shape))
    .reduce<Resources>((total, { spec }) => addResources(total, { ...spec.requests, pods: 1 }), {});
  return subtractResources(shape.allocatable, taken);
}
