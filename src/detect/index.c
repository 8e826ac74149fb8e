#include "detect/index.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"

enum {
    WIDEST_SPOT = 16,
    FILTER_BITS_PER_SLOT = 8
};

/* Letters are folded to one case, and a few other bytes with them: the whole literal is compared
 * later. */
static inline uint64_t spot_key(size_t spot, const uint8_t *bytes, uint32_t width)
{
    const uint64_t fold = 0x2020202020202020;
    uint64_t words[2] = { 0, 0 };
    if (width == 1)
        words[0] = bytes[0];
    else if (width == 2)
        memcpy(words, bytes, 2);
    else if (width == 4)
        memcpy(words, bytes, 4);
    else if (width == 8)
        memcpy(words, bytes, 8);
    else
        memcpy(words, bytes, WIDEST_SPOT);
    uint64_t key = nidsd_hash_word(spot << 56 ^ (words[1] | fold) * 31, words[0] | fold);
    return key | 1ULL << 63;
}

/* The literal's end is the more telling part of a suffix, and its start of anything else. */
static struct nidsd_spot ideal_spot(const struct nidsd_literal *literal)
{
    uint32_t width = 1U << (63 - __builtin_clzll(nidsd_min(literal->bytes.length, WIDEST_SPOT)));
    return (struct nidsd_spot){ literal->place < 0 ? -(int32_t)width : literal->place, width };
}

/* The ideal spot if it exists or can be added, else the widest that the literal covers; or -1. */
static int choose_spot(const struct nidsd_index *index, const struct nidsd_literal *literal)
{
    struct nidsd_spot ideal = ideal_spot(literal);
    int64_t end = literal->place + (int64_t)literal->bytes.length;
    int widest = -1;
    for (int i = 0; i < (int)index->spot_count; i++) {
        const struct nidsd_spot *spot = &index->spots[i];
        if (spot->place >= literal->place && spot->place + (int64_t)spot->width <= end &&
            (widest < 0 || spot->width > index->spots[widest].width))
            widest = i;
    }
    if (widest >= 0 && index->spots[widest].width == ideal.width)
        return widest;
    return index->spot_count < NIDSD_MAX_SPOTS ? (int)index->spot_count : widest;
}

bool nidsd_index_has_room(const struct nidsd_index *index, const struct nidsd_literal *literal)
{
    return choose_spot(index, literal) >= 0;
}

static bool note_headers(const struct nidsd_index *index, uint64_t **row, const uint32_t headers[2])
{
    if (!*row)
        *row = calloc(index->header_words, sizeof(**row));
    if (!*row)
        return false;
    nidsd_bit_set(*row, headers[0]);
    nidsd_bit_set(*row, headers[1]);
    return true;
}

static void let_through(uint64_t spots_by_byte[256], size_t spot,
                        const struct nidsd_literal *literal, size_t at)
{
    for (size_t byte = 0; at >= literal->bytes.length && byte < 256; byte++)
        spots_by_byte[byte] |= 1ULL << spot;
    if (at >= literal->bytes.length)
        return;
    uint8_t byte = literal->bytes.data[at];
    spots_by_byte[byte] |= 1ULL << spot;
    if (literal->nocase && nidsd_is_letter(byte))
        spots_by_byte[byte ^ 0x20] |= 1ULL << spot;
}

static bool add_to_sieves(struct nidsd_index *index, const struct nidsd_literal *literal,
                          size_t spot, uint64_t groups)
{
    int32_t place = index->spots[spot].place;
    while (groups) {
        struct nidsd_sieve **sieve = &index->sieves[nidsd_bit_pop(&groups)];
        if (!*sieve)
            *sieve = calloc(1, sizeof(**sieve));
        if (!*sieve)
            return false;
        for (size_t i = 0; i < 2; i++)
            let_through((*sieve)->spots_by_byte[i], spot, literal, place - literal->place + i);
    }
    return true;
}

static bool add_look_up(struct nidsd_index *index, const struct nidsd_literal *literal,
                        uint32_t rule, const uint32_t headers[2], uint64_t groups)
{
    size_t chosen = choose_spot(index, literal);
    struct nidsd_spot *spot = &index->spots[chosen];
    if (chosen == index->spot_count)
        index->spots[index->spot_count++] = ideal_spot(literal);
    const uint8_t *bytes = literal->bytes.data + (spot->place - literal->place);
    struct nidsd_index_entry entry = { spot_key(chosen, bytes, spot->width),
                                       rule,
                                       literal->place,
                                       { literal->bytes.data, literal->bytes.length,
                                         .nocase = literal->nocase } };
    return NIDSD_VECTOR_PUSH(&index->looked_up, &entry) &&
           note_headers(index, &index->spot_headers[chosen], headers) &&
           add_to_sieves(index, literal, chosen, groups);
}

