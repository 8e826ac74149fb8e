# Example alerting rules for nidsd. They expect a scrape job named "nidsd".
groups:
  - name: nidsd
    rules:
      - alert: NidsdDown
        expr: up{job="nidsd"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: NidsdNoTraffic
        expr: rate(nidsd_interface_packets_seen_total[5m]) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} sees no packets on {{ $labels.interface }}"

      - alert: NidsdLosingPackets
        expr: >-
          rate(nidsd_packets_lost_total[5m])
          / ignoring (stage, reason) group_left rate(nidsd_packets_seen_total[5m]) > 0.001
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} loses {{ $value | humanizePercentage }} of its packets
            at {{ $labels.stage }}.{{ $labels.reason }}

      # The other reasons for skipping, such as encryption, are normal.
      - alert: NidsdSkippingPackets
        expr: >-
          rate(nidsd_packets_skipped_total{reason=~"memcap|exhausted|truncated|limit"}[5m])
          / ignoring (stage, reason) group_left rate(nidsd_packets_seen_total[5m]) > 0.001
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} skips {{ $value | humanizePercentage }} of its packets
            at {{ $labels.stage }}.{{ $labels.reason }}

      - alert: NidsdLosingEvents
        expr: increase(nidsd_events_lost_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot write all its events"

      - alert: NidsdReloadFailed
        expr: nidsd_last_reload_successful == 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} could not reload, and runs its old rules"

      - alert: NidsdWorkerBusy
        expr: rate(nidsd_worker_busy_seconds_total[5m]) > 0.9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            Worker {{ $labels.worker }} of {{ $labels.instance }} is busy
            {{ $value | humanizePercentage }} of the time

      - alert: NidsdReaderBusy
        expr: rate(nidsd_reader_busy_seconds_total[5m]) > 0.9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            The reader of {{ $labels.instance }} is busy
            {{ $value | humanizePercentage }} of the time
