import { AGENTS_START_WITHIN } from '../../../groups/ages.ts';
import { type Declaration, declaredTaints } from '../../../groups/sources/declaration.ts';
import { fromTags } from '../../../groups/sources/group-tags.ts';
import type { Layer, Source } from '../../../groups/sources/layer.ts';
import type { InstanceType } from '../../../model/catalog.ts';
import type { Node } from '../../../model/node.ts';
import { formatAmount } from '../../../model/quantity.ts';
import { formatTaint, isTransientTaint } from '../../../model/taint.ts';
import { own } from '../../../support/collections.ts';
import { sh } from '../../../support/quoting.ts';
import type { Check } from '../examination.ts';
import type { Finding } from '../finding.ts';
import { deleteTemplateTag, setTemplateTags } from '../fixes.ts';

/** Machines of one type differ a little, and people round. */
const SAME_WITHIN = 0.05;

type Disagreement = Pick<Finding, 'consequence' | 'advice' | 'fix'>;

/** A tag only describes a node, so it is the tag that is wrong. With any other source, either may be. */
function remedy(source: Source, group: string, node: Node, key: string, found?: string) {
  if (source !== 'tags') {
    const fix = sh`kubectl describe node ${node.name} | grep -F ${key.replace(/^\w+\//, '')}`;
    return { advice: `Correct the ${source}, or the nodes. To see what this one has`, fix };
  }
  return found === undefined
    ? { advice: 'Delete the tag', fix: deleteTemplateTag(group, key) }
    : { advice: 'Correct the tag', fix: setTemplateTags(group, { [key]: found }) };
}

function labelsAndAmounts(
  declaration: Declaration,
  type: InstanceType | undefined,
  nodes: readonly Node[],
  node: Node,
) {
  const { group, tags, template, nodegroup, config } = declaration;
  const maxPods = template.userData?.maxPods;
  const declared: [Source, Pick<Layer, 'labels' | 'allocatable'> | undefined][] = [
    // A tag that gives the machine's whole size claims nothing about what is allocatable.
    ['tags', { labels: tags.labels, allocatable: fromTags(declaration, type).allocatable }],
    ['user data', { labels: template.userData?.labels, allocatable: maxPods ? { pods: maxPods } : {} }],
    ['node group', nodegroup],
    ['config', config?.template],
  ];
  const found: Disagreement[] = [];
  for (const [source, { labels = {}, allocatable = {} } = {}] of declared) {
    const says = `By the ${source}, its nodes have`;
    for (const [key, value] of Object.entries(labels)) {
      if (nodes.some((it) => own(it.labels, key) === value)) continue;
      const actual = own(node.labels, key);
      found.push({
        consequence: `${says} the label ${key}=${value}, but ${node.name} has ${actual === undefined ? 'none' : `${key}=${actual}`}. Nodes may be launched for pods that cannot use them.`,
        ...remedy(source, group.name, node, `label/${key}`, actual),
      });
    }
    for (const [name, amount] of Object.entries(allocatable)) {
      if (nodes.some((it) => Math.abs((it.allocatable[name] ?? 0) - amount) <= SAME_WITHIN * amount)) continue;
      const actual = node.allocatable[name] ? formatAmount(name, node.allocatable[name]) : undefined;
      found.push({
        consequence: `${says} ${formatAmount(name, amount)} ${name}, but ${node.name} has ${actual ?? 'none'}. Too many or too few nodes may be launched.`,
        ...remedy(source, group.name, node, `resources/${name}`, actual),
      });
    }
  }
  return found;
}

/** A declared taint that nodes lack is no fault: that is how a start-up taint looks. */
function undeclaredTaints(declaration: Declaration, nodes: readonly Node[], node: Node): Disagreement[] {
  const declared = [...declaredTaints(declaration), ...(declaration.config?.template?.taints ?? [])].map(formatTaint);
  return node.taints
    .filter((taint) => taint.effect !== 'PreferNoSchedule' && !isTransientTaint(taint))
    .filter((taint) => !declared.includes(formatTaint(taint)))
    .filter((taint) => nodes.every(({ taints }) => taints.some((it) => formatTaint(it) === formatTaint(taint))))
    .map((taint) => ({
      consequence: `Its nodes have the taint ${formatTaint(taint)}, which nothing declares, so Lowtide has to guess whether the next one will.`,
      advice: 'If new nodes have it too, say so',
      fix: setTemplateTags(declaration.group.name, { [`taint/${taint.key}`]: `${taint.value ?? ''}:${taint.effect}` }),
    }));
}

/** Only settled nodes of today's template version are compared, since older ones were declared otherwise. */
export const nodesDisagree: Check = ({ pools, machines, snapshot, now }) =>
  pools.flatMap(({ name, template }) => {
    const settled = machines.filter(
      ({ pool, phase, node }) => pool?.name === name && phase === 'open' && now - node.createdAt >= AGENTS_START_WITHIN,
    );
    return [...(template?.basis ?? [])].flatMap(([type, { declaration }]) => {
      const nodes = settled
        .filter(({ instance }) => instance?.type === type && instance.template === declaration.template.id)
        .map(({ node }) => node);
      const [node] = nodes;
      if (!node) return [];
      return [
        ...labelsAndAmounts(declaration, own(snapshot.catalog.instanceTypes, type), nodes, node),
        ...undeclaredTaints(declaration, nodes, node),
      ].map((it): Finding => ({ code: 'NodesDisagree', object: `Pool ${name}`, ...it }));
    });
  });
