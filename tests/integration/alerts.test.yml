# For promtool test rules.
rule_files:
  - ../../scripts/packaging/alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: gossip_exits_total{comm="newcomer",cause="oom",instance="box"}
        values: _x20 1x30
      - series: gossip_lost_exits_total{instance="box"}
        values: 0x20 7x30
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

  - name: a gap in scraping raises no alert for old counts, but does for new ones
    interval: 1m
    input_series:
      - series: gossip_samples_total{instance="box"}
        values: 1+1x20 _x30 52+1x30
      - series: gossip_exits_total{comm="old",cause="oom",instance="box"}
        values: 3x20 _x30 3x30
      - series: gossip_crash_loop_runs_total{comm="old",instance="box"}
        values: 8x20 _x30 8x30
      - series: gossip_lost_exits_total{instance="box"}
        values: 5x20 _x30 5x30
      - series: gossip_exits_total{comm="meanwhile",cause="oom",instance="box"}
        values: 3x20 _x30 4x30
    promql_expr_test:
      - expr: count by (alertname, comm) (ALERTS)
        eval_time: 54m
        exp_samples:
          - { labels: '{alertname="GossipOOMKill",comm="meanwhile"}', value: 1 }
      - expr: count(ALERTS) or vector(0)
        eval_time: 70m
        exp_samples: [{ value: 0 }]

  - name: a count that comes back as it was before the recorder's restart is new
    interval: 1m
    input_series:
      - series: gossip_samples_total{instance="box"}
        values: 1+1x20 1+1x60
      - series: gossip_exits_total{comm="again",cause="oom",instance="box"}
        values: 1x20 _x30 1x30
    promql_expr_test:
      - expr: count by (comm) (ALERTS)
        eval_time: 54m
        exp_samples: [{ labels: '{comm="again"}', value: 1 }]
