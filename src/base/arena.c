#include "base/arena.h"

#include <stdlib.h>

#include "base/sanitizer.h"

enum {
    BLOCK_SIZE = 256 << 10
};

struct nidsd_arena_block {
    struct nidsd_arena_block *next;
    size_t size;
    uint8_t data[];
};

static bool add_block(struct nidsd_arena *arena, size_t needed)
{
    struct nidsd_arena_block *block = arena->spare;
    if (block && needed <= block->size) {
        arena->spare = block->next;
    } else {
        size_t size = NIDSD_SANITIZED ? needed : nidsd_max(needed, BLOCK_SIZE);
        block = malloc(sizeof(*block) + size);
        if (!block && arena->failures)
            ++*arena->failures;
        if (!block)
            return false;
        block->size = size;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    arena->next = block->data;
    arena->left = block->size;
    return true;
}

void *nidsd_arena_take(struct nidsd_arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    if (!NIDSD_SANITIZED)
        size = (size + 7) & ~(size_t)7;
    if ((NIDSD_SANITIZED || size >= arena->left) && !add_block(arena, size))
        return NULL;
    void *taken = arena->next;
    arena->next += size;
    arena->left -= size;
    return taken;
}

void *nidsd_arena_take_zeroed(struct nidsd_arena *arena, size_t size)
{
    void *taken = nidsd_arena_take(arena, size);
    return taken ? memset(taken, 0, size) : NULL;
}

void *nidsd_arena_copy(struct nidsd_arena *arena, const void *data, size_t size)
{
    void *taken = nidsd_arena_take(arena, size);
    return taken && size ? memcpy(taken, data, size) : taken;
}

char *nidsd_arena_text(struct nidsd_arena *arena, struct nidsd_slice text)
{
    char *copy = nidsd_arena_take(arena, text.length + 1);
    if (!copy)
        return NULL;
    memcpy(copy, nidsd_slice_chars(text), text.length);
    copy[text.length] = '\0';
    return copy;
}

void nidsd_arena_rewind(struct nidsd_arena *arena, const struct nidsd_arena_block *mark)
{
    while (arena->blocks != mark) {
        struct nidsd_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        if (block->size == BLOCK_SIZE) {
            block->next = arena->spare;
            arena->spare = block;
        } else {
            free(block);
        }
        arena->left = 0;
    }
}

void nidsd_arena_reset(struct nidsd_arena *arena)
{
    nidsd_arena_rewind(arena, NULL);
}

void nidsd_arena_release(struct nidsd_arena *arena)
{
    nidsd_arena_reset(arena);
    while (arena->spare) {
        struct nidsd_arena_block *block = arena->spare;
        arena->spare = block->next;
        free(block);
    }
}
