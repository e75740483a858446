# What Kueue makes for a job of four pods.
apiVersion: v1
kind: PodTemplate
metadata: { name: train, namespace: default }
template:
  spec:
    nodeSelector: { pool: gpu }
    containers:
      - name: train
        image: train
        resources: { requests: { cpu: 2, nvidia.com/gpu: 1 }, limits: { nvidia.com/gpu: 1 } }
---
apiVersion: autoscaling.x-k8s.io/v1
kind: ProvisioningRequest
metadata: { name: train, namespace: default }
spec:
  provisioningClassName: best-effort-atomic-scale-up.autoscaling.x-k8s.io
  podSets: [{ count: 4, podTemplateRef: { name: train } }]
