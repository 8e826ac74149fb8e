/* What is counted for each queue of a port, before and after the workers. */
#pragma once

/* Where a counter stands in the ledger. A frame counts once among the lost and the skipped. */
enum nidsd_port_entry {
    NIDSD_ENTRY_PLAIN,
    NIDSD_ENTRY_LOST,
    NIDSD_ENTRY_SKIPPED,
};

/* Id, name, entry, help. The help of a loss says what to change, and is shown as it stands. */
/* clang-format off */
#define NIDSD_BACK_END_COUNTERS(X) \
    X(CARD_MISSED,     "card.missed",             LOST,    "the card had no room for them; enlarge its ring with ethtool -G, or add queues") \
    X(CARD_ERRORS,     "card.errors",             LOST,    "damaged, or longer than the card's MTU; check the cable, and raise the port's mtu") \
    X(RING_FULL,       "capture.ring_full",       LOST,    "the capture ring was full") \
    X(TOO_LONG,        "capture.too_long",        LOST,    "longer than a capture buffer; lower the MTU, or turn off gro and lro with ethtool -K") \
    X(UNBOUND_QUEUE,   "capture.unbound_queue",   LOST,    "on a queue of the card that is not read; restart after changing its channels") \
    X(LEFT_AT_STOP,    "capture.left_at_stop",    LOST,    "still in the capture ring when it closed") \
    X(KERNEL_BYPASSED, "flow.bypassed_in_kernel", SKIPPED, "the flow is bypassed, and stayed in the kernel") \
    X(FORWARDED,       "transmit.forwarded",      PLAIN,   "passed on, those bypassed in the kernel included") \
    X(FORWARD_FAILED,  "transmit.failed",         PLAIN,   "allowed, but could not be sent on; check the other port's link, speed and MTU")

#define NIDSD_READER_COUNTERS(X) \
    X(RECEIVED,        "capture.received",        PLAIN,   "lent by the back end") \
    X(RECEIVED_BYTES,  "capture.bytes",           PLAIN,   "their bytes on the wire") \
    X(FILTERED,        "capture.filtered",        SKIPPED, "outside the BPF filter") \
    X(OTHER_SHARD,     "dispatch.other_shard",    SKIPPED, "left to the other shards") \
    X(OVERLOAD_PASSED, "overload.passed",         LOST,    "passed uninspected, as inline.overload asks; add workers") \
    X(CUT_SHORT,       "capture.cut_short",       LOST,    "too long to be copied whole, so inline.overload decided; lower the MTU, as in ip link set lo mtu 65520") \
    X(NO_MEMORY,       "dispatch.no_memory",      LOST,    "no memory to hand them to a worker") \
    X(HANDED_OFF,      "handoff.frames",          PLAIN,   "handed to a worker on another thread") \
    X(HANDOFF_WAITS,   "handoff.waits",           PLAIN,   "times that the reader waited for a worker") \
    X(BLOCKED,         "transmit.blocked",        PLAIN,   "blocked") \
    X(DIVERTED,        "transmit.diverted",       PLAIN,   "blocked, and sent to the divert interface") \
    X(DIVERT_FAILED,   "transmit.divert_failed",  PLAIN,   "blocked, but could not be diverted; check that interface's link and MTU") \
    X(REJECTS_SENT,    "transmit.rejects",        PLAIN,   "resets and ICMP errors sent") \
    X(REJECTS_FAILED,  "transmit.rejects_failed", PLAIN,   "resets and ICMP errors that could not be sent")
/* clang-format on */

#define NIDSD_PORT_COUNTERS(X) NIDSD_BACK_END_COUNTERS(X) NIDSD_READER_COUNTERS(X)

#define X(id, ...) NIDSD_PORT_##id,
enum nidsd_port_counter {
    NIDSD_PORT_COUNTERS(X) NIDSD_PORT_COUNTER_COUNT
};
#undef X

struct nidsd_port_counter_info {
    const char *name;
    enum nidsd_port_entry entry;
    const char *help;
};

extern const struct nidsd_port_counter_info nidsd_port_counter_info[NIDSD_PORT_COUNTER_COUNT];
