/* What a worker counts. Names are Suricata's where the meaning is the same. */
#pragma once

#include <stdint.h>

/*
 * Why a packet was not inspected in full. A packet counts once, under its first reason or as
 * inspected. The help says what that cost and what to change, and is shown to people as it stands.
 */
/* clang-format off */
#define NIDSD_SKIP_REASONS(X) \
    X(TRUNCATED,       "decode.truncated",     "cut short by the capture's snap length; capture whole packets") \
    X(MALFORMED,       "decode.malformed",     "a header is broken; only header and event rules ran") \
    X(NOT_IP,          "decode.not_ip",        "not IP, such as ARP") \
    X(UNKNOWN_LINK,    "decode.unknown_link",  "the link type is not supported") \
    X(TOO_DEEP,        "decode.too_deep",      "nested deeper than decoder.max-layers") \
    X(DEFRAG_INVALID,  "defrag.invalid",       "a fragment that fits no datagram") \
    X(DEFRAG_MEMCAP,   "defrag.memcap",        "no room to keep the fragment; raise defrag.memcap") \
    X(FLOW_MEMCAP,     "flow.memcap",          "inspected without a flow; raise flow.memcap") \
    X(FLOW_BYPASSED,   "flow.bypassed",        "the flow is bypassed, by a rule or a setting") \
    X(FLOW_PASSED,     "flow.passed",          "a pass rule or an exception policy covers the flow") \
    X(FLOW_DROPPED,    "flow.dropped",         "the flow is blocked, by a rule or an exception policy") \
    X(DUPLICATE,       "flow.duplicate",       "a copy of a packet that was just inspected; see flow.skip-duplicates") \
    X(BAD_CHECKSUM,    "stream.bad_checksum",  "wrong TCP checksum, so inspected alone; see -k none") \
    X(NO_SESSION,      "stream.no_session",    "no TCP handshake was seen, so inspected alone; see stream.midstream") \
    X(STREAM_INVALID,  "stream.invalid",       "does not fit its TCP connection, so inspected alone") \
    X(STREAM_DEPTH,    "stream.depth",         "past stream.reassembly.depth, so inspected alone") \
    X(STREAM_MEMCAP,   "stream.memcap",        "inspected alone; raise stream.memcap or stream.reassembly.memcap") \
    X(ENCRYPTED,       "app.encrypted",        "encrypted, so only header rules ran; see encryption-handling") \
    X(APP_MEMCAP,      "app.memcap",           "a protocol parser ran out of memory; raise app-layer.memcap") \
    X(DETECT_LIMIT,    "detect.limit",         "a rule gave up at pcre.match-limit or detect.inspection-recursion-limit, or its script failed") \
    X(NO_MEMORY,       "memory.exhausted",     "the system had no memory for part of the inspection; lower the memcaps, or give nidsd more")

/* Why a packet was blocked: as a counter, and in a drop record. */
#define NIDSD_DROP_REASONS(X) \
    X(RULES,             "rules",                      "rules") \
    X(RATE_FILTER,       "threshold_detection_filter", "threshold detection_filter") \
    X(FLOW,              "flow_drop",                  "flow drop") \
    X(TUNNEL,            "tunnel_packet_drop",         "tunnel packet drop") \
    X(DECODE_ERROR,      "decode_error",               "decode error") \
    X(DEFRAG_ERROR,      "defrag_error",               "defrag error") \
    X(DEFRAG_MEMCAP,     "defrag_memcap",              "defrag memcap") \
    X(FLOW_MEMCAP,       "flow_memcap",                "flow memcap") \
    X(STREAM_ERROR,      "stream_error",               "stream error") \
    X(STREAM_MEMCAP,     "stream_memcap",              "stream memcap") \
    X(STREAM_MIDSTREAM,  "stream_midstream",           "stream midstream") \
    X(STREAM_REASSEMBLY, "stream_reassembly",          "stream reassembly") \
    X(STREAM_URGENT,     "stream_urgent",              "stream urgent") \
    X(APP_ERROR,         "applayer_error",             "applayer error") \
    X(SCRIPT,            "script",                     "script")

