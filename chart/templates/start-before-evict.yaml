{{- $inPool := include "lowtide.any" (dict "list" .Values.pools "key" "startBeforeEvict") }}
{{- if and (not .Values.observeOnly) (or .Values.startBeforeEvict $inPool) }}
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
{{ include "lowtide.bindToReconcile" (dict "Values" .Values "role" "lowtide-start-before-evict") }}
{{- end }}
