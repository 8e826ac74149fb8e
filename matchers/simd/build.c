/* Builds each group's filters and directories. */
#include <stdlib.h>

#include "base/bitset.h"
#include "base/error.h"
#include "base/vector.h"
#include "matchers/simd/anchors.h"
#include "matchers/simd/forks.h"
#include "matchers/simd/triples.h"

enum {
    /* So few patterns that the triple filter may do for all of them: in any data, or in noise. */
    FEW_PATTERNS = 64,
    FEW_FOR_NOISE = 160,
    WORDS_PER_MARK = 2,
    CACHED_TABLE_BITS = 14, /* so many words stay in the first-level cache */
    BITS_PER_KEY = 32,
    SMALLEST_TABLE_BITS = 10,
    MAX_MEBIBYTES = 1024, /* for the entries of all directories */
};

/*
 * Up to these shares of candidates, the triple filter is cheaper than the gram filter. The first is
 * lower because text has several times the share that is reckoned.
 */
static const double tolerable_share = 0.008;
static const double tolerable_in_noise = 0.03;

const uint8_t nidsd_gram_marks[16] = { 0x03, 0x06, 0x0c, 0x18, 0x30, 0x60, 0xc0, 0x81,
                                       0x09, 0x12, 0x24, 0x48, 0x90, 0x21, 0x42, 0x84 };

struct draft {
    uint8_t key[NIDSD_OCTET]; /* the data at a place where the entry must be tried */
    struct nidsd_simd_entry entry;
};

struct builder {
    struct nidsd_simd *simd;
    const struct nidsd_pattern *patterns;
    struct nidsd_anchors *anchors;
    uint32_t *stored_at;
    /* Of the group being built. */
    NIDSD_VECTOR(uint32_t) members;
    NIDSD_VECTOR(struct draft) drafts[NIDSD_ANCHOR_KINDS];
};

static void *allocate(struct nidsd_simd *simd, size_t count, size_t size)
{
    simd->head.memory += count * size;
    return calloc(count, size);
}

static bool store_patterns(struct builder *builder, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        builder->stored_at[i] = size;
        size += builder->patterns[i].length > NIDSD_OCTET ? 2 * builder->patterns[i].length : 0;
    }
    uint8_t *bytes = builder->simd->bytes = allocate(builder->simd, size + 1, 1);
    for (size_t i = 0; bytes && i < count; i++) {
        const struct nidsd_pattern *pattern = &builder->patterns[i];
        uint8_t *value = bytes + builder->stored_at[i];
        nidsd_prefetch_pattern(builder->patterns, count, i);
        for (size_t at = 0; pattern->length > NIDSD_OCTET && at < pattern->length; at++) {
            value[pattern->length + at] = nidsd_significant_bits(pattern, at);
            value[at] = pattern->bytes[at] & value[pattern->length + at];
        }
    }
    return bytes != NULL;
}

/* With "pair", the entry holds only where the anchor starts with exactly those two bytes. */
static bool add_draft(struct builder *builder, enum nidsd_anchor_kind kind, uint32_t id,
                      size_t anchor, const uint8_t *pair)
{
    const struct nidsd_pattern *pattern = &builder->patterns[id];
    size_t tested = nidsd_min(pattern->length, (uint32_t)NIDSD_OCTET);
    size_t start = nidsd_min(anchor, pattern->length - tested);
    uint8_t value[NIDSD_OCTET] = { 0 };
    uint8_t significant[NIDSD_OCTET] = { 0 };
    for (size_t i = 0; i < tested; i++) {
        significant[i] = nidsd_significant_bits(pattern, start + i);
        value[i] = pattern->bytes[start + i] & significant[i];
    }
    struct draft draft = { .key = { 0 } };
    memcpy(draft.key, pattern->bytes + anchor,
           nidsd_min(pattern->length - anchor, sizeof(draft.key)));
    for (size_t i = 0; pair && i < 2; i++) {
        draft.key[i] = value[anchor - start + i] = pair[i];
        significant[anchor - start + i] = UINT8_MAX;
    }
    draft.entry =
        (struct nidsd_simd_entry){ nidsd_load64(value),    nidsd_load64(significant), id,
                                   builder->stored_at[id], pattern->length,           anchor,
                                   anchor - start };
    return NIDSD_VECTOR_PUSH(&builder->drafts[kind], &draft);
}

