import { attachLimits } from './attach-limits.ts';
import { hostPorts } from './host-ports.ts';
import { nodeAffinity } from './node-affinity.ts';
import { podAffinity } from './pod-affinity.ts';
import { podAntiAffinity } from './pod-anti-affinity.ts';
import { resources } from './resources.ts';
import { taints } from './taints.ts';
import { topologySpread } from './topology-spread.ts';
import { volumeTopology } from './volume-topology.ts';

/** Rules that look at one host alone. The first that objects gives the reason, so the most basic come first. */
export const NODE_PREDICATES = [nodeAffinity, taints, volumeTopology, resources, hostPorts, attachLimits];

/** Rules that depend on the pods of other hosts. */
export const TOPOLOGY_PREDICATES = [podAffinity, podAntiAffinity, topologySpread];

export const PREDICATES = [...NODE_PREDICATES, ...TOPOLOGY_PREDICATES];
