/* Puts IPv4 and IPv6 fragments together. One belongs to one worker. */
#pragma once

#include "decode/packet.h"
#include "flow/os_policy.h"
#include "flow/packet_clock.h"

struct nidsd_defrag;

struct nidsd_defrag_config {
    size_t memcap;
    uint64_t timeout_ns;
    uint64_t hash_seed;
    bool track_vlan;
    bool join_tunnel_levels; /* fragments at different depths may make one datagram */
    bool checks_headers;     /* fragments with a wrong checksum join only each other */
    bool enforces;           /* inline: drop fragments that contradict earlier ones */
    bool guards;             /* and those that cannot be put in their place */
    bool never_evicts;       /* at the cap, the new fragment is the one that finds no room */
    const struct nidsd_os_policies *policies; /* this and the counters outlive the defragmenter */
    const struct nidsd_packet_clock *clock;   /* or NULL, to believe every stamp */
    uint64_t *counters;
};

struct nidsd_defrag *nidsd_defrag_new(const struct nidsd_defrag_config *config);
void nidsd_defrag_free(struct nidsd_defrag *defrag);
/* Replaces these two of its configuration, and keeps its fragments. */
void nidsd_defrag_renew(struct nidsd_defrag *defrag, const struct nidsd_os_policies *policies,
                        bool guards);
/* What counts against the memcap. */
const struct nidsd_pool *nidsd_defrag_pool(const struct nidsd_defrag *defrag);

/*
 * Takes a packet with NIDSD_PACKET_FRAGMENT, and may add events or reasons to it. If that
 * completes a datagram, returns true and moves it, from its IP header on, into *datagram. Give it
 * back when it has been inspected; other fragments may be added meanwhile.
 */
bool nidsd_defrag_add(struct nidsd_defrag *defrag, struct nidsd_packet *fragment,
                      struct nidsd_slice *datagram);
void nidsd_defrag_give_back(struct nidsd_defrag *defrag, struct nidsd_slice datagram);
/*
 * Says that a fragment did not pass. The receiver may hold all the others, so until it has given
 * them up, further fragments of the datagram are dropped.
 */
void nidsd_defrag_block(struct nidsd_defrag *defrag, const struct nidsd_packet *fragment);

/* Drops and counts the datagrams that have waited too long. The time is steady; UINT64_MAX drops
 * all. */
void nidsd_defrag_expire(struct nidsd_defrag *defrag, uint64_t time_ns);