/* So short a key cannot spare the bits that folding case would cost, so each spelling is listed. */
static bool add_triple(struct builder *builder, uint32_t id)
{
    size_t anchor = builder->anchors[id].triple;
    uint8_t firsts[256];
    uint8_t seconds[256];
    size_t first_count = nidsd_spell(&builder->patterns[id], anchor, firsts);
    size_t second_count = nidsd_spell(&builder->patterns[id], anchor + 1, seconds);
    bool ok = true;
    for (size_t i = 0; ok && i < first_count * second_count; i++) {
        uint8_t pair[] = { firsts[i % first_count], seconds[i / first_count] };
        ok = add_draft(builder, NIDSD_ANCHOR_TRIPLE, id, anchor, pair);
    }
    return ok;
}

static bool add_member(struct builder *builder, uint32_t id, uint32_t longest_by_triples)
{
    const struct nidsd_anchors *anchors = &builder->anchors[id];
    uint32_t length = builder->patterns[id].length;
    if (length <= longest_by_triples)
        return add_triple(builder, id);
    if (length <= NIDSD_OCTET)
        return add_draft(builder, NIDSD_ANCHOR_QUAD, id, anchors->quad, NULL);
    /* Wherever the pattern starts, exactly one of these falls on an even place. */
    return add_draft(builder, NIDSD_ANCHOR_OCTET, id, anchors->octets[0], NULL) &&
           add_draft(builder, NIDSD_ANCHOR_OCTET, id, anchors->octets[1], NULL);
}

/* With the members of up to that length. */
static bool fill_triples(const struct builder *builder, struct nidsd_simd_group *group,
                         uint32_t longest, double *share)
{
    struct nidsd_triple *triples = calloc(builder->members.count + 1, sizeof(*triples));
    size_t count = 0;
    for (size_t i = 0; triples && i < builder->members.count; i++) {
        uint32_t id = builder->members.items[i];
        if (builder->patterns[id].length <= longest)
            triples[count++] = (struct nidsd_triple){ .pattern = &builder->patterns[id],
                                                      .anchor = builder->anchors[id].triple };
    }
    bool filled = triples && nidsd_triple_filter_build(&group->triples, triples, count, share);
    free(triples);
    return filled;
}

static void mark(struct nidsd_gram_filter *filter, const uint8_t *place, uint16_t hash)
{
    filter->words[nidsd_gram_word_hash(place) >> filter->shift] &= ~nidsd_gram_mark(hash);
}

static bool fill_grams(const struct builder *builder, struct nidsd_gram_filter *filter)
{
    size_t quads = builder->drafts[NIDSD_ANCHOR_QUAD].count;
    size_t octets = builder->drafts[NIDSD_ANCHOR_OCTET].count;
    if (quads + octets == 0)
        return true;
    unsigned bits = nidsd_bits_for(WORDS_PER_MARK * (2 * quads + octets));
    bits += bits < CACHED_TABLE_BITS;
    bits = nidsd_min(nidsd_max(bits, (unsigned)SMALLEST_TABLE_BITS), 16U);
    /* One spare word, as a fetch may read two. */
    filter->words = allocate(builder->simd, (1 << bits) + 1, sizeof(uint16_t));
    filter->shift = 16 - bits;
    if (!filter->words)
        return false;
    memset(filter->words, UINT8_MAX, sizeof(uint16_t) << bits);
    for (size_t i = 0; i < quads; i++) {
        uint8_t odd[1 + NIDSD_QUAD] = { 0 };
        const uint8_t *even =
            memcpy(odd + 1, builder->drafts[NIDSD_ANCHOR_QUAD].items[i].key, NIDSD_QUAD);
        mark(filter, even, nidsd_gram_even_hash(even, nidsd_gram_word_hash(even)));
        mark(filter, odd, nidsd_gram_odd_hash(odd, nidsd_gram_word_hash(odd)));
    }
    for (size_t i = 0; i < octets; i++) {
        const uint8_t *key = builder->drafts[NIDSD_ANCHOR_OCTET].items[i].key;
        mark(filter, key,
             nidsd_gram_octet_hash(key, nidsd_gram_even_hash(key, nidsd_gram_word_hash(key))));
    }
    return true;
}

