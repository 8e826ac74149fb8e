/* The scores that hosts and networks have in named categories. Immutable once loaded. */
#pragma once

#include "base/address.h"
#include "base/map.h"
#include "datasets/dataset.h"
#include "datasets/prefix_lengths.h"
#include "datasets/source.h"

enum {
    NIDSD_CATEGORIES = 256,
    NIDSD_MAX_REPUTATION = 127,
};

/* Start from all zeros, and a secret seed. */
struct nidsd_reputation {
    uint64_t seed;
    struct nidsd_map names;
    uint8_t category_of_name[NIDSD_CATEGORIES];
    struct nidsd_dataset *scores;              /* by category, prefix length and network */
    struct nidsd_prefix_lengths (*lengths)[2]; /* by category and IP version */
};

bool nidsd_reputation_load_categories(struct nidsd_reputation *reputation,
                                      struct nidsd_source *source, struct nidsd_error *err);
bool nidsd_reputation_load_scores(struct nidsd_reputation *reputation, struct nidsd_source *source,
                                  struct nidsd_error *err);
void nidsd_reputation_release(struct nidsd_reputation *reputation);

/* Both return -1 if there is none. The score is that of the smallest network that has one. */
int nidsd_reputation_category(const struct nidsd_reputation *reputation, struct nidsd_slice name);
int nidsd_reputation_score(const struct nidsd_reputation *reputation, uint8_t category,
                           const struct nidsd_address *address, unsigned ip_version);
