%YAML 1.1
---
# nidsd's settings. The keys are Suricata's, and "nidsd --list-settings" describes them all.
# Check this file with: nidsd -T --strict -c FILE

# Name the interface to watch. The service does not start until you do.
#af-packet:
#  - interface: eth1

vars:
  address-groups:
    # The networks that you defend. Most rules depend on it.
    HOME_NET: "[192.168.0.0/16,10.0.0.0/8,172.16.0.0/12]"
    EXTERNAL_NET: "!$HOME_NET"

# suricata-update writes suricata.rules. Until it has, the built-in starter rules are used.
default-rule-path: /var/lib/nidsd/rules
rule-files:
  - suricata.rules
#  - /etc/nidsd/local.rules
starter-rules-fallback: yes
#threshold-file: /etc/nidsd/threshold.config

# Policy scripts: shipped ones by name, "all" of them, or your own by path.
#scripts:
#  files: [scans, floods, guessing]

default-log-dir: /var/log/nidsd
default-data-dir: /var/lib/nidsd/datasets

# With no "outputs", nidsd writes fast.log, and every type of record to eve.json.
#outputs:
#  - eve-log:
#      community-id: yes
#      types: [alert, drop, stats]

# Metrics at http://127.0.0.1:19917/metrics. There is no TLS and no password.
#prometheus:
#  enabled: yes
#  listen: 127.0.0.1:19917

# For suricatasc and "nidsd --top". Members of the group nidsd may use it.
unix-command:
  enabled: yes
  filename: /run/nidsd/nidsd-command.socket
