/* Multi-pattern matchers: each finds every occurrence of many literals in one pass. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/slice.h"

enum {
    NIDSD_MATCHER_GROUPS = 64
};

struct nidsd_pattern {
    struct nidsd_slice bytes; /* at least one */
    bool nocase;
    uint64_t groups; /* a bit for each group that it belongs to */
};

/* "pattern" is a position in the array given to build(); "end" is the offset after the hit. */
typedef void nidsd_hit_callback(void *user, uint32_t pattern, size_t end);

/* The head of each matcher's own struct. Immutable, and shared among threads. */
struct nidsd_matcher {
    const struct nidsd_matcher_ops *ops;
};

struct nidsd_matcher_ops {
    const char *names; /* its name, then aliases: "hyperscan|hs" */
    /* Keeps no pointer into the patterns. The caller ends the result with free(). NULL fills *err.
     */
    struct nidsd_matcher *(*build)(const struct nidsd_pattern *patterns, size_t count,
                                   struct nidsd_error *err);
    void (*free)(struct nidsd_matcher *matcher);
    /* Grows one thread's scratch, NULL at first, so that it serves this matcher too. */
    bool (*fit_scratch)(const struct nidsd_matcher *matcher, void **scratch);
    void (*free_scratch)(void *scratch);
    /* Reports the hits of exactly the patterns in the group, in no fixed order. */
    void (*scan)(const struct nidsd_matcher *matcher, void *scratch, unsigned group,
                 struct nidsd_slice data, nidsd_hit_callback *callback, void *user);
};

/* By name, or "auto". NULL fills *err. */
const struct nidsd_matcher_ops *nidsd_matcher_find(const char *name, struct nidsd_error *err);
