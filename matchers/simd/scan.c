/* Takes a buffer through the filters a block at a time, and checks the places that they give. */
#include "base/bitset.h"
#include "matchers/simd/simd.h"

enum {
    /* Around a block's copy, so that neither the filters nor the checks need mind its edges. */
    MARGIN = NIDSD_SIMD_STEP,
    PADDING = 0xa7, /* any byte will do; a rare one makes no candidates */
    SIFTED = 256,   /* candidates at a time */
};

struct scan {
    const struct nidsd_simd *simd;
    struct nidsd_slice data;
    nidsd_hit_callback *callback;
    void *user;
};

static bool matches_in_full(const struct scan *scan, const struct nidsd_simd_entry *entry,
                            size_t start)
{
    const uint8_t *data = scan->data.data + start;
    const uint8_t *value = scan->simd->bytes + entry->stored_at;
    const uint8_t *significant = value + entry->length;
    /* From the end, so that a run of one byte is not followed for long. */
    for (size_t end = entry->length; end > NIDSD_OCTET; end -= NIDSD_OCTET) {
        size_t at = end - NIDSD_OCTET;
        if ((nidsd_load64(data + at) & nidsd_load64(significant + at)) != nidsd_load64(value + at))
            return false;
    }
    return (nidsd_load64(data) & nidsd_load64(significant)) == nidsd_load64(value);
}

/* Most candidates fail here, where they cost no branch. Returns how many are left. */
static size_t sift(const struct nidsd_simd_group *group, const uint8_t *block,
                   const uint16_t *candidates, size_t count, uint16_t *survivors)
{
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        uint16_t candidate = candidates[i];
        const struct nidsd_directory *directory =
            &group->directories[nidsd_candidate_kind(candidate)];
        uint64_t hash = nidsd_directory_hash(directory, block + nidsd_candidate_place(candidate));
        survivors[left] = candidate;
        left += nidsd_bit_test(directory->present, hash >> directory->present_shift);
    }
    return left;
}

/* "place" is in the block's copy, and "anchor_at" is the same place in the data. */
static inline void try_entries(const struct scan *scan, const struct nidsd_simd_entry *entry,
                               const struct nidsd_simd_entry *end, const uint8_t *place,
                               size_t anchor_at)
{
    for (; entry < end; entry++) {
        if ((nidsd_load64(place - entry->back) & entry->significant) != entry->value)
            continue;
        size_t start = anchor_at - entry->anchor;
        if (anchor_at >= entry->anchor && start + entry->length <= scan->data.length &&
            (entry->length <= NIDSD_OCTET || matches_in_full(scan, entry, start)))
            scan->callback(scan->user, entry->pattern, start + entry->length);
    }
}

static void try_fork(const struct scan *scan, const struct nidsd_directory *directory,
                     const struct nidsd_fork *fork, const uint8_t *place, size_t anchor_at)
{
    while (fork->test.bit) {
        const struct nidsd_fork *branches = &directory->forks[fork->branches];
        const struct nidsd_fork *either = &branches[NIDSD_BRANCH_EITHER];
        size_t at = anchor_at + fork->test.offset; /* before the data, it wraps round */
        if (at >= scan->data.length) {
            fork = either;
            continue;
        }
        if (either->first < either->end)
            try_fork(scan, directory, either, place, anchor_at);
        bool is_set = scan->data.data[at] & fork->test.bit;
        fork = &branches[is_set ? NIDSD_BRANCH_SET : NIDSD_BRANCH_CLEAR];
    }
    try_entries(scan, directory->entries + fork->first, directory->entries + fork->end, place,
                anchor_at);
}

static void check(const struct scan *scan, const struct nidsd_directory *directory,
                  const uint8_t *place, size_t anchor_at)
{
    const uint32_t *bucket =
        &directory->starts[nidsd_directory_hash(directory, place) >> directory->bucket_shift];
    if (bucket[1] - bucket[0] <= NIDSD_ROOMY_BUCKET) {
        try_entries(scan, directory->entries + bucket[0], directory->entries + bucket[1], place,
                    anchor_at);
        return;
    }
    uint32_t root = directory->roots[bucket[0] / NIDSD_ROOMY_BUCKET];
    try_fork(scan, directory, &directory->forks[root], place, anchor_at);
}