bool nidsd_index_add(struct nidsd_index *index, const struct nidsd_literal *literal, uint32_t rule,
                     const uint32_t headers[2], uint64_t groups)
{
    if (literal->use == NIDSD_LITERAL_LOOKUP)
        return add_look_up(index, literal, rule, headers, groups);
    uint8_t key[1 + NIDSD_MAX_LITERAL] = { literal->nocase };
    memcpy(key + 1, literal->bytes.data, literal->bytes.length);
    uint32_t id =
        nidsd_map_intern(&index->pattern_ids, nidsd_slice_of(key, 1 + literal->bytes.length));
    struct nidsd_pattern pattern = { literal->bytes.data, literal->bytes.length,
                                     literal->nocase ? NIDSD_PATTERN_NOCASE : 0 };
    if (id == NIDSD_MAP_NONE ||
        (id == index->patterns.count && !NIDSD_VECTOR_PUSH(&index->patterns, &pattern)))
        return false;
    index->patterns.items[id].groups |= groups;
    if (!index->shortest || pattern.length < index->shortest)
        index->shortest = pattern.length;
    struct nidsd_index_entry entry = { id, rule };
    return NIDSD_VECTOR_PUSH(&index->scanned, &entry) &&
           note_headers(index, &index->scan_headers, headers);
}

static int compare_entries(const void *a, const void *b)
{
    const struct nidsd_index_entry *left = a;
    const struct nidsd_index_entry *right = b;
    int order = NIDSD_COMPARE(left->key, right->key);
    return order ? order : NIDSD_COMPARE(left->rule, right->rule);
}

static size_t filter_bit(const struct nidsd_index *index, uint64_t key)
{
    return key & (FILTER_BITS_PER_SLOT * (index->slot_mask + 1) - 1);
}

/* Keys with one tag share a slot; sorting has made them neighbours. */
static struct nidsd_spot_slot *slot_for(const struct nidsd_index *index, uint64_t key)
{
    uint32_t tag = key >> 32;
    for (size_t at = tag;; at++) {
        struct nidsd_spot_slot *slot = &index->slots[at & index->slot_mask];
        if (slot->tag == tag || slot->tag == 0)
            return slot;
    }
}

static void extend_run(struct nidsd_rule_run *run, size_t position)
{
    if (run->count++ == 0)
        run->first = position;
}

static void release_drafts(struct nidsd_index *index)
{
    nidsd_map_release(&index->pattern_ids);
    free(index->patterns.items);
    free(index->scanned.items);
    index->patterns.items = NULL;
    index->scanned.items = NULL;
}

static void survey_spots(struct nidsd_index *index)
{
    for (size_t i = 0; i < index->spot_count; i++) {
        struct nidsd_spot *spot = &index->spots[i];
        for (size_t other = 0; other < index->spot_count; other++)
            spot->neighbours |= (uint64_t)(index->spots[other].place == spot->place) << other;
        size_t least = spot->place < 0 ? -(int64_t)spot->place : spot->place + spot->width;
        for (size_t length = least; length < NIDSD_SHORT_BUFFER; length++)
            index->spots_within[length] |= 1ULL << i;
    }
}

bool nidsd_index_build(struct nidsd_index *index, const struct nidsd_matcher_ops *ops,
                       struct nidsd_error *err)
{
    size_t scanned = index->scanned.count;
    size_t looked_up = index->looked_up.count;
    size_t slot_count = 512;
    while (slot_count < 2 * looked_up)
        slot_count *= 2;
    index->slot_mask = slot_count - 1;
    index->pattern_count = index->patterns.count;
    index->rules = calloc(scanned + 1, sizeof(*index->rules));
    index->runs = calloc(index->pattern_count + 1, sizeof(*index->runs));
    index->slots = calloc(slot_count, sizeof(*index->slots));
    index->filter = calloc(NIDSD_BITSET_WORDS(FILTER_BITS_PER_SLOT * slot_count), sizeof(uint64_t));
    if (!index->rules || !index->runs || !index->slots || !index->filter)
        return nidsd_error_memory(err);

