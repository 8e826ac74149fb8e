/* This back end's settings, in the form of base/setting_table.h. */
#pragma once

#include "capture/live/port_settings.h"

/* clang-format off */
#define NIDSD_PCAP_SETTINGS(X) \
    NIDSD_PORT_SETTINGS(X, PCAP, "pcap") \
    X(PCAP_BUFFER_SIZE, "pcap.N.buffer-size", SIZE, "0", "", "Bytes in each queue's ring; 0 sizes it from the machine") \
    X(PCAP_SNAPLEN, "pcap.N.snaplen", NUMBER, "0", "", "When passive, how many bytes of a frame are read; 0 for all") \
    X(PCAP_PROMISC, "pcap.N.promisc", BOOL, "yes", "", "Put the interface in promiscuous mode")
/* clang-format on */
