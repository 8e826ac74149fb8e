/* This back end's settings, in the form of base/setting_table.h. */
#pragma once

#include "capture/live/port_settings.h"

/* clang-format off */
#define NIDSD_AF_XDP_SETTINGS(X) \
    NIDSD_PORT_SETTINGS(X, AF_XDP, "af-xdp") \
    X(AF_XDP_DISABLE_PROMISC, "af-xdp.N.disable-promisc", BOOL, "no", "", "Leave the interface out of promiscuous mode") \
    X(AF_XDP_RING_SIZE, "af-xdp.N.ring-size", NUMBER, "0", "", "Frames in each queue's ring; 0 shares 32768 among the queues, with at least 4096 each") \
    X(AF_XDP_XDP_MODE, "af-xdp.N.force-xdp-mode", CHOICE, "none", "none|drv|skb", "Insist on native (drv) or generic (skb) mode") \
    X(AF_XDP_BIND_MODE, "af-xdp.N.force-bind-mode", CHOICE, "none", "none|zero|copy", "Insist on zero-copy or copy mode") \
    X(AF_XDP_BUSY_POLL, "af-xdp.N.enable-busy-poll", BOOL, "no", "", "Run the driver on the reading thread whenever its ring is empty") \
    X(AF_XDP_BUSY_POLL_TIME, "af-xdp.N.busy-poll-time", NUMBER, "20", "", "Microseconds that the kernel may spend on that") \
    X(AF_XDP_BUSY_POLL_BUDGET, "af-xdp.N.busy-poll-budget", NUMBER, "64", "", "Most frames that it takes each time") \
    X(AF_XDP_BYPASS_FLOWS, "af-xdp.N.bypass-flows", NUMBER, "65536", "", "Most bypassed flows that stay in the kernel; 0 for none")
/* clang-format on */
