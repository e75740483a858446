import { CORE_SCHEMA, loadAll } from 'js-yaml';
import type { UserData } from '../../../core/model/user-data.ts';
import { readKubeletConfig } from './kubelet-config.ts';
import { readKubeletArguments } from './kubelet-flags.ts';
import { attempt, fieldsOf, itemsOf, merge, textOf, UNREADABLE } from './settings.ts';

export const isManifest = (text: string): boolean =>
  /(^|[{,])[ \t]*"?kind"?: *["']?(NodeConfig|KubeletConfiguration)\b/m.test(text);

/** nodeadm merges its configs in order, and the kubelet's flags outrank its config wherever they stand. */
export function readManifests(texts: readonly string[]): UserData {
  const parsed = texts.map((text) => attempt(() => loadAll(text, null, { schema: CORE_SCHEMA })));
  const documents = parsed.flatMap((it) => it ?? []).map(fieldsOf);
  const specs = documents.filter(({ kind }) => kind === 'NodeConfig').map(({ spec }) => fieldsOf(spec));
  const kubelets = specs.map(({ kubelet }) => fieldsOf(kubelet));
  const usesLocalDisks = specs.some(({ instance }) =>
    /^RAID0$/.test(textOf(fieldsOf(fieldsOf(instance).localStorage).strategy) ?? ''),
  );
  return merge([
    parsed.includes(undefined) ? UNREADABLE : {},
    specs.length ? { family: 'eks' } : {},
    usesLocalDisks ? { localDisks: true } : {},
    kubelets.some((it) => it.maxPodsExpression) ? { unknown: ['max pods'] } : {},
    ...documents.filter(({ kind }) => kind === 'KubeletConfiguration').map(readKubeletConfig),
    ...kubelets.map(({ config }) => readKubeletConfig(config)),
    ...kubelets.map(({ flags }) => readKubeletArguments(itemsOf(flags).map(textOf).join(' '))),
  ]);
}
