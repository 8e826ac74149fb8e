/*
 * Every setting that the outputs read: id, section, name, type, default, choices, help.
 *
 * The key is the section and then the name. N stands for a position in a list.
 */
#pragma once

#define NIDSD_ANY_OUTPUT "outputs.N.*."
#define NIDSD_PACKET_LOG "packet-log."
#define NIDSD_FILE_STORE "outputs.N.file-store."
#define NIDSD_SQLITE "outputs.N.sqlite."
#define NIDSD_PCAP_LOG "outputs.N.pcap-log."
#define NIDSD_UNIFIED2 "outputs.N.unified2-alert."
#define NIDSD_ZEEK "outputs.N.zeek-logs."
#define NIDSD_EVE "outputs.N.eve-log."
#define NIDSD_EVE_TYPE(name) NIDSD_EVE "types.N." name "."

/* clang-format off */
#define NIDSD_OUTPUT_SETTINGS(X) \
    X(ENABLED, NIDSD_ANY_OUTPUT, "enabled", BOOL, "yes", "", "Whether this output, or this type of record, is written") \
    X(FILENAME, NIDSD_ANY_OUTPUT, "filename", TEXT, "", "", "The file or socket, in the log folder unless the path is absolute; a file's name may hold strftime patterns; stdout is standard output; unset, the format's usual name") \
    X(FILETYPE, NIDSD_ANY_OUTPUT, "filetype", TEXT, "regular", "", "Where records go: regular, unix_stream, unix_dgram, syslog or, for eve-log, kafka; an output with an unknown type is left out, with a warning") \
    X(APPEND, NIDSD_ANY_OUTPUT, "append", BOOL, "yes", "", "Keep what the file already holds") \
    X(FILEMODE, NIDSD_ANY_OUTPUT, "filemode", TEXT, "", "", "The file's permissions, in octal; unset, 640 less the umask") \
    X(ROTATE_INTERVAL, NIDSD_ANY_OUTPUT, "rotate-interval", TEXT, "", "", "When to begin a new file: minute, hour, day, or after a time such as 30m (s, m, h, d, w)") \
    X(ROTATE_SIZE, NIDSD_ANY_OUTPUT, "rotate-size", SIZE, "0", "", "The size at which to begin a new file; 0 for never") \
    X(MAX_FILES, NIDSD_ANY_OUTPUT, "max-files", NUMBER, "0", "", "How many files to keep, with the current one; 0 for all") \
    X(PREFIX, NIDSD_ANY_OUTPUT, "prefix", TEXT, "", "", "Text to put before each record of a text log") \
    X(SYSLOG_IDENTITY, NIDSD_ANY_OUTPUT, "identity", TEXT, "nidsd", "", "The program's name in syslog") \
    X(SYSLOG_FACILITY, NIDSD_ANY_OUTPUT, "facility", TEXT, "local0", "", "The syslog facility, such as daemon, auth or local5") \
    X(SYSLOG_LEVEL, NIDSD_ANY_OUTPUT, "level", TEXT, "", "", "The syslog level: Emergency, Alert, Critical, Error, Warning, Notice, Info or Debug; unset, Error for syslog and alert-syslog, and Info for other outputs") \
    X(SYSLOG_SOCKET, NIDSD_ANY_OUTPUT, "syslog-socket", TEXT, "/dev/log", "", "Where the syslog daemon listens") \
    X(MESSAGE_LIMIT, NIDSD_ANY_OUTPUT, "message-limit", SIZE, "0", "", "The longest message for syslog or unix_dgram; a longer one is lost, not cut; 0 for the kernel's limit") \
    X(QUEUE_LIMIT, NIDSD_ANY_OUTPUT, "queue-limit", SIZE, "64 MiB", "", "Bytes of records that may wait for the destination; a live sensor loses any more") \
    X(TIMEOUT, NIDSD_ANY_OUTPUT, "timeout", NUMBER, "10", "", "Seconds that a live sensor's exit waits for a destination that takes nothing, and a run on files for a receiver that is gone") \
    X(ETHERNET, NIDSD_EVE, "ethernet", BOOL, "no", "", "Add the packet's MAC addresses") \
    X(VARIABLES, NIDSD_EVE, "metadata", BOOL, "yes", "", "Add flowbits, flowints and captured texts") \
    X(COMMUNITY_ID, NIDSD_EVE, "community-id", BOOL, "no", "", "Add the flow's Community ID") \
    X(COMMUNITY_ID_SEED, NIDSD_EVE, "community-id-seed", NUMBER, "0", "", "Its seed, up to 65535") \
    X(XFF, NIDSD_EVE, "xff.enabled", BOOL, "no", "", "Report the client that a proxy names in a request header") \
    X(XFF_MODE, NIDSD_EVE, "xff.mode", CHOICE, "extra-data", "extra-data|overwrite", "In a field of its own, or in place of the client's address") \
    X(XFF_DEPLOYMENT, NIDSD_EVE, "xff.deployment", CHOICE, "reverse", "reverse|forward", "Take the header's last address, or its first") \
    X(XFF_HEADER, NIDSD_EVE, "xff.header", TEXT, "X-Forwarded-For", "", "The header") \
    X(KAFKA_BROKERS, NIDSD_EVE, "kafka.brokers", TEXT, "", "", "With the filetype kafka: some of the brokers, as in a:9092,b:9092") \
    X(KAFKA_TOPIC, NIDSD_EVE, "kafka.topic", TEXT, "nidsd", "", "The topic") \
    X(KAFKA_PROPERTIES, NIDSD_EVE, "kafka.properties.*", TEXT, "", "", "Any property of librdkafka; its value is never printed") \
    X(PAYLOAD, NIDSD_EVE_TYPE("alert"), "payload", BOOL, "no", "", "Add the payload in Base64") \
    X(PAYLOAD_PRINTABLE, NIDSD_EVE_TYPE("alert"), "payload-printable", BOOL, "no", "", "Add it as text") \
    X(PAYLOAD_LENGTH, NIDSD_EVE_TYPE("alert"), "payload-length", BOOL, "no", "", "Add its length") \
    X(PAYLOAD_LIMIT, NIDSD_EVE_TYPE("alert"), "payload-buffer-size", SIZE, "4 KiB", "", "Most bytes of a stream or a frame to add") \
    X(PACKET, NIDSD_EVE_TYPE("alert"), "packet", BOOL, "no", "", "Add the packet in Base64") \
    X(VERDICT, NIDSD_EVE_TYPE("alert"), "verdict", BOOL, "no", "", "Add what became of the packet") \
    X(CONTEXT, NIDSD_EVE_TYPE("alert"), "metadata", BOOL, "yes", "", "Setting it to no turns off the next three") \
    X(CONTEXT_APP, NIDSD_EVE_TYPE("alert"), "metadata.app-layer", BOOL, "yes", "", "Add the transaction") \
    X(CONTEXT_FLOW, NIDSD_EVE_TYPE("alert"), "metadata.flow", BOOL, "yes", "", "Add the flow's counts") \
    X(RULE_METADATA, NIDSD_EVE_TYPE("alert"), "metadata.rule.metadata", BOOL, "yes", "", "Add the rule's metadata") \
    X(RULE_TEXT, NIDSD_EVE_TYPE("alert"), "metadata.rule.raw", BOOL, "no", "", "Add the rule's text") \
    X(RULE_REFERENCES, NIDSD_EVE_TYPE("alert"), "metadata.rule.reference", BOOL, "no", "", "Add the rule's references") \
    X(ANOMALY_DECODE, NIDSD_EVE_TYPE("anomaly"), "types.decode", BOOL, "no", "", "Log faults in packet headers") \
    X(ANOMALY_STREAM, NIDSD_EVE_TYPE("anomaly"), "types.stream", BOOL, "no", "", "Log faults in TCP connections") \
    X(ANOMALY_APP, NIDSD_EVE_TYPE("anomaly"), "types.applayer", BOOL, "yes", "", "Log faults in application protocols") \
    X(ANOMALY_PACKET, NIDSD_EVE_TYPE("anomaly"), "packethdr", BOOL, "no", "", "Add the packet's first 32 bytes to the first two kinds") \
    X(DROP_FLOWS, NIDSD_EVE_TYPE("drop"), "flows", CHOICE, "start", "start|all", "Log the first blocked packet in each direction of a flow, or all") \
    X(DROP_ALERTS, NIDSD_EVE_TYPE("drop"), "alerts", BOOL, "no", "", "Add the rule that blocked it") \
    X(DROP_VERDICT, NIDSD_EVE_TYPE("drop"), "verdict", BOOL, "no", "", "Add whether it was rejected") \
    X(STATS_ZEROS, NIDSD_EVE_TYPE("stats"), "null-values", BOOL, "no", "", "Keep counters that are zero") \
    X(FILES_HASH, NIDSD_EVE_TYPE("files"), "force-hash.N", TEXT, "", "", "Digests to give for every file: md5, sha1, sha256") \
    X(FILES_MAGIC, NIDSD_EVE_TYPE("files"), "force-magic", BOOL, "no", "", "Give every file's type") \
    X(HTTP_EXTENDED, NIDSD_EVE_TYPE("http"), "extended", BOOL, "no", "", "Add the method, protocol, status, length, referer and redirect") \
    X(HTTP_CUSTOM, NIDSD_EVE_TYPE("http"), "custom.N", TEXT, "", "", "Headers to add") \
    X(HTTP_ALL_HEADERS, NIDSD_EVE_TYPE("http"), "dump-all-headers", CHOICE, "none", "none|request|response|both", "Add every header") \
    X(DNS_VERSION, NIDSD_EVE_TYPE("dns"), "version", NUMBER, "3", "", "The record's format, 2 or 3") \
    X(DNS_REQUESTS, NIDSD_EVE_TYPE("dns"), "requests", BOOL, "yes", "", "Log requests") \
    X(DNS_RESPONSES, NIDSD_EVE_TYPE("dns"), "responses", BOOL, "yes", "", "Log responses") \
    X(DNS_FORMATS, NIDSD_EVE_TYPE("dns"), "formats.N", TEXT, "", "", "How answers are listed: detailed, grouped; unset, both") \
    X(DNS_TYPES, NIDSD_EVE_TYPE("dns"), "types.N", TEXT, "", "", "The record types to log; unset, all") \
    X(SMTP_EXTENDED, NIDSD_EVE_TYPE("smtp"), "extended", BOOL, "no", "", "Add the headers Bcc, Message-Id, Subject, X-Mailer and User-Agent") \
    X(SMTP_CUSTOM, NIDSD_EVE_TYPE("smtp"), "custom.N", TEXT, "", "", "Mail headers to add") \
    X(SMTP_MD5, NIDSD_EVE_TYPE("smtp"), "md5.N", TEXT, "", "", "What to add the MD5 of: body, subject") \
    X(SMB_TYPES, NIDSD_EVE_TYPE("smb"), "types.N", TEXT, "", "", "The kinds of transaction to log; unset, all") \
    X(TLS_EXTENDED, NIDSD_EVE_TYPE("tls"), "extended", BOOL, "no", "", "Add the server name, version, certificate details and fingerprints") \
    X(TLS_RESUMPTION, NIDSD_EVE_TYPE("tls"), "session-resumption", BOOL, "yes", "", "Log resumed sessions too") \
    X(TLS_CUSTOM, NIDSD_EVE_TYPE("tls"), "custom.N", TEXT, "", "", "The only fields to log") \
    X(STORE_FOLDER, NIDSD_FILE_STORE, "dir", TEXT, "filestore", "", "Where files are stored, in the log folder unless the path is absolute") \
    X(STORE_VERSION, NIDSD_FILE_STORE, "version", CHOICE, "2", "2", "The folder's layout") \
    X(STORE_LIMIT, NIDSD_FILE_STORE, "limit", SIZE, "10 GiB", "", "The size at which the folder takes no more; 0 for no limit") \
    X(STORE_ALL, NIDSD_FILE_STORE, "force-filestore", BOOL, "no", "", "Store every file, not only those that rules choose") \
    X(STORE_HOLD, NIDSD_FILE_STORE, "hold", SIZE, "1 MiB", "", "Bytes of a file that wait in memory for a rule to choose it") \
    X(STORE_DEPTH, NIDSD_FILE_STORE, "stream-depth", TEXT, "no", "", "A greater reassembly depth for flows with a file to store; 0 for all") \
    X(STORE_RECORDS, NIDSD_FILE_STORE, "write-fileinfo", BOOL, "no", "", "Put a fileinfo record beside the file each time it is seen") \
    X(STORE_HASH, NIDSD_FILE_STORE, "force-hash.N", TEXT, "", "", "Digests to give beside SHA-256: md5, sha1") \
    X(STORE_MAGIC, NIDSD_FILE_STORE, "force-magic", BOOL, "no", "", "Give every file's type") \
    X(CERTIFICATE_FOLDER, "outputs.N.tls-store.", "certs-log-dir", TEXT, "certs", "", "Where tls.store puts certificates, in the log folder unless the path is absolute") \
    X(CERTIFICATE_LIMIT, "outputs.N.tls-store.", "limit", SIZE, "10 GiB", "", "The size at which that folder takes no more; 0 for no limit") \
    X(SQLITE_KEEP_ALERTS, NIDSD_SQLITE, "keep-alerts", NUMBER, "0", "", "How many alerts the database keeps; 0 for all. It also takes the options of eve-log and of its alert type") \
    X(SQLITE_KEEP_DAYS, NIDSD_SQLITE, "keep-days", NUMBER, "0", "", "For how many days it keeps them; 0 for no limit") \
    X(DHCP_EXTENDED, NIDSD_EVE_TYPE("dhcp"), "extended", BOOL, "no", "", "Log every message in full, not only acknowledgements in brief") \
    X(SIP_REVERSED, NIDSD_EVE_TYPE("sip"), "reversed", BOOL, "no", "", "Log the requests that the answering end makes too, and their responses") \
    X(PCAP_FOLDER, NIDSD_PCAP_LOG, "dir", TEXT, "", "", "Where the files go, in the log folder unless the path is absolute") \
    X(PCAP_LIMIT, NIDSD_PCAP_LOG, "limit", SIZE, "100 MiB", "", "The size at which a new file is begun; 0 for no limit") \
    X(PCAP_DISK_LIMIT, NIDSD_PCAP_LOG, "disk-limit", SIZE, "0", "", "The oldest files are deleted to keep all within this size; 0 for no limit") \
    X(PCAP_MODE, NIDSD_PCAP_LOG, "mode", CHOICE, "normal", "normal|multi", "One series of files, or one for each worker") \
    X(PCAP_TS_FORMAT, NIDSD_PCAP_LOG, "ts-format", CHOICE, "sec", "sec|usec", "The time in a file's name") \
    X(PCAP_PRECISION, NIDSD_PCAP_LOG, "precision", CHOICE, "usec", "usec|nsec", "Of the packets' times") \
    X(PCAP_COMPRESSION, NIDSD_PCAP_LOG, "compression", CHOICE, "none", "none|lz4", "lz4 is not supported, and gives plain files with a warning") \
    X(PCAP_CONDITIONAL, NIDSD_PCAP_LOG, "conditional", CHOICE, "all", "all|alerts|tag", "Every frame, the flows that alert, or what tags cover") \
    X(PCAP_MEMCAP, NIDSD_PCAP_LOG, "memcap", SIZE, "64 MiB", "", "Memory for frames that wait to see whether their flow alerts or is tagged") \
    X(PCAP_FLOW_MEMCAP, NIDSD_PCAP_LOG, "flow-memcap", SIZE, "1 MiB", "", "The most of that for one flow") \
    X(PCAP_STREAM_DEPTH, NIDSD_PCAP_LOG, "use-stream-depth", BOOL, "no", "", "Leave out a connection from where it passes stream.reassembly.depth") \
    X(PCAP_PASS_RULES, NIDSD_PCAP_LOG, "honor-pass-rules", BOOL, "no", "", "Leave out a flow from where a rule passes it") \
    X(PCAP_FILTER, NIDSD_PCAP_LOG, "bpf-filter", TEXT, "", "", "Write only the frames that this BPF expression matches") \
    X(UNIFIED2_LIMIT, NIDSD_UNIFIED2, "limit", SIZE, "32 MiB", "", "The size at which a new file is begun; 0 for no limit") \
    X(UNIFIED2_SENSOR, NIDSD_UNIFIED2, "sensor-id", NUMBER, "0", "", "The sensor's number in each record") \
    X(UNIFIED2_NOSTAMP, NIDSD_UNIFIED2, "nostamp", BOOL, "no", "", "Write to the plain name, and add the time only to a file that is full") \
    X(UNIFIED2_EVENTS, NIDSD_UNIFIED2, "events", BOOL, "yes", "", "Write each alert's event record") \
    X(UNIFIED2_PAYLOAD, NIDSD_UNIFIED2, "payload", BOOL, "yes", "", "Write each alert's packet record") \
    X(ZEEK_FORMAT, NIDSD_ZEEK, "format", CHOICE, "tsv", "tsv|json", "The format of Zeek's logs, and of those that scripts write") \
    X(ZEEK_TYPES, NIDSD_ZEEK, "types.N", TEXT, "", "", "The logs to write, such as conn and dns; unset, all") \
    X(ZEEK_HASH, NIDSD_ZEEK, "force-hash.N", TEXT, "", "", "Digests to give for every file in files.log: md5, sha1, sha256") \
    X(SNIFFER_QUEUE, "sniffer.", "queue-limit", SIZE, "2 MiB", "", "Bytes of --sniff's text that may wait for the terminal; live, any more is counted and not printed") \
    X(PACKET_LOG, NIDSD_PACKET_LOG, "enabled", BOOL, "yes", "", "Write the packets that rules and tags log") \
    X(PACKET_LOG_FILENAME, NIDSD_PACKET_LOG, "filename", TEXT, "logged.pcap", "", "Their file, in the log folder unless the path is absolute") \
    X(PACKET_LOG_LIMIT, NIDSD_PACKET_LOG, "limit", SIZE, "1 GiB", "", "The size at which it takes no more; 0 for no limit") \
    X(SENSOR_NAME, "", "sensor-name", TEXT, "", "", "Added to every EVE record as \"host\"")
/* clang-format on */
