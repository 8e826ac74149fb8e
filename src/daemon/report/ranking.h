/*
 * Counts alerts by rule or by host, in fixed room. When the room is full, the rarer half is
 * forgotten, so a count can be too low: by at most twice the sum of all counts over the room.
 */
#pragma once

#include "base/address.h"
#include "daemon/report/alert.h"

struct nidsd_ranked {
    struct nidsd_address key; /* for a rule, the words are its gid and sid */
    uint64_t count;
    uint64_t maybe_missed; /* before it last came in */
    uint64_t blocked;
    int64_t first;
    int64_t last;
    unsigned grade; /* the gravest */
    char *message;  /* of a rule; the ranking frees both */
    char *category;
};

struct nidsd_ranking {
    struct nidsd_ranked *items;
    size_t count;
    size_t room;
    uint32_t *slots; /* twice the room; an item's index plus one */
    uint64_t seed;
    uint64_t forgotten; /* the most that a key which is not here can have had */
};

/* The room is a power of two, from 2. Release the ranking even after a failure. */
bool nidsd_ranking_init(struct nidsd_ranking *ranking, size_t room);
/* The result is valid until the next call. */
struct nidsd_ranked *nidsd_ranking_add(struct nidsd_ranking *ranking, struct nidsd_address key,
                                       const struct nidsd_logged_alert *alert);
/* Puts the most frequent first. Nothing can be added afterwards. */
void nidsd_ranking_finish(struct nidsd_ranking *ranking);
void nidsd_ranking_release(struct nidsd_ranking *ranking);
