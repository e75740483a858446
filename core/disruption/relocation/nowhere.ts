import { qualifiedName } from '../../model/pod.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import { formatResources } from '../../model/resources.ts';
import type { Host, PodClass } from '../../scheduling/host.ts';
import type { Layout } from '../../scheduling/layout.ts';
import type { PodGroup } from '../../scheduling/pod-groups.ts';
import { PREDICATES } from '../../scheduling/predicates/index.ts';
import { resources } from '../../scheduling/predicates/resources.ts';
import { sortBy } from '../../support/collections.ts';
import { listOf } from '../../support/text.ts';
import type { Displaced } from './displaced.ts';

/** Why a pod fits none of the hosts: the objection of the one that comes closest. */
export function closestObjection(podClass: PodClass, hosts: readonly Host[], layout: Layout): string {
  const objections = hosts.flatMap((host) => {
    const predicate = layout.objection(podClass, host);
    return predicate ? [{ host, predicate }] : [];
  });
  const [closest] = sortBy(objections, ({ predicate }) => [-PREDICATES.indexOf(predicate)]);
  if (!closest) return 'the room for it is needed by other pods of this node';
  const { host, predicate } = closest;
  // Free amounts change in every pass, and the reason on a node should not.
  if (predicate === resources) {
    const short = podClass.requests.filter(({ index, amount }) => (host.free[index] ?? 0) < amount);
    const wanted = short.every(({ resource }) => resource === 'pods')
      ? 'a pod slot'
      : formatResources(podClass.spec.requests);
    return `no other node has ${wanted} free`;
  }
  return `on the other nodes, ${predicate.explain(podClass, host, layout.rulesOf(podClass))}`;
}

const nameOf = ({ pod, source }: Displaced) => (pod ? qualifiedName(pod) : (source ?? ''));

export function sharedClaim({ members, claim }: PodGroup<Displaced>): Reason {
  const names = listOf([...members.keys()].map(nameOf));
  const message = `The pods that share the ReadWriteOnce claim ${claim}, such as ${names}, fit no other node together.`;
  return reason('SharedClaim', message);
}

export function lastZones(displaced: Displaced): Reason {
  const message = `Pod ${nameOf(displaced)} asks to be spread over zones, and moving it could leave its service in one.`;
  return reason('LastZones', message);
}
