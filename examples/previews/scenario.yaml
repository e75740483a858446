# lowtide simulate examples/previews/scenario.yaml -c examples/previews/always-on.yaml -c examples/previews/lowtide.yaml
name: A week of previews and staging
start: 2026-06-08T08:00:00+02:00
duration: 7d

pools:
  - { name: apps, type: m5.xlarge, max: 20 }

services:
  - { name: shop, namespace: staging, replicas: 4, cpu: 1, memory: 2Gi }
  - { name: search, namespace: staging, replicas: 2, cpu: 1, memory: 4Gi }
  - { name: shop, namespace: preview-basket, replicas: 2, cpu: 1, memory: 2Gi }
  - { name: shop, namespace: preview-checkout, replicas: 2, cpu: 1, memory: 2Gi }
  - { name: shop, namespace: preview-login, replicas: 2, cpu: 1, memory: 2Gi }

# Monday's tests run past the start of the night, and staging stays awake until they finish.
jobs:
  - { name: tests, namespace: staging, at: 11h30m, duration: 90m, cpu: 2, memory: 4Gi }
