import { formatSelector, matchesNode } from '../../model/selector.ts';
import type { Host, PodClass } from '../host.ts';
import { allowIf, type Predicate } from './predicate.ts';

const unmet = ({ volumes }: PodClass, host: Host) => volumes.selectors.find((terms) => !matchesNode(terms, host));

export const volumeTopology: Predicate = {
  room: (podClass, host) => allowIf(!podClass.volumes.blocked && !unmet(podClass, host)),
  explain: (podClass, host) =>
    podClass.volumes.blocked ?? `its volume needs ${unmet(podClass, host)?.map(formatSelector).join(' or ')}`,
};
