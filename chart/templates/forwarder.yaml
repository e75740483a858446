{{- if eq (include "lowtide.param" (dict "Values" .Values "key" "forwarder")) "pod" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lowtide-forwarder
  namespace: kube-system
  # With IRSA, the annotation eks.amazonaws.com/role-arn holds the stack's PodForwarderRoleArn.
  {{- with .Values.forwarder.roleArn }}
  annotations:
    eks.amazonaws.com/role-arn: {{ quote . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lowtide-forwarder
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lowtide-watcher }
subjects:
  - { kind: ServiceAccount, name: lowtide-forwarder, namespace: kube-system }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lowtide-forwarder
  namespace: kube-system
spec:
  # One is enough: while it is away the schedule still scales, up to a minute later.
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: lowtide-forwarder }
  template:
    metadata:
      labels: { app.kubernetes.io/name: lowtide-forwarder }
      annotations:
        # It must never be what keeps a node.
        cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    spec:
      serviceAccountName: lowtide-forwarder
      # It is needed most when the cluster is full.
      priorityClassName: system-cluster-critical
      nodeSelector: { kubernetes.io/os: linux }
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: forwarder
          image: {{ required "The forwarder pod needs --set forwarder.image=IMAGE" .Values.forwarder.image | quote }}
          args: [forward]
          env:
            - { name: LOWTIDE_CLUSTER, value: {{ required "The forwarder pod needs cluster" .Values.cluster | quote }} }
            - { name: AWS_REGION, value: {{ required "The forwarder pod needs params.region" .Values.params.region | quote }} }
            {{- with .Values.configMap }}
            - { name: LOWTIDE_CONFIG_MAP, value: {{ quote . }} }
            {{- end }}
            # Without its own identity it should fail, and not borrow the node's.
            - { name: AWS_EC2_METADATA_DISABLED, value: "true" }
          resources:
            requests: { cpu: 10m, memory: 192Mi }
            limits: { memory: 384Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
{{- end }}