#define NIDSD_COUNTERS(X) \
    X(PACKETS,               "decoder.pkts",                  "Frames given to the worker") \
    X(BYTES,                 "decoder.bytes",                 "Their captured bytes") \
    X(INSPECTED,             "packets.inspected",             "Frames inspected in full") \
    X(INVALID,               "decoder.invalid",               "Packets with a broken header") \
    X(ETHERNET,              "decoder.ethernet",              "Ethernet headers") \
    X(ARP,                   "decoder.arp",                   "ARP packets") \
    X(UNKNOWN_ETHERTYPE,     "decoder.unknown_ethertype",     "Frames of an unknown Ethernet type") \
    X(CHDLC,                 "decoder.chdlc",                 "Cisco HDLC headers") \
    X(RAW,                   "decoder.raw",                   "Raw IP frames") \
    X(NULL_LINK,             "decoder.null",                  "Loopback headers") \
    X(SLL,                   "decoder.sll",                   "Linux cooked headers") \
    X(SLL2,                  "decoder.sll2",                  "Linux cooked v2 headers") \
    X(VLAN,                  "decoder.vlan",                  "First VLAN tags") \
    X(QINQ,                  "decoder.vlan_qinq",             "Second VLAN tags") \
    X(QINQINQ,               "decoder.vlan_qinqinq",          "Third VLAN tags") \
    X(VNTAG,                 "decoder.vntag",                 "VN-Tag headers") \
    X(IEEE8021AH,            "decoder.ieee8021ah",            "Provider backbone headers") \
    X(MPLS,                  "decoder.mpls",                  "MPLS label stacks") \
    X(NSH,                   "decoder.nsh",                   "Network service headers") \
    X(PPP,                   "decoder.ppp",                   "PPP headers") \
    X(PPPOE,                 "decoder.pppoe",                 "PPPoE headers") \
    X(IPV4,                  "decoder.ipv4",                  "IPv4 packets") \
    X(IPV6,                  "decoder.ipv6",                  "IPv6 packets") \
    X(TCP,                   "decoder.tcp",                   "TCP segments") \
    X(UDP,                   "decoder.udp",                   "UDP datagrams") \
    X(SCTP,                  "decoder.sctp",                  "SCTP packets") \
    X(ESP,                   "decoder.esp",                   "ESP packets") \
    X(ICMPV4,                "decoder.icmpv4",                "ICMP messages") \
    X(ICMPV6,                "decoder.icmpv6",                "ICMPv6 messages") \
    X(GRE,                   "decoder.gre",                   "GRE headers") \
    X(ERSPAN,                "decoder.erspan",                "ERSPAN headers") \
    X(VXLAN,                 "decoder.vxlan",                 "VXLAN headers") \
    X(GENEVE,                "decoder.geneve",                "Geneve headers") \
    X(TEREDO,                "decoder.teredo",                "Teredo packets") \
    X(IPV4_IN_IPV4,          "decoder.ipv4_in_ipv4",          "IPv4 packets inside IPv4") \
    X(IPV6_IN_IPV4,          "decoder.ipv6_in_ipv4",          "IPv6 packets inside IPv4") \
    X(IPV4_IN_IPV6,          "decoder.ipv4_in_ipv6",          "IPv4 packets inside IPv6") \
    X(IPV6_IN_IPV6,          "decoder.ipv6_in_ipv6",          "IPv6 packets inside IPv6") \
    X(IPV4_FRAGMENTS,        "defrag.ipv4.fragments",         "IPv4 fragments") \
    X(IPV4_REASSEMBLED,      "defrag.ipv4.reassembled",       "IPv4 datagrams put together") \
    X(IPV6_FRAGMENTS,        "defrag.ipv6.fragments",         "IPv6 fragments") \
    X(IPV6_REASSEMBLED,      "defrag.ipv6.reassembled",       "IPv6 datagrams put together") \
    X(DEFRAG_TIMEOUT,        "defrag.wrk.tracker_timeout",    "Datagrams whose fragments never all came") \
    X(DEFRAG_EVICTED,        "defrag.tracker_hard_reuse",     "Unfinished datagrams dropped at defrag.memcap") \
    X(FLOWS,                 "flow.total",                    "Flows") \
    X(FLOWS_TCP,             "flow.tcp",                      "TCP flows") \
    X(FLOWS_UDP,             "flow.udp",                      "UDP flows") \
    X(FLOWS_ICMPV4,          "flow.icmpv4",                   "ICMP flows") \
    X(FLOWS_ICMPV6,          "flow.icmpv6",                   "ICMPv6 flows") \
    X(FLOWS_HOME,            "flow.home_net",                 "Flows with an address in HOME_NET, if a rule depends on it") \
    X(FLOWS_OUTSIDE,         "flow.outside_home_net",         "Those with none, but for multicast and link-local ones") \
    X(FLOWS_OUTSIDE_IPV6,    "flow.outside_home_net_ipv6",    "Those of them that use IPv6") \
    X(FLOWS_HALF_TAGGED,     "flow.vlan_on_one_side",         "Flows with VLAN tags in one direction only") \
    X(COPIES_INSPECTED,      "flow.duplicates_inspected",     "Second copies of packets that flow.skip-duplicates let through") \
    X(COPIES_RETAGGED,       "flow.duplicates_across_vlans",  "Copies of the first packet of a flow that had other VLAN tags") \
    X(FLOW_TCP_REUSE,        "flow.tcp_reuse",                "Flows ended by a new connection on the same ports") \
    X(FLOW_EVICTED,          "flow.get_used",                 "Flows ended early at flow.memcap") \
    X(FLOW_MEMCAP,           "flow.memcap",                   "Packets for which no flow could be made") \
    X(FLOWS_BYPASSED,        "flow_bypassed.flows",           "Flows that were bypassed") \
    X(BYPASSED_PACKETS,      "flow_bypassed.local_pkts",      "Their later packets that still reached a worker") \
    X(BYPASSED_BYTES,        "flow_bypassed.local_bytes",     "The bytes of those") \
    X(TCP_SYN,               "tcp.syn",                       "SYN segments") \
    X(TCP_SYNACK,            "tcp.synack",                    "SYN-ACK segments") \
    X(TCP_RST,               "tcp.rst",                       "RST segments") \
    X(TCP_URG,               "tcp.urg",                       "Segments with the urgent flag") \
    X(TCP_SESSIONS,          "tcp.sessions",                  "TCP connections tracked") \
    X(TCP_MIDSTREAM,         "tcp.midstream_pickups",         "Connections picked up without their handshake") \
    X(TCP_RESUMED,           "tcp.resumed",                   "Connections that went on after their flow timed out") \
    X(TCP_JOINED_LATE,       "tcp.joined_late",               "Other connections that were picked up after their handshake") \
    X(TCP_ONE_WAY,           "tcp.one_direction",             "Connections seen in one direction only") \
    X(TCP_SESSION_MEMCAP,    "tcp.ssn_memcap_drop",           "Connections not tracked at stream.memcap") \
    X(TCP_SEGMENT_MEMCAP,    "tcp.segment_memcap_drop",       "Segments not kept at stream.reassembly.memcap") \
    X(TCP_EARLY_FLUSH,       "tcp.reassembly_early_flush",    "Streams inspected early and emptied at stream.reassembly.memcap") \
    X(TCP_BAD_CHECKSUM,      "tcp.invalid_checksum",          "Segments left out of reassembly for a wrong checksum") \
    X(TCP_OFFLOADED,         "tcp.offloaded_checksum",        "Segments whose wrong checksum was put down to offload") \
    X(TCP_MERGED,            "tcp.offloaded_segmentation",    "Segments with an IP length of 0, or oversized with a stale checksum") \
    X(TCP_DEPTH_REACHED,     "tcp.stream_depth_reached",      "Streams that reached stream.reassembly.depth") \
    X(TCP_GAPS,              "tcp.reassembly_gap",            "Holes in streams that were never filled") \
    X(TCP_OVERLAP,           "tcp.overlap",                   "Segments that overlap earlier ones") \
    X(TCP_OVERLAP_DIFFERENT, "tcp.overlap_diff_data",         "Overlaps whose bytes differ") \
    X(TCP_URGENT_OOB,        "tcp.urgent_oob_data",           "Urgent bytes taken out of band") \
    X(APP_TX_LIMIT,          "app_layer.tx_limit",            "Transactions ended early because too many were open") \
    X(APP_BODY_LIMIT,        "app_layer.body_limit",          "Bodies inspected only up to their limit") \
    X(APP_WORK_LIMIT,        "app_layer.work_limit",          "Transactions of which a parser left a part unread, at one of its limits") \
    X(APP_EVICTED,           "app_layer.evicted",             "Flows that lost their parser near app-layer.memcap") \
    X(EXPECTATIONS_EVICTED,  "app_layer.expectations_evicted", "Announced connections, such as FTP's data channels, that were forgotten because too many were") \
    X(FILES,                 "file.count",                    "Files that were followed for a rule or a log") \
    X(FILE_LIMIT,            "file.limit",                    "Files of which only the content was inspected, because their transaction had too many") \
    X(HTTP_RANGES_DROPPED,   "file.ranges_dropped",           "Files fetched by range that were inspected only in parts, for want of room") \
    X(FILES_STORED,          "file.stored",                   "Files that were handed to the store") \
    X(FILES_NOT_STORED,      "file.not_stored",               "Files that a rule chose too late, or for which the store had no room") \
    X(APP_FRAME_LIMIT,       "app_layer.frame_limit",         "Frames not inspected because too many were open") \
    X(SMB_FORGOTTEN,         "smb.forgotten",                 "Open files, shares, reads and interfaces forgotten because a flow had too many") \
    X(ROWS_MEMCAP,           "rows.memcap",                   "Times that a row of a Zeek log lacked some of its state; raise rows.memcap") \
    X(WEIRD_SAMPLED,         "rows.weird_suppressed",         "Anomalies left out of weird.log as repeats") \
    X(ALERTS,                "detect.alert",                  "Alerts") \
    X(ALERT_OVERFLOW,        "detect.alert_queue_overflow",   "Alerts beyond packet-alert-max") \
    X(ALERTS_SUPPRESSED,     "detect.alerts_suppressed",      "Matches hidden by noalert, a threshold or a suppression") \
    X(PACKETS_LOGGED,        "detect.packets_logged",         "Packets that rules and tags sent to the packet log") \
    X(TAGS_EVICTED,          "detect.tags_evicted",           "Tags ended early because too many were live") \
    X(RULES_EVALUATED,       "detect.rules_evaluated",        "Rules that got past the prefilter") \
    X(BYTES_SCANNED,         "detect.bytes_scanned",          "Bytes given to the matcher") \
    X(RECURSION_LIMIT,       "detect.recursion_limit",        "Rules that gave up at detect.inspection-recursion-limit") \
    X(PCRE_LIMIT,            "detect.pcre_limit",             "Regular expressions that gave up at pcre.match-limit") \
    X(STATE_MEMCAP,          "detect.state_memcap",           "Thresholds, bits and variables lost for want of memory") \
    X(DATASET_MEMCAP,        "detect.dataset_memcap",         "New values for which a dataset had no room") \
    X(SCRIPT_CALLS,          "script.calls",                  "Calls of scripts") \
    X(SCRIPT_FAULTS,         "script.faults",                 "Those that ended in an error, or at a limit") \
    X(SCRIPT_SKIPPED,        "script.skipped",                "Calls left out because their handler keeps hitting a limit") \
    X(SCRIPT_EVICTIONS,      "script.evictions",              "Keys of scripts' tables, counters and notices that gave way at their limit") \
    X(SCRIPT_OVERSIZED,      "script.oversized",              "Entries that did not fit the size of a script's table") \
    X(NO_MEMORY,             "memory.failures",               "Times that the system had no memory for a worker") \
    X(EXCEPTIONS,            "exception_policy.applied",      "Times that an exception policy other than ignore was applied") \
    X(ACCEPTED,              "ips.accepted",                  "Inline, frames that may pass") \
    X(BLOCKED,               "ips.blocked",                   "Inline, frames to drop in silence") \
    X(REJECTED,              "ips.rejected",                  "Inline, frames to drop and answer")
/* clang-format on */

#define X(id, name, help) NIDSD_COUNTER_##id,
enum nidsd_counter {
    NIDSD_COUNTERS(X) NIDSD_COUNTER_COUNT
};
#undef X

#define X(id, name, help) NIDSD_SKIP_##id,
enum nidsd_skip {
    NIDSD_SKIP_NONE,
    NIDSD_SKIP_REASONS(X) NIDSD_SKIP_COUNT
};
#undef X

#define X(id, name, text) NIDSD_DROP_##id,
enum nidsd_drop {
    NIDSD_DROP_NONE,
    NIDSD_DROP_REASONS(X) NIDSD_DROP_COUNT
};
#undef X

struct nidsd_counter_info {
    const char *name;
    const char *help;
};

extern const struct nidsd_counter_info nidsd_counter_info[NIDSD_COUNTER_COUNT];
/* As a counter, a reason's name has "packets.skipped." before it. */
extern const struct nidsd_counter_info nidsd_skip_info[NIDSD_SKIP_COUNT];