static void note_run(const struct builder *builder, struct nidsd_directory *directory,
                     const struct draft *draft, size_t width)
{
    const struct nidsd_pattern *pattern = &builder->patterns[draft->entry.pattern];
    uint8_t spellings[256];
    size_t count = nidsd_spell(pattern, draft->entry.anchor, spellings);
    size_t end = nidsd_min(draft->entry.anchor + width, (size_t)pattern->length);
    for (size_t i = 0; i < count; i++) {
        uint8_t differences = 0;
        for (size_t at = draft->entry.anchor; at < end; at++)
            differences |=
                (pattern->bytes[at] ^ spellings[i]) & nidsd_significant_bits(pattern, at);
        if (!differences)
            nidsd_bit_set(directory->live_runs, spellings[i]);
    }
}

static bool fill_directory(const struct builder *builder, struct nidsd_directory *directory,
                           enum nidsd_anchor_kind kind)
{
    static const size_t key_sizes[] = { 2, NIDSD_QUAD, NIDSD_OCTET };
    const struct draft *drafts = builder->drafts[kind].items;
    size_t count = builder->drafts[kind].count;
    unsigned bucket_bits = nidsd_bits_for(count);
    unsigned present_bits =
        nidsd_max(nidsd_bits_for(BITS_PER_KEY * count), (unsigned)SMALLEST_TABLE_BITS);
    size_t buckets = (size_t)1 << bucket_bits;
    *directory = (struct nidsd_directory){
        .present = allocate(builder->simd, NIDSD_BITSET_WORDS((size_t)1 << present_bits),
                            sizeof(uint64_t)),
        .starts = allocate(builder->simd, buckets + 1, sizeof(uint32_t)),
        .entries = allocate(builder->simd, count + 1, sizeof(struct nidsd_simd_entry)),
        .count = count,
        .present_shift = 64 - present_bits,
        .bucket_shift = 64 - bucket_bits,
    };
    if (!directory->present || !directory->starts || !directory->entries)
        return false;
    memset(&directory->keep, UINT8_MAX, key_sizes[kind]);
    memset(&directory->fold, kind == NIDSD_ANCHOR_TRIPLE ? 0 : NIDSD_CASE_BIT, key_sizes[kind]);

    /* Each bucket's end is found first, and filling it backwards leaves its start there. */
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = nidsd_directory_hash(directory, drafts[i].key);
        nidsd_bit_set(directory->present, hash >> directory->present_shift);
        directory->starts[hash >> directory->bucket_shift]++;
        note_run(builder, directory, &drafts[i], nidsd_max(key_sizes[kind], (size_t)NIDSD_TRIPLE));
    }
    for (size_t bucket = 0; bucket < buckets; bucket++)
        directory->starts[bucket + 1] += directory->starts[bucket];
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = nidsd_directory_hash(directory, drafts[i].key);
        directory->entries[--directory->starts[hash >> directory->bucket_shift]] = drafts[i].entry;
    }
    return nidsd_directory_fork(directory, builder->patterns, &builder->simd->head.memory);
}

/* Its triple filter has the members of up to that length. */
static bool finish_group(struct builder *builder, struct nidsd_simd_group *group, uint32_t longest)
{
    for (size_t kind = 0; kind < NIDSD_ANCHOR_KINDS; kind++)
        builder->drafts[kind].count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < builder->members.count; i++)
        ok = add_member(builder, builder->members.items[i], longest);
    for (size_t kind = 0; ok && kind < NIDSD_ANCHOR_KINDS; kind++)
        ok = fill_directory(builder, &group->directories[kind], kind);
    return ok && fill_grams(builder, &group->grams);
}

