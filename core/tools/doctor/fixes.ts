import { TEMPLATE_TAG } from '../../model/names.ts';
import type { ObjectRef } from '../../model/pod.ts';
import type { Labels } from '../../model/selector.ts';
import { sh, yamlText } from '../../support/quoting.ts';

/** The pieces that fixes are made of. */

export const kubectl = (verb: string, { kind, namespace, name }: ObjectRef): string =>
  sh`kubectl -n ${namespace} ` + verb + sh` ${kind.toLowerCase()} ${name}`;

export const patch = (target: ObjectRef, body: object, type = 'merge'): string =>
  kubectl('patch', target) + sh` --type ${type} -p ${JSON.stringify(body)}`;

/** Null takes an annotation off. */
export function annotatePods(target: ObjectRef, annotations: Record<string, string | null>): string {
  const body = { metadata: { annotations } };
  return patch(target, target.kind === 'Pod' ? body : { spec: { template: body } });
}

export const setRequests = (target: ObjectRef, container: string | undefined, requests: Labels): string =>
  kubectl('set resources', target) +
  (container ? sh` -c ${container}` : '') +
  sh` --requests ${Object.entries(requests)
    .map((pair) => pair.join('='))
    .join(',')}`;

export const onGroup = (operation: string, group: string): string =>
  sh`aws autoscaling ${operation} --auto-scaling-group-name ${group}`;

const templateTag = (group: string, key: string) => ({
  ResourceId: group,
  ResourceType: 'auto-scaling-group',
  Key: TEMPLATE_TAG + key,
});

export function setTemplateTags(group: string, values: Labels): string {
  const tags = Object.entries(values).map(([key, Value]) => ({
    ...templateTag(group, key),
    Value,
    PropagateAtLaunch: false,
  }));
  return sh`aws autoscaling create-or-update-tags --tags ${JSON.stringify(tags)}`;
}

export const deleteTemplateTag = (group: string, key: string): string =>
  sh`aws autoscaling delete-tags --tags ${JSON.stringify([templateTag(group, key)])}`;

export const poolEntry = (name: string, ...lines: string[]): string =>
  ['pools:', `  - name: ${yamlText(name)}`, ...lines.map((line) => `    ${line}`)].join('\n');
