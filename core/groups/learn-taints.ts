import { uniq } from 'es-toolkit';
import type { Census } from '../model/census.ts';
import type { Instance } from '../model/group.ts';
import type { Node } from '../model/node.ts';
import { isNodeAgent } from '../model/pod.ts';
import { formatTaint, isRoleTaint, isTransientTaint, type Taint, taintId, untolerated } from '../model/taint.ts';
import type { LearnedShape } from '../stored/learned-shape.ts';
import { isUntouched } from './ages.ts';
import { type Declaration, declaredTaints, declaresAllTaints } from './sources/declaration.ts';

const includes = (taints: readonly Taint[], taint: Taint) =>
  taints.some((it) => formatTaint(it) === formatTaint(taint));

/**
 * The declared taints that nodes lose as they start. Only nodes of today's template versions have a say, as older ones
 * may never have had the taint. A new node that still has it has none either. On a tie, what was known stands.
 */
export function shedTaints(
  ready: readonly { instance: Instance; node: Node }[],
  current: ReadonlyMap<string | undefined, Declaration>,
  known: readonly string[],
  now: number,
): string[] {
  const leads = new Map<string, number>();
  for (const [template, declaration] of current) {
    for (const id of uniq(declaredTaints(declaration).map(taintId))) {
      let lead = leads.get(id) ?? 0;
      for (const { instance, node } of ready) {
        if (instance.template !== template) continue;
        if (!node.taints.some((taint) => taintId(taint) === id)) lead++;
        else if (!isUntouched(node, now)) lead--;
      }
      leads.set(id, lead);
    }
  }
  return [...leads].filter(([id, lead]) => lead > 0 || (lead === 0 && known.includes(id))).map(([id]) => id);
}

interface Evidence {
  readonly before?: LearnedShape;
  /** Absent for an outdated template version. */
  readonly declaration?: Declaration;
  readonly census: Census;
  readonly now: number;
}

/** Of the undeclared taints that all these nodes have, newest node first, those that they joined with. */
export function recurringTaints(nodes: readonly [Node, ...Node[]], evidence: Evidence): Taint[] {
  const { before, declaration, census, now } = evidence;
  const [newest] = nodes;
  const declared = declaration ? declaredTaints(declaration) : [];

  function joinedWith(taint: Taint): boolean {
    if (before && includes(before.taints, taint)) return true;
    // The declaration has its value or effect wrong.
    if (declared.some(({ key }) => key === taint.key)) return true;
    const work = nodes.flatMap(({ name }) => census.byNode.get(name)?.pods ?? []).filter((pod) => !isNodeAgent(pod));
    // The scheduler put that pod there, so the taint came later.
    if (work.some(({ spec }) => untolerated([taint], spec.tolerations))) return false;
    if (isUntouched(newest, now) && newest.createdAt > (before?.newest ?? 0)) return true;
    if (declaration && declaresAllTaints(declaration)) return false;
    if (isRoleTaint(taint)) return true;
    if (before) return false;
    // These nodes were old when first seen, so it takes a second witness: a pod written for the taint, or another node.
    const expected = work.some(({ spec }) => spec.tolerations.some(({ key }) => key === taint.key));
    return expected || (declaration !== undefined && nodes.length > 1);
  }

  return newest.taints.filter(
    (taint) =>
      !isTransientTaint(taint) &&
      !includes(declared, taint) &&
      nodes.every(({ taints }) => includes(taints, taint)) &&
      joinedWith(taint),
  );
}
