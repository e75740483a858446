{{- if .Values.configMap }}
{{- $place := splitList "/" .Values.configMap }}
{{- $config := omit (deepCopy .Values) "forwarder" "global" }}
{{- if eq (toString (get ($config.params | default dict) "forwarder")) "false" }}
{{- $_ := set $config.params "forwarder" "off" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ last $place | quote }}
  namespace: {{ first $place | quote }}
data:
  lowtide.yaml: |
    {{- toYaml $config | nindent 4 }}
{{- end }}
