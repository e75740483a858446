/** Claims and volumes, for a `Scene` or anything else with an `add(kind, object)`. */

export const EBS = 'ebs.csi.aws.com';

/** Pod options that mount the claims. */
export const mounts = (...claims) => ({
  volumes: claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
});

export const requiring = (key, ...values) => ({
  nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values }] }] } },
});

/** A claim with its volume, pv-NAME. Further options are the volume's spec. */
export function addClaim(scene, name, { mode = 'ReadWriteOnce', metadata = {}, ...volume } = {}) {
  const accessModes = [mode];
  scene.add('PersistentVolume', {
    metadata: { name: `pv-${name}` },
    spec: { accessModes, csi: { driver: EBS }, ...volume },
  });
  return scene.add('PersistentVolumeClaim', {
    metadata: { name, namespace: 'default', ...metadata },
    spec: { accessModes, volumeName: `pv-${name}` },
  });
}
