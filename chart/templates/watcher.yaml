apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lowtide-watcher
rules:
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [list, watch]
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [provisioningrequests, capacitybuffers]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lowtide-watcher
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lowtide-watcher }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide-watchers }
  # For `lowtide run`, which is its own forwarder.
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide }
