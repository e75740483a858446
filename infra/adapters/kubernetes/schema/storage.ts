import { nodeSelector, object, part, strings, text } from './common.ts';

export const claim = object({ spec: part({ volumeName: text, storageClassName: text, accessModes: strings }) });

export const volume = object({
  spec: part({
    accessModes: strings,
    csi: part({ driver: text }),
    awsElasticBlockStore: part({}),
    local: part({}),
    hostPath: part({}),
    nodeAffinity: part({ required: nodeSelector }),
  }),
});
