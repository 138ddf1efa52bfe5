# For promtool test rules.
rule_files:
  - ../../scripts/packaging/alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: gossip_program_oom_kills_total{program="newcomer",service="newcomer.service",instance="box"}
        values: _x20 1x30
      - series: gossip_lost_exits_total{instance="box"}
        values: 0x20 7x30
    alert_rule_test:
      - alertname: GossipOOMKill
        eval_time: 23m
        exp_alerts:
          - exp_labels: { severity: warning, program: newcomer, service: newcomer.service, instance: box }
            exp_annotations: { summary: newcomer (newcomer.service) was OOM-killed on box }
    promql_expr_test:
      - expr: count(ALERTS) or vector(0)
        eval_time: 15m
        exp_samples: [{ value: 0 }]
      - expr: count by (alertname) (ALERTS)
        eval_time: 23m
        exp_samples:
          - { labels: '{alertname="GossipOOMKill"}', value: 1 }
          - { labels: '{alertname="GossipExitsLost"}', value: 1 }
      - expr: count(ALERTS) or vector(0)
        eval_time: 45m
        exp_samples: [{ value: 0 }]

  - name: a limit raises an alert for as long as it is reached
    interval: 1m
    input_series:
      - series: gossip_limit_reached{kind="cpu_quota",name="/redis.service",program="redis",service="redis.service",instance="box"}
        values: _x5 1x3 stale
      - series: gossip_limit_reached{kind="disk_full",name="/var",instance="box"}
        values: _x5 1x3 stale
    alert_rule_test:
      - alertname: GossipLimitReached
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, kind: cpu_quota, name: /redis.service, program: redis, service: redis.service, instance: box }
            exp_annotations: { summary: "redis (redis.service) has reached a limit on box: cpu_quota" }
          - exp_labels: { severity: warning, kind: disk_full, name: /var, instance: box }
            exp_annotations: { summary: "/var has reached a limit on box: disk_full" }
      - alertname: GossipLimitReached
        eval_time: 12m

  - name: a gap in scraping raises no alert for old counts, but does for new ones
    interval: 1m
    input_series:
      - series: gossip_samples_total{instance="box"}
        values: 1+1x20 _x30 52+1x30
      - series: gossip_program_oom_kills_total{program="old",service="old.service",instance="box"}
        values: 3x20 _x30 3x30
      - series: gossip_program_crash_loop_runs_total{program="old",instance="box"}
        values: 8x20 _x30 8x30
      - series: gossip_lost_exits_total{instance="box"}
        values: 5x20 _x30 5x30
      - series: gossip_program_oom_kills_total{program="meanwhile",service="meanwhile.service",instance="box"}
        values: 3x20 _x30 4x30
    promql_expr_test:
      - expr: count by (alertname, program) (ALERTS)
        eval_time: 54m
        exp_samples:
          - { labels: '{alertname="GossipOOMKill",program="meanwhile"}', value: 1 }
      - expr: count(ALERTS) or vector(0)
        eval_time: 70m
        exp_samples: [{ value: 0 }]

  - name: a count that comes back as it was before the recorder's restart is new
    interval: 1m
    input_series:
      - series: gossip_samples_total{instance="box"}
        values: 1+1x20 1+1x60
      - series: gossip_program_oom_kills_total{program="again",service="again.service",instance="box"}
        values: 1x20 _x30 1x30
    promql_expr_test:
      - expr: count by (program) (ALERTS)
        eval_time: 54m
        exp_samples: [{ labels: '{program="again"}', value: 1 }]

  - name: a kernel error and a hung thread raise alerts, and an OOM kill is no kernel error
    interval: 1m
    input_series:
      - series: gossip_kernel_reports_total{kind="oops",instance="box"}
        values: 0x20 1x30
      - series: gossip_kernel_reports_total{kind="OOM kill",instance="box"}
        values: 0x20 1x30
      - series: gossip_longest_blocked_seconds{instance="box"}
        values: 0x20 0+60x5 0x30
    promql_expr_test:
      - expr: count by (alertname, kind) (ALERTS)
        eval_time: 25m
        exp_samples:
          - { labels: '{alertname="GossipKernelError",kind="oops"}', value: 1 }
          - { labels: '{alertname="GossipHungThread"}', value: 1 }
      - expr: count(ALERTS) or vector(0)
        eval_time: 45m
        exp_samples: [{ value: 0 }]
