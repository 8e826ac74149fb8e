/*
 * The hosts and sessions whose packets are being logged. All workers share them. The table's size
 * is fixed, and its lock is taken only for a packet that hashes to a live tag.
 */
#pragma once

#include "decode/packet.h"

/* The first two are also the place of the host's address in the packet that starts the tag. */
enum nidsd_tag_scope {
    NIDSD_TAG_SOURCE,
    NIDSD_TAG_DESTINATION,
    NIDSD_TAG_SESSION,
};

/* It ends at the first of its limits. 0 is no limit. */
struct nidsd_tag {
    enum nidsd_tag_scope scope;
    uint32_t packets;
    uint32_t bytes;
    uint32_t seconds;
};

enum {
    NIDSD_MAX_TAGS = 8192,
    NIDSD_TAG_IDLE_SECONDS = 300, /* ends a tag that has no limit in seconds */
};

struct nidsd_tags;

struct nidsd_tags *nidsd_tags_new(uint64_t hash_seed);
void nidsd_tags_free(struct nidsd_tags *tags);

/* A tag that is live already keeps the wider of each limit. False if it cost another its place. */
bool nidsd_tags_start(struct nidsd_tags *tags, const struct nidsd_tag *tag,
                      const struct nidsd_packet *packet, uint64_t now);
/* Whether a tag covers the packet. It counts against each that does. */
bool nidsd_tags_take(struct nidsd_tags *tags, const struct nidsd_packet *packet, uint64_t now);
/* The same, without counting it. */
bool nidsd_tags_cover(struct nidsd_tags *tags, const struct nidsd_packet *packet, uint64_t now);
/* Takes no lock. */
bool nidsd_tags_are_live(const struct nidsd_tags *tags, uint64_t time_ns);
