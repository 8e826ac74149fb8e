/* Memory that is freed all at once: a rule set's, or one packet's. All zeros is an empty arena. */
#pragma once

#include "base/slice.h"

struct nidsd_arena {
    struct nidsd_arena_block *blocks;
    struct nidsd_arena_block *spare; /* emptied by a reset */
    uint8_t *next;
    size_t left;
    uint64_t *failures; /* if not NULL, counts the times that the system had no more */
};

/* Aligned to 8 bytes. These return NULL when the system has no more memory. */
void *nidsd_arena_take(struct nidsd_arena *arena, size_t size);
void *nidsd_arena_take_zeroed(struct nidsd_arena *arena, size_t size);
void *nidsd_arena_copy(struct nidsd_arena *arena, const void *data, size_t size);
char *nidsd_arena_text(struct nidsd_arena *arena, struct nidsd_slice text);

/* Ends everything that was taken, and keeps the memory for the next round. */
void nidsd_arena_reset(struct nidsd_arena *arena);
/* The same for what was taken since "blocks" was this, but for what still fitted in that block. */
void nidsd_arena_rewind(struct nidsd_arena *arena, const struct nidsd_arena_block *mark);
void nidsd_arena_release(struct nidsd_arena *arena);
