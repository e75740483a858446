# Apply rbac.yaml too.
# Made from chart/ by `npm run manifests`.

# Only for `startBeforeEvict`. Lowtide takes one label off a pod, so that its ReplicaSet starts the successor.
# It deletes such a pod only if that ReplicaSet has gone meanwhile, and a budget would keep the pod for ever.
# To allow that in some namespaces only, bind the role there with RoleBindings.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lowtide-start-before-evict
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lowtide-start-before-evict
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lowtide-start-before-evict }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: lowtide }
  - { kind: ServiceAccount, name: lowtide, namespace: kube-system }
