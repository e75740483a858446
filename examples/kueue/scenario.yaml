name: A training job behind Kueue
duration: 30m
pools:
  - { name: gpu, type: g4dn.xlarge, max: 8 }
manifests: [request.yaml]
