import type { NodeShape } from '../model/node.ts';
import type { PodSpec } from '../model/pod.ts';
import type { Labels, NodeSelector } from '../model/selector.ts';
import type { Taint } from '../model/taint.ts';
import type { PodsByHost } from './pods-by-host.ts';

/** A node, real or planned, as a place to put pods. Change it only through `Layout`. */
export interface Host extends NodeShape {
  readonly name: string;
  readonly pool?: string;
  taints: readonly Taint[];
  /** What is left, by `Request.index`. */
  readonly free: number[];
  readonly pods: Map<PodClass, number>;
}

export interface Request {
  readonly resource: string;
  readonly index: number;
  readonly amount: number;
}

export interface Attachment {
  readonly driver: string;
  /** Set if several pods use the volume, which a node then attaches once. */
  readonly sharedClaim?: string;
}

/** A ReadWriteOnce claim that several pods use, and that works only if they are on one node. */
export interface SharedClaim {
  readonly claim: string;
  readonly driver?: string;
}

export interface VolumeNeeds {
  readonly selectors: readonly NodeSelector[];
  readonly attachments: readonly Attachment[];
  readonly shared: readonly SharedClaim[];
  /** A claim whose volume only these nodes can ever use. */
  readonly local?: { readonly claim: string; readonly nodes: readonly string[] };
  /** Why no node can run the pod. */
  readonly blocked?: string;
}

/** Told whenever pods that it counts come to a host or leave it. */
export interface PodCounter {
  add(host: Host, change: number): void;
}

/** Pods that schedule alike, whoever owns them. */
export interface PodClass {
  readonly namespace: string;
  /** Only the labels that some affinity term or spread constraint looks at. */
  readonly labels: Labels;
  readonly spec: PodSpec;
  /** Includes the pod slot, and leaves out zeroes. */
  readonly requests: readonly Request[];
  readonly volumes: VolumeNeeds;
  readonly terminating: boolean;
  /** Anticipated pods may be tied to one pool. */
  readonly pool?: string;
  /** Equal for classes that the same labels and taints suit. */
  readonly nodeFilterKey: string;
  readonly hosts: PodsByHost<Host>;
  /** The counters that count these pods. */
  readonly counters: PodCounter[];
}
