import { memoize } from 'es-toolkit';
import { HOSTNAME } from '../model/names.ts';
import type { Node } from '../model/node.ts';
import type { Volume } from '../model/objects.ts';
import { matchesNode, NODE_NAME_FIELD, type Requirement, type Selector } from '../model/selector.ts';
import { groupBy, own, upsert } from '../support/collections.ts';

/** Such as `topology.topolvm.io/node`, `openebs.io/nodename` and `openebs.io/nodeid`. */
const NAMES_A_NODE = /(^|[./_-])(node([_-]?(name|id))?|host([_-]?name)?|instance[_-]?id)$/i;
/** A new node can have these too, even while only one node does. */
const NAMES_A_PLACE = /zone|region|rack|outpost|(^|[./])(os|arch)$|type$|group$|pool$/i;

/** The nodes that a volume can never leave, which may all be gone. Undefined if a new node could use it too. */
export type HomesOf = (volume: Volume) => readonly Node[] | undefined;

/** Each storage driver has a label of its own for the node, so one is known by its name or by its values. */
export function localVolumeFinder(nodes: readonly Node[]): HomesOf {
  const indexes = new Map<string, Map<string | undefined, Node[]>>();
  const nodesBy = (key: string) =>
    upsert(indexes, key, () => {
      const index = groupBy(nodes, ({ name, labels }) => (key === NODE_NAME_FIELD ? name : own(labels, key)));
      index.delete(undefined);
      return index;
    });

  const identifying = new Map<string, boolean>();
  const identifiesNodes = (key: string) =>
    upsert(identifying, key, () => {
      const index = [...nodesBy(key)];
      const holdsName = ([value, [node]]: (typeof index)[number]) =>
        value === node?.name || value === node?.instanceId || value === node?.labels[HOSTNAME];
      return index.every(([, having]) => having.length === 1) && (index.length > 1 || index.some(holdsName));
    });

  // Thousands of volumes use the same few keys.
  const meaningOf = memoize((key: string) => {
    if (key === NODE_NAME_FIELD || NAMES_A_NODE.test(key)) return 'node';
    return NAMES_A_PLACE.test(key) ? 'place' : 'unknown';
  });

  const homesOf = (nodeSelectors: Volume['nodeSelectors'], onNodeDisk: boolean) => {
    const namesNodes = ({ key, operator }: Requirement) =>
      operator === 'In' &&
      (meaningOf(key) === 'node' || (meaningOf(key) === 'unknown' && (onNodeDisk || identifiesNodes(key))));
    const named = (term: Selector) => {
      const { key, values } = term.find(namesNodes) as Requirement;
      return values.flatMap((value) => nodesBy(key).get(value) ?? []);
    };
    const tie = nodeSelectors.find((terms) => terms.length > 0 && terms.every((term) => term.some(namesNodes)));
    return tie && [...new Set(tie.flatMap(named))].filter((node) => matchesNode(tie, node));
  };
  const offNodeDisks = memoize((nodeSelectors: Volume['nodeSelectors']) => homesOf(nodeSelectors, false));
  return ({ nodeSelectors, onNodeDisk }) => (onNodeDisk ? homesOf(nodeSelectors, true) : offNodeDisks(nodeSelectors));
}
