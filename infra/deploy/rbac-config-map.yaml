# Apply rbac.yaml too, and keep the ConfigMap kube-system/lowtide yourself.
# Made from chart/ by `npm run manifests`.

# It is made here because a right to create cannot be limited to one name.
apiVersion: v1
kind: ConfigMap
metadata:
  name: lowtide-status
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lowtide-status
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [lowtide-status]
    verbs: [patch]
  # To count an Event's repeats.
  - apiGroups: [""]
    resources: [events]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lowtide-status
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lowtide-status }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide }
  - { kind: ServiceAccount, name: lowtide, namespace: kube-system }
---
# Only for `configMap`. Whoever may write that ConfigMap steers Lowtide, within what was deployed.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lowtide-config
  namespace: "kube-system"
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["lowtide"]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lowtide-config
  namespace: "kube-system"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: lowtide-config }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide }
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide-watchers }
  - { kind: ServiceAccount, name: lowtide, namespace: kube-system }
  - { kind: ServiceAccount, name: lowtide-forwarder, namespace: kube-system }