static void copy_block(uint8_t *block, struct nidsd_slice data, size_t at)
{
    size_t before = at ? NIDSD_OCTET : 0;
    size_t copied = nidsd_min(data.length - at, NIDSD_SIMD_BLOCK + NIDSD_OCTET);
    size_t size = before + copied;
    /* Knowing the size's bound, the compiler would use a slow string instruction. */
    __asm__("" : "+r"(size));
    memset(block - NIDSD_OCTET, PADDING, NIDSD_OCTET);
    memcpy(block - before, data.data + at - before, size);
    memset(block + copied, PADDING, 2 * MARGIN);
}

/* The block is the copy of the data from "at" on. */
static inline void check_all(const struct scan *scan, const struct nidsd_simd_group *group,
                             const uint8_t *block, size_t at, const uint16_t *candidates,
                             size_t count)
{
    for (size_t first = 0; first < count; first += SIFTED) {
        /* In place, each read of a candidate would wait to know where the last one was put. */
        uint16_t survivors[SIFTED];
        size_t left =
            sift(group, block, candidates + first, nidsd_min(count - first, SIFTED), survivors);
        for (size_t i = 0; i < left; i++) {
            /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): sift() has written it */
            size_t place = nidsd_candidate_place(survivors[i]);
            check(scan, &group->directories[nidsd_candidate_kind(survivors[i])], block + place,
                  at + place);
        }
    }
}

/* Not inlined, so that a short buffer does not pay for probing this large a stack frame. */
static __attribute__((noinline)) void scan_blocks(const struct scan *scan,
                                                  const struct nidsd_simd_group *group)
{
    _Alignas(NIDSD_SIMD_STEP) uint8_t copy[MARGIN + NIDSD_SIMD_BLOCK + 3 * MARGIN];
    uint8_t *block = copy + MARGIN;
    uint16_t candidates[NIDSD_MAX_CANDIDATES];
    for (size_t at = 0; at < scan->data.length; at += NIDSD_SIMD_BLOCK) {
        copy_block(block, scan->data, at);
        size_t length = nidsd_min(scan->data.length - at, NIDSD_SIMD_BLOCK);
        size_t steps = (length + NIDSD_SIMD_STEP - 1) / NIDSD_SIMD_STEP;
        size_t count = scan->simd->filters.block(group, block, steps * NIDSD_SIMD_STEP, candidates);
        check_all(scan, group, block, at, candidates, count);
    }
}

static __attribute__((noinline)) void check_short(const struct scan *scan,
                                                  const struct nidsd_simd_group *group,
                                                  const uint16_t *candidates, size_t count)
{
    uint8_t copy[MARGIN + NIDSD_SIMD_STEP + 2 * MARGIN];
    copy_block(copy + MARGIN, scan->data, 0);
    check_all(scan, group, copy + MARGIN, 0, candidates, count);
}

/* By 16 bytes, of which about half have their top bit set. A wrong guess costs only time. */
static bool looks_like_noise(struct nidsd_slice data)
{
    const uint64_t ones = 0x0101010101010101;
    if (data.length < 2 * NIDSD_OCTET)
        return false;
    uint64_t middle = nidsd_load64(data.data + data.length / 2 - NIDSD_OCTET);
    uint64_t last = nidsd_load64(data.data + data.length - NIDSD_OCTET);
    unsigned count = ((middle >> 7 & ones) + (last >> 7 & ones)) * ones >> 56;
    return count >= 3 && count <= 13;
}

void nidsd_simd_scan(const struct nidsd_matcher *matcher, struct nidsd_scratch *scratch,
                     unsigned number, struct nidsd_slice data, nidsd_hit_callback *callback,
                     void *user)
{
    const struct nidsd_simd *simd = (const struct nidsd_simd *)matcher;
    const struct nidsd_simd_group *group = simd->groups[number];
    if (!group || data.length == 0)
        return;
    if (group->for_noise && looks_like_noise(data))
        group = group->for_noise;
    const struct scan scan = { simd, data, callback, user };
    if (data.length > simd->filters.short_length) {
        scan_blocks(&scan, group);
        return;
    }
    uint16_t candidates[(NIDSD_ANCHOR_KINDS + 1) * NIDSD_SIMD_STEP];
    size_t count = simd->filters.short_buffer(group, data.data, data.length, candidates);
    if (count)
        check_short(&scan, group, candidates, count);
}
