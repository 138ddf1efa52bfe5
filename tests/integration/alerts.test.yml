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
