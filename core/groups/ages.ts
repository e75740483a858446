import { MINUTE } from '../model/duration.ts';
import type { Node } from '../model/node.ts';

/** Drivers and agents have added their labels and resources by then. Light reads see a node's pods for as long. */
export const AGENTS_START_WITHIN = 3 * MINUTE;

/** Nobody has had time to change a node this young by hand. */
export const isUntouched = (node: Node, now: number): boolean => now - node.createdAt < 15 * MINUTE;
