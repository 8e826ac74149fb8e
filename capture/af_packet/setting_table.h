/* This back end's settings, in the form of base/setting_table.h. */
#pragma once

#include "capture/live/port_settings.h"

/* clang-format off */
#define NIDSD_AF_PACKET_SETTINGS(X) \
    NIDSD_PORT_SETTINGS(X, AF_PACKET, "af-packet") \
    X(AF_PACKET_RING_SIZE, "af-packet.N.ring-size", NUMBER, "0", "", "Full-sized frames in each queue's ring; 0 sizes it from the machine") \
    X(AF_PACKET_BLOCK_SIZE, "af-packet.N.block-size", SIZE, "256kb", "", "Bytes in a block of the ring; at least 128kb are used") \
    X(AF_PACKET_BLOCK_TIMEOUT, "af-packet.N.block-timeout", NUMBER, "10", "", "Milliseconds until a TPACKET_V3 block is read though not full") \
    X(AF_PACKET_V3, "af-packet.N.tpacket-v3", BOOL, "yes", "", "Use TPACKET_V3 when passive; inline always uses V2") \
    X(AF_PACKET_BUFFER_SIZE, "af-packet.N.buffer-size", SIZE, "32mb", "", "With TPACKET_V2, room for waiting frames that are longer than the MTU") \
    X(AF_PACKET_CLUSTER_ID, "af-packet.N.cluster-id", NUMBER, "0", "", "The fanout group's id; 0 takes one that is free") \
    X(AF_PACKET_CLUSTER_TYPE, "af-packet.N.cluster-type", CHOICE, "cluster_flow", "cluster_flow|cluster_cpu|cluster_qm|cluster_round_robin|cluster_random|cluster_rollover|cluster_ebpf", "How the kernel spreads frames over the queues") \
    X(AF_PACKET_DISABLE_PROMISC, "af-packet.N.disable-promisc", BOOL, "no", "", "Leave the interface out of promiscuous mode")
/* clang-format on */
