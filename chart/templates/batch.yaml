{{- if and (not .Values.observeOnly) (or .Values.provisioningRequests .Values.capacityBuffers) }}
# Only for `provisioningRequests` and `capacityBuffers`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lowtide-batch
rules:
  - apiGroups: [autoscaling.x-k8s.io]
    resources:
      {{- if .Values.provisioningRequests }}
      - provisioningrequests/status
      {{- end }}
      {{- if .Values.capacityBuffers }}
      - capacitybuffers/status
      {{- end }}
    verbs: [patch]
---
{{ include "lowtide.bindToReconcile" (dict "Values" .Values "role" "lowtide-batch") }}
{{- end }}