static bool build_group(struct builder *builder, struct nidsd_simd_group *group)
{
    size_t count = builder->members.count;
    double share = 1;
    if (count <= FEW_FOR_NOISE && !fill_triples(builder, group, UINT32_MAX, &share))
        return false;
    if (count <= FEW_PATTERNS && share <= tolerable_share)
        return finish_group(builder, group, UINT32_MAX);
    if (share <= tolerable_in_noise) {
        group->for_noise = allocate(builder->simd, 1, sizeof(*group));
        if (!group->for_noise)
            return false;
        group->for_noise->triples = group->triples;
        if (!finish_group(builder, group->for_noise, UINT32_MAX))
            return false;
    }
    return fill_triples(builder, group, NIDSD_TRIPLE, &share) &&
           finish_group(builder, group, NIDSD_TRIPLE);
}

static bool build_groups(struct builder *builder, size_t count)
{
    for (uint64_t groups = nidsd_groups_in_use(builder->patterns, count); groups;) {
        size_t number = nidsd_bit_pop(&groups);
        builder->members.count = 0;
        for (uint32_t id = 0; id < count; id++) {
            if ((builder->patterns[id].groups >> number & 1) &&
                !NIDSD_VECTOR_PUSH(&builder->members, &id))
                return false;
        }
        struct nidsd_simd_group *group = allocate(builder->simd, 1, sizeof(*group));
        builder->simd->groups[number] = group;
        if (!group || !build_group(builder, group))
            return false;
    }
    return true;
}

/* A pattern has an entry in each of its groups, for each spelling of its key. */
static bool check_size(const struct nidsd_pattern *patterns, size_t count, struct nidsd_error *err)
{
    uint64_t entries = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t spellings = patterns[i].length == 1 ? 2 * 256 : 2 * 2;
        entries += spellings * __builtin_popcountll(patterns[i].groups);
    }
    return entries * sizeof(struct nidsd_simd_entry) <= (uint64_t)MAX_MEBIBYTES << 20 ||
           nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED,
                           "simd could need more than %d MiB for these patterns; use ac-bnfa",
                           MAX_MEBIBYTES);
}

struct nidsd_matcher *nidsd_simd_build(const struct nidsd_matcher_ops *ops,
                                       struct nidsd_simd_filters filters,
                                       const struct nidsd_pattern *patterns, size_t count,
                                       struct nidsd_error *err)
{
    if (!check_size(patterns, count, err))
        return NULL;
    struct nidsd_simd *simd = malloc(sizeof(*simd));
    if (!simd) {
        nidsd_error_memory(err);
        return NULL;
    }
    *simd = (struct nidsd_simd){ { ops, sizeof(*simd) }, filters };
    struct builder builder = { simd, patterns, nidsd_anchors_choose(patterns, count),
                               calloc(count + 1, sizeof(uint32_t)) };
    bool built = builder.anchors && builder.stored_at && store_patterns(&builder, count) &&
                 build_groups(&builder, count);
    free(builder.anchors);
    free(builder.stored_at);
    free(builder.members.items);
    for (size_t kind = 0; kind < NIDSD_ANCHOR_KINDS; kind++)
        free(builder.drafts[kind].items);
    if (built)
        return &simd->head;
    nidsd_simd_free(&simd->head);
    nidsd_error_memory(err);
    return NULL;
}

static void free_group(struct nidsd_simd_group *group)
{
    if (!group)
        return;
    for (size_t kind = 0; kind < NIDSD_ANCHOR_KINDS; kind++) {
        free(group->directories[kind].present);
        free(group->directories[kind].starts);
        free(group->directories[kind].entries);
        free(group->directories[kind].forks);
        free(group->directories[kind].roots);
    }
    free(group->grams.words);
    free_group(group->for_noise);
    free(group);
}

void nidsd_simd_free(struct nidsd_matcher *matcher)
{
    struct nidsd_simd *simd = (struct nidsd_simd *)matcher;
    for (size_t number = 0; number < NIDSD_MATCHER_GROUPS; number++)
        free_group(simd->groups[number]);
    free(simd->bytes);
    free(simd);
}
