# A sensor with as much turned on as can run for hours. Old logs are deleted.
stats: {interval: 1}
prometheus: {enabled: yes}
packet-log: {limit: 16 MiB}
outputs:
  - fast
  - eve-log:
      community-id: yes
      types:
        - alert: {payload: yes, metadata: {rule: {raw: yes}}}
        - files: {force-magic: yes, force-hash: [md5]}
        - http: {extended: yes}
        - tls: {extended: yes}
        - anomaly
        - dcerpc
        - dhcp
        - dns
        - drop
        - flow
        - ftp
        - http2
        - krb5
        - quic
        - smb
        - smtp
        - ssh
        - stats
  - eve-log: {filename: alerts.json, types: [alert], rotate-size: 1 MiB, max-files: 20}
  - zeek-logs: {rotate-interval: 20s, max-files: 10}
  - sqlite: {keep-alerts: 1000}
  - unified2-alert: {limit: 1 MiB, max-files: 3}
  - pcap-log: {conditional: alerts, limit: 1 MiB, max-files: 3, memcap: 4 MiB}