    nidsd_sort(index->scanned.items, scanned, sizeof(struct nidsd_index_entry), compare_entries);
    nidsd_sort(index->looked_up.items, looked_up, sizeof(struct nidsd_index_entry),
               compare_entries);
    for (size_t i = 0; i < scanned; i++) {
        const struct nidsd_index_entry *entry = &index->scanned.items[i];
        extend_run(&index->runs[entry->key], i);
        index->rules[i] = entry->rule;
    }
    for (size_t i = 0; i < looked_up; i++) {
        const struct nidsd_index_entry *entry = &index->looked_up.items[i];
        struct nidsd_spot_slot *slot = slot_for(index, entry->key);
        slot->tag = entry->key >> 32;
        nidsd_bit_set(index->filter, filter_bit(index, entry->key));
        extend_run(&slot->run, i);
    }
    survey_spots(index);
    if (index->pattern_count)
        index->matcher = ops->build(index->patterns.items, index->pattern_count, err);
    release_drafts(index);
    return index->matcher || index->pattern_count == 0;
}

void nidsd_index_release(struct nidsd_index *index)
{
    release_drafts(index);
    if (index->matcher)
        index->matcher->ops->free(index->matcher);
    for (size_t i = 0; i < index->spot_count; i++)
        free(index->spot_headers[i]);
    for (size_t i = 0; i < NIDSD_INDEX_GROUPS; i++)
        free(index->sieves[i]);
    free(index->looked_up.items);
    free(index->scan_headers);
    free(index->rules);
    free(index->runs);
    free(index->slots);
    free(index->filter);
}

/* Beyond the bytes, by wrapping round, if the place is before them. */
static uint64_t position_of(int32_t place, struct nidsd_slice bytes, uint64_t offset)
{
    return place + (place < 0 ? bytes.length : -offset);
}

/* Which of the spots are worth a look; without a branch on the bytes, which cannot be predicted. */
static uint64_t sift(const struct nidsd_index *index, const struct nidsd_sieve *sieve,
                     uint64_t spots, struct nidsd_slice bytes, uint64_t offset)
{
    uint64_t last = bytes.length - 1;
    uint64_t possible = 0;
    for (uint64_t left = spots; left;) {
        const struct nidsd_spot *spot = &index->spots[nidsd_bit_pop(&left)];
        uint64_t at = position_of(spot->place, bytes, offset);
        left &= ~spot->neighbours;
        possible |= spot->neighbours & sieve->spots_by_byte[0][bytes.data[nidsd_min(at, last)]] &
                    sieve->spots_by_byte[1][bytes.data[nidsd_min(at + 1, last)]];
    }
    return possible & spots;
}

/* Not inlined, so that the many buffers that get no further pay for none of its registers. */
static __attribute__((noinline)) void visit_spots(const struct nidsd_index *index, uint64_t spots,
                                                  struct nidsd_slice bytes, uint64_t offset,
                                                  nidsd_rule_visitor *visit, void *user)
{
    while (spots) {
        size_t number = nidsd_bit_pop(&spots);
        const struct nidsd_spot *spot = &index->spots[number];
        int64_t at = (int64_t)position_of(spot->place, bytes, offset);
        if (at < 0 || at + spot->width > (int64_t)bytes.length)
            continue;
        uint64_t key = spot_key(number, bytes.data + at, spot->width);
        if (!nidsd_bit_test(index->filter, filter_bit(index, key)))
            continue;
        struct nidsd_rule_run run = slot_for(index, key)->run;
        for (size_t i = 0; i < run.count; i++) {
            const struct nidsd_index_entry *entry = &index->looked_up.items[run.first + i];
            int64_t start = at + entry->place - spot->place;
            if (start >= 0 && start + entry->needle.length <= (int64_t)bytes.length &&
                nidsd_needle_at(&entry->needle, bytes.data + start))
                visit(user, entry->rule);
        }
    }
}

void nidsd_index_look_up(const struct nidsd_index *index, unsigned group, uint64_t spots,
                         struct nidsd_slice bytes, uint64_t offset, nidsd_rule_visitor *visit,
                         void *user)
{
    if (!spots || !index->sieves[group] || bytes.length == 0)
        return;
    if (offset + bytes.length < NIDSD_SHORT_BUFFER)
        spots &= index->spots_within[offset + bytes.length];
    spots = sift(index, index->sieves[group], spots, bytes, offset);
    if (spots)
        visit_spots(index, spots, bytes, offset, visit, user);
}
