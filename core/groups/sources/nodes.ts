import { hasAccelerator, isExtended } from '../../model/resources.ts';
import type { LearnedShape } from '../../stored/learned-shape.ts';
import { own, pickBy } from '../../support/collections.ts';
import { shapeKey } from '../learn.ts';
import { type Declaration, declaresAllTaints, userDataShowsAll } from './declaration.ts';
import type { Layer } from './layer.ts';

/** Agents in the cluster set these, whatever the user data says. */
const SET_BY_AGENTS =
  /^(devices\.lowtide|feature\.node\.kubernetes\.io|nvidia\.com|amd\.com|k8s\.io|topology\.[^/]+)\//;
const OF_ONE_VERSION = /^eks\.amazonaws\.com\/(nodegroup-image|sourceLaunchTemplate)/;

/** The learned shapes that bear on one type of one template version. */
export interface Witnesses {
  readonly same?: LearnedShape;
  /** Of this version. Labels and taints come from its user data, so a node of another type shows them too. */
  readonly sibling?: LearnedShape;
  readonly earlier?: LearnedShape;
  readonly earlierOfType?: LearnedShape;
}

export function witnessesOf(
  learned: Readonly<Record<string, LearnedShape>>,
  template: string,
  type: string,
): Witnesses {
  const entries = Object.entries(learned);
  const siblings = entries.filter(([key]) => key.startsWith(`${template}/`)).map(([, shape]) => shape);
  const others = entries.filter(([key]) => !key.startsWith(`${template}/`));
  const same = own(learned, shapeKey(template, type));
  const sibling = [same, ...siblings].find((shape) => shape && !shape.young) ?? same ?? siblings[0];
  return {
    same,
    sibling,
    earlier: sibling && !sibling.young ? undefined : others.at(-1)?.[1],
    earlierOfType: same && !same.young ? undefined : others.findLast(([key]) => key.endsWith(`/${type}`))?.[1],
  };
}

/** A node that has accelerators shows all their names, so shares of a GPU take the place of the whole one. */
const amounts = (allocatable: LearnedShape['allocatable']): Pick<Layer, 'allocatable' | 'replaces'> => ({
  allocatable,
  replaces: hasAccelerator(allocatable) ? 'accelerators' : undefined,
});

export const fromNodes = ({ same, sibling }: Witnesses): Layer => ({
  from: ['nodes'],
  labels: sibling?.labels,
  taints: sibling?.taints,
  attachLimits: same?.attachLimits,
  ...amounts(same?.allocatable ?? {}),
});

/** Most new versions change only the image, so what the new one does not declare is taken to stay. */
export function fromEarlierNodes(declaration: Declaration, { earlier, sibling }: Witnesses): Layer {
  const declaresAll = userDataShowsAll('labels', declaration);
  const stays = (_: string, key: string) => (declaresAll ? SET_BY_AGENTS.test(key) : !OF_ONE_VERSION.test(key));
  return {
    from: ['earlier nodes'],
    labels: pickBy(earlier?.labels ?? {}, stays),
    taints: sibling || declaration.tags.taints.length || declaresAllTaints(declaration) ? [] : earlier?.taints,
  };
}

/** Device plugins are set up in the cluster, so what they offer outlasts a template version. */
export const earlierDevices = ({ earlierOfType }: Witnesses): Layer => ({
  from: ['earlier nodes'],
  ...amounts(pickBy(earlierOfType?.allocatable ?? {}, (_, name) => isExtended(name))),
});
