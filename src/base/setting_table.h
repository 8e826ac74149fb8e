/*
 * Every setting that the engine reads: id, key, type, default, choices, help.
 *
 * A CHOICE's value is its position among the choices. Where "no" and "yes" are choices, YAML's
 * other spellings of them work too. A key that ends in ".*" stands for a family, read by prefix.
 */
#pragma once

#define NIDSD_HTTP_KEY(name) "app-layer.protocols.http.libhtp.default-config." name
#define NIDSD_APP_KEY(name) "app-layer.protocols." name
#define NIDSD_POLICY_CHOICES \
    "ignore|drop-packet|drop-flow|reject|reject-both|pass-packet|pass-flow|bypass|auto"

/* clang-format off */
#define NIDSD_SETTINGS(X) \
    X(ADDRESS_GROUPS, "vars.address-groups.*", TEXT, "", "", "Address variables, such as HOME_NET") \
    X(PORT_GROUPS, "vars.port-groups.*", TEXT, "", "", "Port variables, such as HTTP_PORTS") \
    X(HOST_OS_POLICY, "host-os-policy.*", TEXT, "", "", "Which addresses run which system, for overlapping segments and fragments") \
    X(INTERFACES, "capture.interfaces.*", TEXT, "", "", "The name that records give the interface with this number; a live sensor sets it") \
    X(INLINE, "inline.enabled", BOOL, "no", "", "Enforce verdicts; set by --inline, -q and --simulate-ips") \
    X(ACTION_ORDER, "action-order.*", CHOICE, "pass", "pass|drop|reject|alert", "A list: the order in which the actions of matching rules apply; unset, as named here") \
    X(EXCEPTION_POLICY, "exception-policy", CHOICE, "ignore", NIDSD_POLICY_CHOICES, "What becomes of traffic that cannot be inspected in full; auto drops it inline") \
    X(DEFRAG_POLICY, "defrag.memcap-policy", CHOICE, "ignore", NIDSD_POLICY_CHOICES, "The same at defrag.memcap; unset, exception-policy") \
    X(FLOW_POLICY, "flow.memcap-policy", CHOICE, "ignore", NIDSD_POLICY_CHOICES, "The same at flow.memcap") \
    X(STREAM_POLICY, "stream.memcap-policy", CHOICE, "ignore", NIDSD_POLICY_CHOICES, "The same at stream.memcap") \
    X(REASSEMBLY_POLICY, "stream.reassembly.memcap-policy", CHOICE, "ignore", NIDSD_POLICY_CHOICES, "The same at stream.reassembly.memcap") \
    X(MIDSTREAM_POLICY, "stream.midstream-policy", CHOICE, "ignore", NIDSD_POLICY_CHOICES, "The same for a connection whose handshake was not seen") \
    X(APP_ERROR_POLICY, "app-layer.error-policy", CHOICE, "ignore", NIDSD_POLICY_CHOICES, "The same when a protocol parser gives up") \
    X(MAX_LAYERS, "decoder.max-layers", NUMBER, "16", "", "Most headers and tunnels in one frame") \
    X(TEREDO, "decoder.teredo.enabled", BOOL, "yes", "", "Look inside Teredo") \
    X(TEREDO_PORTS, "decoder.teredo.ports", TEXT, "3544", "", "Its UDP ports") \
    X(VXLAN, "decoder.vxlan.enabled", BOOL, "yes", "", "Look inside VXLAN") \
    X(VXLAN_PORTS, "decoder.vxlan.ports", TEXT, "4789", "", "Its UDP ports") \
    X(GENEVE, "decoder.geneve.enabled", BOOL, "yes", "", "Look inside Geneve") \
    X(GENEVE_PORTS, "decoder.geneve.ports", TEXT, "6081", "", "Its UDP ports") \
    X(TRACK_IP_IN_IPV4, "decoder.ipv4.ipip.track-parent-flow", BOOL, "yes", "", "Give IPv4 packets that carry IP a flow of their own") \
    X(TRACK_IPV4_IN_IPV6, "decoder.ipv6.ipip-ipv4.track-parent-flow", BOOL, "yes", "", "The same for IPv6 packets that carry IPv4") \
    X(TRACK_IPV6_IN_IPV6, "decoder.ipv6.ipip-ipv6.track-parent-flow", BOOL, "yes", "", "The same for IPv6 packets that carry IPv6") \
    X(TRACK_TUNNEL_LEVEL, "decoder.recursion-level.use-for-tracking", BOOL, "yes", "", "Keep flows at different tunnel depths apart") \
    X(TUNNEL_DISPATCH, "decoder.tunnel-dispatch", CHOICE, "auto", "inner|outer|auto", "Which addresses of a tunnelled packet choose its worker; auto is outer inline, and inner otherwise") \
    X(TRACK_VLAN, "vlan.use-for-tracking", CHOICE, "auto", "no|yes|auto", "Keep flows on different VLANs apart; auto still joins a flow tagged in one direction only") \
    X(DEFRAG_MEMCAP, "defrag.memcap", SIZE, "32 MiB", "", "Memory for fragments") \
    X(DEFRAG_TIMEOUT, "defrag.timeout", NUMBER, "60", "", "Seconds to wait for a datagram's fragments") \
    X(SKIP_DUPLICATES, "flow.skip-duplicates", CHOICE, "auto", "no|yes|auto", "Skip the second copy of a packet, as a mirror port sends it; auto does so for TCP and DNS, unless stream.midstream is off. Never inline") \
    X(FLOW_MEMCAP, "flow.memcap", SIZE, "128 MiB", "", "Memory for the flow table") \
    X(HUGE_PAGES, "flow.huge-pages", BOOL, "no", "", "Keep flows in huge pages, which is faster but can stall a worker as the table grows; unset, yes when reading captures") \
    X(TIMEOUT_TCP_NEW, "flow-timeouts.tcp.new", NUMBER, "60", "", "Idle seconds that end a TCP flow in its handshake") \
    X(TIMEOUT_TCP_ESTABLISHED, "flow-timeouts.tcp.established", NUMBER, "600", "", "The same once it is established") \
    X(TIMEOUT_TCP_CLOSED, "flow-timeouts.tcp.closed", NUMBER, "60", "", "The same once it is closed") \
    X(TIMEOUT_TCP_BYPASSED, "flow-timeouts.tcp.bypassed", NUMBER, "100", "", "The same once it is bypassed") \
    X(TIMEOUT_UDP_NEW, "flow-timeouts.udp.new", NUMBER, "30", "", "Idle seconds that end an unanswered UDP flow") \
    X(TIMEOUT_UDP_ESTABLISHED, "flow-timeouts.udp.established", NUMBER, "300", "", "The same once it is answered") \
    X(TIMEOUT_UDP_BYPASSED, "flow-timeouts.udp.bypassed", NUMBER, "100", "", "The same once it is bypassed") \
    X(TIMEOUT_ICMP_NEW, "flow-timeouts.icmp.new", NUMBER, "30", "", "Idle seconds that end an unanswered ICMP flow") \
    X(TIMEOUT_ICMP_ESTABLISHED, "flow-timeouts.icmp.established", NUMBER, "300", "", "The same once it is answered") \
    X(TIMEOUT_ICMP_BYPASSED, "flow-timeouts.icmp.bypassed", NUMBER, "100", "", "The same once it is bypassed") \
    X(TIMEOUT_OTHER_NEW, "flow-timeouts.default.new", NUMBER, "30", "", "Idle seconds that end any other unanswered flow") \
    X(TIMEOUT_OTHER_ESTABLISHED, "flow-timeouts.default.established", NUMBER, "300", "", "The same once it is answered") \
    X(TIMEOUT_OTHER_BYPASSED, "flow-timeouts.default.bypassed", NUMBER, "100", "", "The same once it is bypassed") \
    X(STREAM_MEMCAP, "stream.memcap", SIZE, "64 MiB", "", "Memory for TCP state") \
    X(CHECKSUM_VALIDATION, "stream.checksum-validation", CHOICE, "auto", "no|yes|auto", "Leave segments with a wrong checksum out of streams; auto recognises checksum offload") \
    X(CHECKSUM_CHECKS, "pcap-file.checksum-checks", CHOICE, "auto", "no|yes|auto", "The same for capture files; when given, it decides, unless validation is off") \
    X(MIDSTREAM, "stream.midstream", BOOL, "yes", "", "Pick up connections whose handshake was not seen") \
    X(ASYNC_ONESIDE, "stream.async-oneside", BOOL, "yes", "", "Follow connections that are seen in one direction only") \
    X(STREAM_INLINE, "stream.inline", CHOICE, "auto", "no|yes|auto", "Inspect data when it arrives, not when it is acknowledged; auto follows inline.enabled") \
    X(DROP_INVALID, "stream.drop-invalid", CHOICE, "auto", "no|yes|auto", "Inline, drop packets that do not fit their connection; auto, only those that could carry data past a drop rule") \
    X(STREAM_BYPASS, "stream.bypass", BOOL, "no", "", "Bypass a flow once both directions are past the depth") \
    X(REASSEMBLY_MEMCAP, "stream.reassembly.memcap", SIZE, "256 MiB", "", "Memory for stream data") \
    X(REASSEMBLY_DEPTH, "stream.reassembly.depth", SIZE, "1 MiB", "", "Bytes to reassemble in each direction; 0 for all") \
    X(CHUNK_TO_SERVER, "stream.reassembly.toserver-chunk-size", SIZE, "2560", "", "Bytes from the client that gather before stream rules run") \
    X(CHUNK_TO_CLIENT, "stream.reassembly.toclient-chunk-size", SIZE, "2560", "", "The same from the server") \
    X(LOOK_BACK, "stream.reassembly.look-back", SIZE, "2048", "", "Earlier bytes in which a match that crosses two chunks may start") \
    X(URGENT_POLICY, "stream.reassembly.urgent.policy", CHOICE, "oob", "oob|inline|gap|drop", "What becomes of TCP's urgent byte") \
    X(APP_MEMCAP, "app-layer.memcap", SIZE, "1 GiB", "", "Memory for protocol parsers") \
    X(ROWS_MEMCAP, "rows.memcap", SIZE, "256 MiB", "", "Memory for what Zeek's logs, and the scripts that read their rows, keep about open connections") \
    X(APP_ENABLED, NIDSD_APP_KEY("*.enabled"), CHOICE, "yes", "no|yes|detection-only", "Whether a protocol is recognised and parsed") \
    X(APP_DETECTION_PORTS, NIDSD_APP_KEY("*.detection-ports.dp"), TEXT, "", "", "For DNS, DHCP, QUIC, Modbus and DNP3, the only ports to look on; unset, any") \
    X(APP_DEPTH, NIDSD_APP_KEY("*.stream-depth"), SIZE, "0", "", "The reassembly depth for one protocol; 0 for all; unset, the protocol's page says") \
    X(MAGIC_FILE, "magic-file", TEXT, "", "", "libmagic's database; unset, the system's") \
    X(FTP_MAX_LINE, NIDSD_APP_KEY("ftp.max-line-length"), SIZE, "4 KiB", "", "Length at which an FTP command or a line of a reply is cut; from 32 bytes to 1 MiB") \
    X(FTP_MAX_TX, NIDSD_APP_KEY("ftp.max-tx"), NUMBER, "1024", "", "Most FTP commands that wait for a reply in one flow") \
    X(FTP_MAX_PRELIMINARY, NIDSD_APP_KEY("ftp.max-preliminary-responses"), NUMBER, "16", "", "Most 1xx replies to keep for one command") \
    X(FTP_MEMCAP, NIDSD_APP_KEY("ftp.memcap"), SIZE, "0", "", "Bytes of FTP's commands and replies that each worker may hold; 0 leaves it to app-layer.memcap") \
    X(HTTP_REQUEST_BODY_LIMIT, NIDSD_HTTP_KEY("request-body-limit"), SIZE, "100 KiB", "", "Bytes of a request body to inspect; 0 for all") \
    X(HTTP_RESPONSE_BODY_LIMIT, NIDSD_HTTP_KEY("response-body-limit"), SIZE, "100 KiB", "", "The same for a response") \
    X(HTTP_REQUEST_BODY_MINIMUM, NIDSD_HTTP_KEY("request-body-minimal-inspect-size"), SIZE, "32 KiB", "", "Bytes of an unfinished request body that gather before rules run") \
    X(HTTP_RESPONSE_BODY_MINIMUM, NIDSD_HTTP_KEY("response-body-minimal-inspect-size"), SIZE, "40 KiB", "", "The same for a response") \
    X(HTTP_REQUEST_BODY_WINDOW, NIDSD_HTTP_KEY("request-body-inspect-window"), SIZE, "4 KiB", "", "Bytes of a request body that later passes cover") \
    X(HTTP_RESPONSE_BODY_WINDOW, NIDSD_HTTP_KEY("response-body-inspect-window"), SIZE, "16 KiB", "", "The same for a response") \
    X(HTTP_BODY_INLINE, NIDSD_HTTP_KEY("http-body-inline"), CHOICE, "auto", "no|yes|auto", "Inspect bodies as they arrive; auto follows stream.inline") \
    X(HTTP_DECOMPRESSION, NIDSD_HTTP_KEY("decompression-enabled"), BOOL, "yes", "", "Undo gzip, deflate and brotli") \
    X(HTTP_DECOMPRESS_LAYERS, NIDSD_HTTP_KEY("response-body-decompress-layer-limit"), NUMBER, "2", "", "Most layers of compression to undo") \
    X(HTTP_BOMB_LIMIT, NIDSD_HTTP_KEY("compression-bomb-limit"), SIZE, "1 MiB", "", "Output after which an extreme compression ratio counts as a bomb") \
    X(HTTP_DOUBLE_DECODE_PATH, NIDSD_HTTP_KEY("double-decode-path"), BOOL, "no", "", "Undo percent-encoding in the path twice") \
    X(HTTP_DOUBLE_DECODE_QUERY, NIDSD_HTTP_KEY("double-decode-query"), BOOL, "no", "", "The same in the query") \
    X(HTTP_FIELD_LIMIT, NIDSD_HTTP_KEY("meta-field-limit"), SIZE, "18 KiB", "", "Length of a start line or header beyond which an event is raised") \
    X(HTTP_HEADERS_LIMIT, NIDSD_HTTP_KEY("headers-limit"), NUMBER, "1024", "", "Most headers in one message") \
    X(HTTP_RANGE_MEMCAP, NIDSD_APP_KEY("http.byterange.memcap"), SIZE, "32 MiB", "", "Bytes that each worker holds of files that are fetched by range") \
    X(HTTP_RANGE_TIMEOUT, NIDSD_APP_KEY("http.byterange.timeout"), NUMBER, "60", "", "Seconds to wait for such a file's next part") \
    X(HTTP_MAX_TX, NIDSD_HTTP_KEY("max-tx"), NUMBER, "512", "", "Most open transactions in one flow") \
    X(SSH_ENCRYPTION_HANDLING, NIDSD_APP_KEY("ssh.encryption-handling"), CHOICE, "track-only", "track-only|bypass|full|default", "After the key exchange: stop scanning payloads, bypass the flow, or scan on") \
    X(SSH_HASSH, NIDSD_APP_KEY("ssh.hassh"), CHOICE, "auto", "no|yes|auto", "With yes, records have HASSH even when no rule uses it") \
    X(DCERPC_MAX_TX, NIDSD_APP_KEY("dcerpc.max-tx"), NUMBER, "1024", "", "Most calls in one flow that wait for an answer") \
    X(DCERPC_MAX_STUB, NIDSD_APP_KEY("dcerpc.max-stub-size"), SIZE, "1 MiB", "", "Bytes of a request's or response's stub to inspect; 0 for all") \
    X(ASN1_MAX_FRAMES, "asn1-max-frames", NUMBER, "256", "", "Most outermost elements that the keyword asn1 reads") \
    X(HTTP2_MAX_STREAMS, NIDSD_APP_KEY("http2.max-streams"), NUMBER, "256", "", "Most open streams in one flow; the oldest makes room for a new one") \
    X(HTTP2_MAX_TABLE, NIDSD_APP_KEY("http2.max-table-size"), SIZE, "64 KiB", "", "Largest HPACK table in one direction") \
    X(HTTP2_MAX_BLOCK, NIDSD_APP_KEY("http2.max-reassembly-size"), SIZE, "100 KiB", "", "Bytes of a header block that wait for its end, and of one message's headers") \
    X(HTTP2_MAX_FRAMES, NIDSD_APP_KEY("http2.max-frames"), NUMBER, "65536", "", "Frames in one direction of a stream after which an event is raised") \
    X(HTTP2_MAX_HEADERS, NIDSD_APP_KEY("http2.max-header-count"), NUMBER, "1024", "", "Most headers in one direction of a stream") \
    X(HTTP2_BOMB_LIMIT, NIDSD_APP_KEY("http2.compression-bomb-limit"), SIZE, "1 MiB", "", "Output in one flow after which an extreme compression ratio counts as a bomb") \
    X(SMTP_RAW, NIDSD_APP_KEY("smtp.raw-extraction"), BOOL, "no", "", "Take each whole message for a file named rawmsg; needs decode-mime off") \
    X(SMTP_MAX_TX, NIDSD_APP_KEY("smtp.max-tx"), NUMBER, "256", "", "Most transactions of one flow that wait for a reply") \
    X(SMTP_MAX_RCPT, NIDSD_APP_KEY("smtp.max-rcpt"), NUMBER, "1000", "", "Most recipients to keep for the open transactions of one flow; 0 for all") \
    X(SMTP_MAX_RCPT_SIZE, NIDSD_APP_KEY("smtp.max-rcpt-size"), SIZE, "64 KiB", "", "The same in bytes") \
    X(SMTP_DECODE_MIME, NIDSD_APP_KEY("smtp.mime.decode-mime"), BOOL, "yes", "", "Read each message's headers, attachments and URLs") \
    X(SMTP_DECODE_BASE64, NIDSD_APP_KEY("smtp.mime.decode-base64"), BOOL, "yes", "", "Undo base64 in the parts of a message") \
    X(SMTP_DECODE_QUOTED, NIDSD_APP_KEY("smtp.mime.decode-quoted-printable"), BOOL, "yes", "", "Undo quoted-printable") \
    X(SMTP_HEADER_DEPTH, NIDSD_APP_KEY("smtp.mime.header-value-depth"), NUMBER, "2000", "", "Bytes of a mail header's value to keep for rules and logs") \
    X(SMTP_EXTRACT_URLS, NIDSD_APP_KEY("smtp.mime.extract-urls"), BOOL, "yes", "", "Find the URLs in the text of a message") \
    X(SMTP_URL_SCHEMES, NIDSD_APP_KEY("smtp.mime.extract-urls-schemes.*"), TEXT, "", "", "A list of their schemes; unset, http") \
    X(SMTP_URL_WITH_SCHEME, NIDSD_APP_KEY("smtp.mime.log-url-scheme"), BOOL, "no", "", "Keep the scheme at the start of each URL") \
    X(SMTP_BODY_MD5, NIDSD_APP_KEY("smtp.mime.body-md5"), BOOL, "no", "", "Compute the MD5 of each message's body, for the log's md5 option") \
    X(SMTP_CONTENT_LIMIT, NIDSD_APP_KEY("smtp.inspected-tracker.content-limit"), SIZE, "100000", "", "Bytes of an attachment to inspect; 0 for all") \
    X(SMTP_CONTENT_MINIMUM, NIDSD_APP_KEY("smtp.inspected-tracker.content-inspect-min-size"), SIZE, "32 KiB", "", "Bytes of an unfinished attachment that gather before rules run") \
    X(SMTP_CONTENT_WINDOW, NIDSD_APP_KEY("smtp.inspected-tracker.content-inspect-window"), SIZE, "4 KiB", "", "Bytes of an attachment that later passes cover") \
    X(SMB_MAX_TX, NIDSD_APP_KEY("smb.max-tx"), NUMBER, "1024", "", "Most unfinished transactions in one flow") \
    X(SMB_MAX_READ_SIZE, NIDSD_APP_KEY("smb.max-read-size"), SIZE, "16 MiB", "", "The largest read whose data is parsed; 0 for any") \
    X(SMB_MAX_WRITE_SIZE, NIDSD_APP_KEY("smb.max-write-size"), SIZE, "16 MiB", "", "The largest write whose data is parsed; 0 for any") \
    X(SMB_READ_QUEUE_SIZE, NIDSD_APP_KEY("smb.max-read-queue-size"), SIZE, "64 MiB", "", "Bytes read from a file that may wait for earlier ones; 0 for no limit") \
    X(SMB_READ_QUEUE_COUNT, NIDSD_APP_KEY("smb.max-read-queue-cnt"), NUMBER, "64", "", "Reads of a file that may wait so; 0 for the most, 1024") \
    X(SMB_WRITE_QUEUE_SIZE, NIDSD_APP_KEY("smb.max-write-queue-size"), SIZE, "64 MiB", "", "Bytes written to a file that may wait for earlier ones; 0 for no limit") \
    X(SMB_WRITE_QUEUE_COUNT, NIDSD_APP_KEY("smb.max-write-queue-cnt"), NUMBER, "64", "", "Writes to a file that may wait so; 0 for the most, 1024") \
    X(SMB_MAX_FILES, NIDSD_APP_KEY("smb.max-guid-cache-size"), NUMBER, "1024", "", "Most open files and pipes that one flow remembers") \
    X(SMB_MAX_READS, NIDSD_APP_KEY("smb.max-read-offset-cache-size"), NUMBER, "128", "", "Most unanswered reads that one flow remembers") \
    X(SMB_MAX_TREES, NIDSD_APP_KEY("smb.max-tree-cache-size"), NUMBER, "512", "", "Most connected shares that one flow remembers") \
    X(SMB_MAX_STUB_SIZE, NIDSD_APP_KEY("smb.dcerpc.max-stub-size"), SIZE, "1 MiB", "", "Bytes of a call's stub to inspect in a named pipe; 0 for all") \
    X(TLS_ENCRYPTION_HANDLING, NIDSD_APP_KEY("tls.encryption-handling"), CHOICE, "track-only", "track-only|bypass|full|default", "After the handshake: stop scanning payloads, bypass the flow, or scan on") \
    X(TLS_JA3, NIDSD_APP_KEY("tls.ja3-fingerprints"), CHOICE, "auto", "no|yes|auto", "Compute JA3 and JA3S; auto does when a rule uses them") \
    X(TLS_JA4, NIDSD_APP_KEY("tls.ja4-fingerprints"), CHOICE, "auto", "no|yes|auto", "With no, leave JA4 out of records and rules") \
    X(MODBUS_REQUEST_FLOOD, NIDSD_APP_KEY("modbus.request-flood"), NUMBER, "500", "", "Unanswered Modbus requests beyond which there is a flood, up to 1024; 0 for no event") \
    X(DNP3_MAX_TX, NIDSD_APP_KEY("dnp3.max-tx"), NUMBER, "32", "", "Open DNP3 transactions beyond which there is a flood; 0 for no event") \
    X(DNP3_MAX_OBJECTS, NIDSD_APP_KEY("dnp3.max-objects"), NUMBER, "2048", "", "Most objects to read in a DNP3 fragment") \
    X(DNP3_MAX_POINTS, NIDSD_APP_KEY("dnp3.max-points"), NUMBER, "16384", "", "Most points to read in one") \
    X(MATCHER, "mpm-algo", TEXT, "auto", "", "The multi-pattern matcher") \
    X(PACKET_ALERT_MAX, "packet-alert-max", NUMBER, "15", "", "Most alerts for one packet; 0 means 15") \
    X(TAGGED_PACKET_LIMIT, "packet-log.tagged-packet-limit", NUMBER, "256", "", "Most packets for a tag that counts only seconds or bytes; 0 for no limit") \
    X(LOG_ALERT_PACKETS, "packet-log.alerts", BOOL, "no", "", "Log the packet of every alert too, as Snort does") \
    X(RULE_DIALECT, "rule-dialect", CHOICE, "auto", "suricata|snort2|snort3|auto", "The language of all rules; auto settles it for each file, or for a rule whose syntax shows it") \
    X(PREFERRED_DIALECT, "preferred-rule-dialect", CHOICE, "suricata", "suricata|snort2|snort3", "The language of a file that fits several; a snort.conf or snort.lua sets it") \
    X(GUESS_TX, "detect.guess-applayer-tx", BOOL, "no", "", "Attach the only open transaction to alerts of packet rules") \
    X(RECURSION_LIMIT, "detect.inspection-recursion-limit", NUMBER, "3000", "", "Steps that one rule may take in one buffer; 0 for no limit") \
    X(THRESHOLD_MEMCAP, "detect.thresholds.memcap", SIZE, "16 MiB", "", "Memory for thresholds") \
    X(HOST_MEMCAP, "host.memcap", SIZE, "32 MiB", "", "Memory for xbits and hostbits") \
    X(DATASET_MEMCAP, "datasets.defaults.memcap", SIZE, "0", "", "Memory for a dataset with no memcap of its own; 0 for 32 MiB, or what its file needs if that is more") \
    X(DATASET_FILE_SIZE, "datasets.limits.file-size", SIZE, "2 GiB", "", "Largest list that is read, when unpacked") \
    X(DATASET_ANYWHERE, "datasets.rules.allow-absolute-filenames", BOOL, "no", "", "Let rules save sets outside the data folder") \
    X(DATASET_WRITE, "datasets.rules.allow-write", BOOL, "yes", "", "Let rules save sets at all") \
    X(DATASET_TYPE, "datasets.*.type", CHOICE, "", "string|md5|sha256|ipv4|ip|ipv6", "Defines the dataset of this name") \
    X(DATASET_LOAD, "datasets.*.load", TEXT, "", "", "The file that it is read from") \
    X(DATASET_SAVE, "datasets.*.save", TEXT, "", "", "The file that it is saved to") \
    X(DATASET_STATE, "datasets.*.state", TEXT, "", "", "One file for both") \
    X(DATASET_OWN_MEMCAP, "datasets.*.memcap", SIZE, "", "", "Its memory") \
    X(DATASET_HASHSIZE, "datasets.*.hashsize", SIZE, "", "", "Has no effect: a table grows as it needs to") \
    X(REPUTATION_CATEGORIES, "reputation-categories-file", TEXT, "", "", "The categories that iprep names") \
    X(REPUTATION_PATH, "default-reputation-path", TEXT, "", "", "The folder of the reputation files") \
    X(REPUTATION_FILES, "reputation-files.N", TEXT, "", "", "Scores of hosts and networks") \
    X(SCRIPT_SETTINGS, "scripts.settings.*", TEXT, "", "", "What a script reads with nidsd.setting, as SCRIPT.KEY") \
    X(SCRIPT_MEMORY, "scripts.limits.memory", SIZE, "16 MiB", "", "Lua's memory, for each script in each worker") \
    X(SCRIPT_INSTRUCTIONS, "scripts.limits.instructions", NUMBER, "1000000", "", "Lua instructions for one event; a timer, or a script's top level, may take 20 times as many") \
    X(SCRIPT_SECONDS, "scripts.limits.seconds", NUMBER, "1", "", "Time for one call, which catches instructions that are slow; 0 for no limit") \
    X(INTEL_FILES, "intel-files.N", TEXT, "", "", "Indicators in Zeek's intel format") \
    X(SCRIPT_STATE, "scripts.limits.shared-memory", SIZE, "256 MiB", "", "What one script's tables and counters may take together, when full") \
    X(LUA_RULES, "security.lua.allow-rules", BOOL, "yes", "", "Let rules call scripts with the keyword lua") \
    X(PCRE_MATCH_LIMIT, "pcre.match-limit", NUMBER, "3500", "", "Backtracking steps for one regular expression") \
    X(PCRE_DEPTH_LIMIT, "pcre.match-limit-recursion", NUMBER, "1500", "", "Its nesting, where it runs without JIT")
/* clang-format on */
