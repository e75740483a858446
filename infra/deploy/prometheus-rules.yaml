# Alerts on the output of `lowtide metrics`.
groups:
  - name: lowtide
    rules:
      - alert: LowtideNotRunning
        expr: lowtide_last_pass_age_seconds > 300
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No pass has run for {{ $labels.cluster }} in five minutes."
      - alert: LowtideMetricsMissing
        expr: absent(lowtide_last_pass_age_seconds)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "No Lowtide reports metrics."
      - alert: LowtideConfigRefused
        expr: lowtide_config_refused == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The config of {{ $labels.cluster }} is refused. `lowtide status` names the line and the cause."
      - alert: LowtidePodsUnplaceable
        expr: lowtide_unplaceable_pods > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "No pool of {{ $labels.cluster }} can take some pods. `lowtide plan` says why."
      - alert: LowtidePodsWaiting
        expr: lowtide_longest_wait_seconds > 900
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "A pod has waited 15 minutes for a node of {{ $labels.pool }}."
      - alert: LowtidePoolBackedOff
        expr: lowtide_backed_off == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.pool }} cannot launch. `lowtide status` says what to check."
      - alert: LowtideNodesOutdated
        expr: lowtide_outdated_nodes > 0
        for: 7d
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.pool }} has had outdated nodes for a week."
