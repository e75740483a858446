import { DO_NOT_DISRUPT, SCALE_DOWN_DISABLED, TO_BE_DELETED_TAINT } from '../../model/names.ts';
import type { Node } from '../../model/node.ts';
import { type Reason, reason } from '../../model/reason.ts';

/** What the node itself says against its removal. */
export function optOut({ annotations, taints }: Node): Reason | undefined {
  const annotation = [SCALE_DOWN_DISABLED, DO_NOT_DISRUPT].find((key) => annotations[key] === 'true');
  if (annotation) return reason('ScaleDownDisabled', `The node is annotated ${annotation}.`);
  return taints.some(({ key }) => key === TO_BE_DELETED_TAINT)
    ? reason(
        'OtherAutoscaler',
        'Cluster Autoscaler has tainted it for deletion. If that has stopped, remove the taint.',
      )
    : undefined;
}
