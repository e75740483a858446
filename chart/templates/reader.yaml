# Enough for a pass to decide, and for `lowtide plan`, `snapshot` and `doctor`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lowtide-reader
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods, namespaces, limitranges, resourcequotas, persistentvolumeclaims, persistentvolumes, events]
    verbs: [list]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes]
    verbs: [list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [list]
  - apiGroups: [""]
    resources: [podtemplates]
    verbs: [list]
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [provisioningrequests, capacitybuffers]
    verbs: [list]
  - apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io]
    resources: [podgroups]
    verbs: [list]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]
    verbs: [list]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lowtide-reader
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lowtide-reader }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide }
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide-readers }
---
# ConfigMaps often hold secrets, so only these few can be read.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lowtide-reader
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames:
      - cluster-autoscaler-status
      - cluster-autoscaler-priority-expander
      - coredns-autoscaler
      - kube-dns-autoscaler
      - dns-autoscaler
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lowtide-reader
  namespace: kube-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: lowtide-reader }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide }
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide-readers }
