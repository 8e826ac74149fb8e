/* This back end's settings, in the form of base/setting_table.h. */
#pragma once

#include "capture/live/port_settings.h"

/* clang-format off */
#define NIDSD_DPDK_SETTINGS(X) \
    NIDSD_PORT_SETTINGS(X, DPDK, "dpdk.interfaces") \
    X(DPDK_CHECKSUM_OFFLOAD, "dpdk.interfaces.N.checksum-checks-offload", BOOL, "yes", "", "Trust the card where it finds a checksum good") \
    X(DPDK_PROMISC, "dpdk.interfaces.N.promisc", BOOL, "yes", "", "Receive frames for any address") \
    X(DPDK_MULTICAST, "dpdk.interfaces.N.multicast", BOOL, "yes", "", "Receive all multicast frames") \
    X(DPDK_MTU, "dpdk.interfaces.N.mtu", TEXT, "auto", "", "The card's MTU; auto is 1500, or that of a virtual device's interface") \
    X(DPDK_POOL_SIZE, "dpdk.interfaces.N.mempool-size", TEXT, "auto", "", "Packet buffers, shared out among the queues; auto is enough for the descriptors") \
    X(DPDK_POOL_CACHE, "dpdk.interfaces.N.mempool-cache-size", TEXT, "auto", "", "Buffers that a queue's thread keeps at hand, up to 512") \
    X(DPDK_RX_DESCRIPTORS, "dpdk.interfaces.N.rx-descriptors", TEXT, "auto", "", "The size of each receive ring; auto is 4096, or less if memory is short") \
    X(DPDK_TX_DESCRIPTORS, "dpdk.interfaces.N.tx-descriptors", TEXT, "auto", "", "The size of each transmit ring; auto is 1024, or less if memory is short") \
    X(DPDK_EAL_PARAMS, "dpdk.eal-params.*", TEXT, "", "", "Flags for the EAL, without their dashes; a list repeats the flag") \
    X(DPDK_EAL, "dpdk.eal-arguments", TEXT, "", "", "Further flags for the EAL, as after --dpdk-eal")
/* clang-format on */
