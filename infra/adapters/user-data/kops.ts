import { CORE_SCHEMA, load } from 'js-yaml';
import type { UserData } from '../../../core/model/user-data.ts';
import { readKubeletConfig } from './kubelet-config.ts';
import { readKubeletFlags } from './kubelet-flags.ts';
import { attempt, fieldsOf, itemsOf, labels, merge, pairsOf, taints, textOf } from './settings.ts';

export const isKops = (script: string): boolean => script.includes('NODEUP_URL');

function readSpec(script: string, marker: string): UserData {
  const [, text = ''] = script.split(marker, 2);
  const spec = fieldsOf(attempt(() => load(text.slice(text.indexOf('\n')), { schema: CORE_SCHEMA })));
  const kubelet = fieldsOf(spec.kubelet);
  return merge([
    readKubeletConfig(kubelet),
    // kops writes the thresholds as the flag has them.
    readKubeletFlags(`--eviction-hard=${textOf(kubelet.evictionHard) ?? ''}`),
    labels([...pairsOf(kubelet.nodeLabels), ...pairsOf(spec.nodeLabels)]),
    taints([...itemsOf(kubelet.taints), ...itemsOf(spec.taints)]),
  ]);
}

/** Older releases put the cluster's and the instance group's specs in the script. Newer ones keep them in S3. */
export const readKops = (script: string): UserData =>
  merge([{ family: 'kops' }, readSpec(script, '__EOF_CLUSTER_SPEC'), readSpec(script, '__EOF_IG_SPEC')]);
