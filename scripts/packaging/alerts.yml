# Prometheus alert rules for gossip-bpf --prometheus.
#
# A program's series begin when it is first seen, often with its first trouble already counted.
# increase() would miss that, and so it would what happens during a gap in scraping. So each rule
# for those has three parts: the count has risen; it is above zero and not what it was when last seen before;
# or it is above zero and missing from a scrape ten minutes ago, as after the recorder's restart.
groups:
  - name: gossip-bpf
    rules:
      - alert: GossipCrashLoop
        expr: >
          increase(gossip_program_crash_loop_runs_total[10m]) > 0
          or (gossip_program_crash_loop_runs_total > 0
            unless gossip_program_crash_loop_runs_total == last_over_time(gossip_program_crash_loop_runs_total[7d] offset 10m))
          or ((gossip_program_crash_loop_runs_total > 0 unless gossip_program_crash_loop_runs_total offset 10m)
            and on (instance) gossip_samples_total offset 10m)
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.program }}{{ with $labels.service }} ({{ . }}){{ end }} is in a crash loop on {{ $labels.instance }}"

      - alert: GossipOOMKill
        expr: >
          increase(gossip_program_oom_kills_total[10m]) > 0
          or (gossip_program_oom_kills_total > 0
            unless gossip_program_oom_kills_total == last_over_time(gossip_program_oom_kills_total[7d] offset 10m))
          or ((gossip_program_oom_kills_total > 0 unless gossip_program_oom_kills_total offset 10m)
            and on (instance) gossip_samples_total offset 10m)
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.program }}{{ with $labels.service }} ({{ . }}){{ end }} was OOM-killed on {{ $labels.instance }}"

      - alert: GossipLimitReached
        expr: gossip_limit_reached > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ or $labels.program $labels.name }}{{ with $labels.service }} ({{ . }}){{ end }} has reached a limit on {{ $labels.instance }}: {{ $labels.kind }}"

      - alert: GossipKernelError
        expr: increase(gossip_kernel_reports_total{kind!="OOM kill"}[10m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "The kernel on {{ $labels.instance }} has logged an error: {{ $labels.kind }}"

      - alert: GossipHungThread
        expr: gossip_longest_blocked_seconds > 120
        labels:
          severity: warning
        annotations:
          summary: "A thread on {{ $labels.instance }} is stuck in uninterruptible sleep"

      - alert: GossipExitsLost
        expr: >
          increase(gossip_lost_exits_total[10m]) > 0
          or (gossip_lost_exits_total > 0
            unless gossip_lost_exits_total == last_over_time(gossip_lost_exits_total[7d] offset 10m))
          or ((gossip_lost_exits_total > 0 unless gossip_lost_exits_total offset 10m)
            and on (instance) gossip_samples_total offset 10m)
        labels:
          severity: warning
        annotations:
          summary: "gossip-bpf lost exits on {{ $labels.instance }}"

      - alert: GossipRecorderStopped
        expr: time() - gossip_last_sample_timestamp_seconds > 600
        labels:
          severity: warning
        annotations:
          summary: "gossip-bpf has stopped sampling on {{ $labels.instance }}"
