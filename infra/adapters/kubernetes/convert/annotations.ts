import type { Labels } from '../../../../core/model/selector.ts';

const READ =
  /^(lowtide|cluster-autoscaler\.kubernetes\.io|karpenter\.sh|downscaler|autoscaling\.keda\.sh)\/|^scheduling\.(k8s\.io|volcano\.sh)\/group-name$|^autoscaling\.x-k8s\.io\/consume-/;
const NONE: Labels = {};

/** The annotations that decisions look at. The others can be large, and can hold secrets. */
export function toAnnotations(annotations: Labels | undefined): Labels {
  let kept: Record<string, string> | undefined;
  for (const key in annotations) {
    if (!READ.test(key)) continue;
    kept ??= {};
    kept[key] = annotations[key] ?? '';
  }
  return kept ?? NONE;
}
