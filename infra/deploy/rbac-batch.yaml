# Apply rbac.yaml too.
# Made from chart/ by `npm run manifests`.

# Only for `provisioningRequests` and `capacityBuffers`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lowtide-batch
rules:
  - apiGroups: [autoscaling.x-k8s.io]
    resources:
      - provisioningrequests/status
      - capacitybuffers/status
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lowtide-batch
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lowtide-batch }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide }
  - { kind: ServiceAccount, name: lowtide, namespace: kube-system }
