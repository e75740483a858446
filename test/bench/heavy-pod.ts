import { randomBytes } from 'node:crypto';

/** Fills a pod out to about 5 KB as the API server returns it, with the kinds of field that make real ones that size. */
export function heavy(pod, { managed = true } = {}) {
  const hex = (bytes) => randomBytes(bytes).toString('hex');
  const env = Array.from({ length: managed ? 24 : 11 }, (_, i) => ({
    name: `SETTING_NUMBER_${i}`,
    value: `https://service-${i}.default.svc.cluster.local:8080/api`,
  }));
  const volumeMounts = ['config', 'token'].map((name) => ({
    name,
    mountPath: `/var/run/secrets/${name}`,
    readOnly: true,
  }));
  const probe = { httpGet: { path: '/healthz', port: 8080, scheme: 'HTTP' }, periodSeconds: 10, timeoutSeconds: 1 };
  const container = {
    ...pod.spec.containers[0],
    image: `example/app@sha256:${hex(32)}`,
    env,
    volumeMounts,
    readinessProbe: probe,
    livenessProbe: probe,
  };
  // A real API server adds these itself, and more, so its pods start with fewer variables.
  const fieldsV1 = Object.fromEntries(
    env.map(({ name }) => [`k:{"name":"${name}"}`, { '.': {}, 'f:name': {}, 'f:value': {} }]),
  );
  const managedFields = managed ? [{ manager: 'kube-controller-manager', operation: 'Update', fieldsV1 }] : undefined;
  return {
    ...pod,
    metadata: { ...pod.metadata, annotations: { 'checksum/config': hex(32) }, managedFields },
    spec: {
      ...pod.spec,
      containers: [container],
      volumes: [...(pod.spec.volumes ?? []), ...volumeMounts.map(({ name }) => ({ name, configMap: { name } }))],
    },
  };
}
