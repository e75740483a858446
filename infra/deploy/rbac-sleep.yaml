# Apply rbac.yaml too.
# Made from chart/ by `npm run manifests`.

# Only for `sleep`. The first role shows what must stay awake: whatever serves the API server itself.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lowtide-sleep-reader
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list]
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [list]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [list]
---
# The scale subresource would not do: the owner's count is saved on the object in the same write.
# To allow sleep in some namespaces only, bind this role there with RoleBindings.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lowtide-sleep
rules:
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [patch]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [patch]
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [patch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lowtide-sleep-reader
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lowtide-sleep-reader }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide }
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide-readers }
  - { kind: ServiceAccount, name: lowtide, namespace: kube-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lowtide-sleep
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lowtide-sleep }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide }
  - { kind: ServiceAccount, name: lowtide, namespace: kube-system }
