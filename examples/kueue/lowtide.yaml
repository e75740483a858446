cluster: demo
provisioningRequests: true
pools:
  - { name: gpu, max: 8, idleAfter: 5m }
