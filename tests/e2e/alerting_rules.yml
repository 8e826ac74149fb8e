# For "promtool test rules". Each fault alerts for the sensor "sick", and none for "well".
rule_files:
  - ../../packaging/prometheus/nidsd.rules.yml
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="nidsd",instance="well"}', values: "1x10 0 1x3" }
      - { series: 'up{job="nidsd",instance="sick"}', values: "1x10 0x4" }
      - { series: 'up{job="other",instance="well"}', values: "0x15" }
      - series: 'nidsd_interface_packets_seen_total{instance="well",interface="eth0"}'
        values: "0+60x15"
      - series: 'nidsd_interface_packets_seen_total{instance="sick",interface="eth0"}'
        values: "60x15"
      - { series: 'nidsd_packets_seen_total{instance="well"}', values: "0+60000x15" }
      - { series: 'nidsd_packets_seen_total{instance="sick"}', values: "0+60000x15" }
      - series: 'nidsd_packets_lost_total{instance="well",stage="capture",reason="ring_full"}'
        values: "5000+6x15"
      - series: 'nidsd_packets_lost_total{instance="sick",stage="capture",reason="ring_full"}'
        values: "0+600x15"
      - series: 'nidsd_packets_skipped_total{instance="well",stage="app",reason="encrypted"}'
        values: "0+30000x15"
      - series: 'nidsd_packets_skipped_total{instance="sick",stage="flow",reason="memcap"}'
        values: "0+1200x15"
      - series: 'nidsd_packets_skipped_total{instance="sick",stage="memory",reason="exhausted"}'
        values: "0+1800x15"
      - { series: 'nidsd_events_lost_total{instance="well"}', values: "0x3 7x11" }
      - { series: 'nidsd_events_lost_total{instance="sick"}', values: "0x12 1x2" }
      - { series: 'nidsd_last_reload_successful{instance="well"}', values: "0x5 1x9" }
      - { series: 'nidsd_last_reload_successful{instance="sick"}', values: "1x5 0x9" }
      - { series: 'nidsd_worker_busy_seconds_total{instance="well",worker="0"}', values: "0+48x15" }
      - { series: 'nidsd_worker_busy_seconds_total{instance="sick",worker="3"}', values: "0+57x15" }
      - { series: 'nidsd_reader_busy_seconds_total{instance="well"}', values: "0+48x15" }
      - { series: 'nidsd_reader_busy_seconds_total{instance="sick"}', values: "0+57x15" }
    alert_rule_test:
      - { eval_time: 11m, alertname: NidsdDown }
      - eval_time: 15m
        alertname: NidsdDown
        exp_alerts:
          - exp_labels: { severity: critical, job: nidsd, instance: sick }
            exp_annotations: { summary: sick does not answer }
      - eval_time: 15m
        alertname: NidsdNoTraffic
        exp_alerts:
          - exp_labels: { severity: critical, instance: sick, interface: eth0 }
            exp_annotations: { summary: sick sees no packets on eth0 }
      - eval_time: 15m
        alertname: NidsdLosingPackets
        exp_alerts:
          - exp_labels: { severity: warning, instance: sick, stage: capture, reason: ring_full }
            exp_annotations: { summary: sick loses 1% of its packets at capture.ring_full }
      - eval_time: 15m
        alertname: NidsdSkippingPackets
        exp_alerts:
          - exp_labels: { severity: warning, instance: sick, stage: flow, reason: memcap }
            exp_annotations: { summary: sick skips 2% of its packets at flow.memcap }
          - exp_labels: { severity: warning, instance: sick, stage: memory, reason: exhausted }
            exp_annotations: { summary: sick skips 3% of its packets at memory.exhausted }
      - eval_time: 15m
        alertname: NidsdLosingEvents
        exp_alerts:
          - exp_labels: { severity: critical, instance: sick }
            exp_annotations: { summary: sick cannot write all its events }
      - eval_time: 15m
        alertname: NidsdReloadFailed
        exp_alerts:
          - exp_labels: { severity: warning, instance: sick }
            exp_annotations: { summary: "sick could not reload, and runs its old rules" }
      - eval_time: 15m
        alertname: NidsdWorkerBusy
        exp_alerts:
          - exp_labels: { severity: warning, instance: sick, worker: "3" }
            exp_annotations: { summary: Worker 3 of sick is busy 95% of the time }
      - eval_time: 15m
        alertname: NidsdReaderBusy
        exp_alerts:
          - exp_labels: { severity: warning, instance: sick }
            exp_annotations: { summary: The reader of sick is busy 95% of the time }
