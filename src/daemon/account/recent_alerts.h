/*
 * One worker's latest alerts. It adds them without a lock and never waits; a reader notices when a
 * slot changed under it. An entry is a copy, so it outlives the rule set.
 */
#pragma once

#include <stdatomic.h>

#include "engine/event.h"

enum {
    NIDSD_RECENT_ALERTS = 64,
    NIDSD_RECENT_MESSAGE_SIZE = 160,
};

/* A rule's alerts in a row, within a second, share an entry, which describes the last of them. */
struct nidsd_recent_alert {
    uint64_t time_ns;
    uint32_t count;
    uint32_t gid;
    uint32_t sid;
    uint32_t priority;
    struct nidsd_tuple tuple;
    bool blocked;
    _Alignas(uint64_t) char message[NIDSD_RECENT_MESSAGE_SIZE]; /* cut between two characters */
};

struct nidsd_recent_slot {
    _Atomic uint64_t version; /* 0 while unused, and odd while it changes */
    _Atomic uint64_t words[sizeof(struct nidsd_recent_alert) / sizeof(uint64_t)];
};

/* Start from all zeros. */
struct nidsd_recent_alerts {
    /* The writer's own. */
    struct nidsd_recent_alert newest;
    uint64_t newest_since_ns;
    size_t position;

    struct nidsd_recent_slot slots[NIDSD_RECENT_ALERTS];
};

void nidsd_recent_alerts_add(struct nidsd_recent_alerts *recent, const struct nidsd_event *alert);
/* On any thread. Returns how many it copied, in no order. */
size_t nidsd_recent_alerts_read(const struct nidsd_recent_alerts *recent,
                                struct nidsd_recent_alert alerts[NIDSD_RECENT_ALERTS]);
