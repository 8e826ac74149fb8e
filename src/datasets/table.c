/* Linear probing. A slot keeps its key's hash, so growing and removing read no record. */
#include "datasets/table.h"

#include <stdlib.h>

#include "base/pages.h"

struct nidsd_packed_slot {
    uint32_t hash;
    uint32_t record; /* its offset plus one; 0 in a free slot */
};

enum {
    SLOTS_PER_ENTRY = 2, /* after growing; it grows when three quarters are taken */
    MORE_DIGITS = 0x80,
    DIGIT_BITS = 7,
};

/* A record is the key and the note, each after its length in digits of seven bits. */

static size_t field_size(struct nidsd_slice field)
{
    size_t size = 1 + field.length;
    for (size_t rest = field.length; rest >= MORE_DIGITS; rest >>= DIGIT_BITS)
        size++;
    return size;
}

static size_t record_size(struct nidsd_packed_entry entry)
{
    return field_size(entry.key) + field_size(entry.note);
}

static uint8_t *put_field(uint8_t *out, struct nidsd_slice field)
{
    size_t rest = field.length;
    for (; rest >= MORE_DIGITS; rest >>= DIGIT_BITS)
        *out++ = (uint8_t)(rest | MORE_DIGITS);
    *out++ = (uint8_t)rest;
    return mempcpy(out, nidsd_slice_chars(field), field.length);
}

static struct nidsd_slice field_at(const uint8_t *bytes)
{
    size_t length = 0;
    for (unsigned shift = 0;; shift += DIGIT_BITS) {
        length |= (size_t)(*bytes & ~MORE_DIGITS) << shift;
        if (!(*bytes++ & MORE_DIGITS))
            return nidsd_slice_of(bytes, length);
    }
}

static struct nidsd_packed_entry entry_of(const struct nidsd_packed_table *table,
                                          struct nidsd_packed_slot slot)
{
    struct nidsd_slice key = field_at(table->records + slot.record - 1);
    return (struct nidsd_packed_entry){ key, field_at(key.data + key.length) };
}

size_t nidsd_packed_cost(struct nidsd_packed_entry entry)
{
    return SLOTS_PER_ENTRY * sizeof(struct nidsd_packed_slot) + record_size(entry) * 3 / 2;
}

static uint32_t home_of(const struct nidsd_packed_table *table, uint32_t hash)
{
    return (uint64_t)hash * table->slot_count >> 32;
}

static uint32_t after(const struct nidsd_packed_table *table, uint32_t place)
{
    return place + 1 == table->slot_count ? 0 : place + 1;
}

static struct nidsd_packed_slot *find_slot(const struct nidsd_packed_table *table, uint32_t hash,
                                           struct nidsd_slice key)
{
    if (table->count == 0)
        return NULL;
    for (uint32_t place = home_of(table, hash); table->slots[place].record;
         place = after(table, place)) {
        struct nidsd_packed_slot *slot = &table->slots[place];
        if (slot->hash == hash && nidsd_slice_equal(entry_of(table, *slot).key, key))
            return slot;
    }
    return NULL;
}

bool nidsd_packed_find(const struct nidsd_packed_table *table, uint32_t hash,
                       struct nidsd_slice key, struct nidsd_slice *note)
{
    const struct nidsd_packed_slot *slot = find_slot(table, hash, key);
    if (slot)
        *note = entry_of(table, *slot).note;
    return slot != NULL;
}

static void place_slot(struct nidsd_packed_table *table, struct nidsd_packed_slot slot)
{
    uint32_t place = home_of(table, slot.hash);
    while (table->slots[place].record)
        place = after(table, place);
    table->slots[place] = slot;
}

/* Leaves room for one more. */
static bool resize_slots(struct nidsd_packed_table *table)
{
    uint64_t wanted = ((uint64_t)table->count + 1) * SLOTS_PER_ENTRY;
    struct nidsd_packed_slot *slots = wanted <= UINT32_MAX ? calloc(wanted, sizeof(*slots)) : NULL;
    if (!slots)
        return false;
    nidsd_prefer_huge_pages(slots, wanted * sizeof(*slots));
    struct nidsd_packed_table old = *table;
    table->slots = slots;
    table->slot_count = wanted;
    for (uint32_t place = 0; place < old.slot_count; place++) {
        if (old.slots[place].record)
            place_slot(table, old.slots[place]);
    }
    free(old.slots);
    return true;
}

static bool grow_records(struct nidsd_packed_table *table, size_t extra)
{
    uint64_t wanted = (uint64_t)table->used + table->used / 4 + extra;
    uint8_t *records = wanted < UINT32_MAX ? realloc(table->records, wanted) : NULL;
    if (!records)
        return false;
    table->records = records;
    table->size = wanted;
    return true;
}

bool nidsd_packed_add(struct nidsd_packed_table *table, uint32_t hash,
                      struct nidsd_packed_entry entry)
{
    size_t size = record_size(entry);
    bool crowded = ((uint64_t)table->count + 1) * 4 > (uint64_t)table->slot_count * 3;
    if ((crowded && !resize_slots(table)) ||
        (size > table->size - table->used && !grow_records(table, size)))
        return false;
    put_field(put_field(table->records + table->used, entry.key), entry.note);
    place_slot(table, (struct nidsd_packed_slot){ hash, table->used + 1 });
    table->used += size;
    table->count++;
    return true;
}

/* Moves later slots back, so that no probe ends early at this one. */
static void free_slot(struct nidsd_packed_table *table, uint32_t hole)
{
    for (uint32_t place = after(table, hole); table->slots[place].record;
         place = after(table, place)) {
        uint32_t home = home_of(table, table->slots[place].hash);
        bool stays = hole < place ? home > hole && home <= place : home > hole || home <= place;
        if (!stays) {
            table->slots[hole] = table->slots[place];
            hole = place;
        }
    }
    table->slots[hole].record = 0;
}

/* For want of memory, the garbage stays. */
static void collect_garbage(struct nidsd_packed_table *table)
{
    uint32_t live = table->used - table->garbage;
    uint8_t *records = malloc(live);
    if (!records)
        return;
    uint8_t *out = records;
    for (uint32_t place = 0; place < table->slot_count; place++) {
        struct nidsd_packed_slot *slot = &table->slots[place];
        if (!slot->record)
            continue;
        struct nidsd_packed_entry entry = entry_of(table, *slot);
        slot->record = out - records + 1;
        out = put_field(put_field(out, entry.key), entry.note);
    }
    free(table->records);
    table->records = records;
    table->size = table->used = live;
    table->garbage = 0;
    resize_slots(table);
}

size_t nidsd_packed_remove(struct nidsd_packed_table *table, uint32_t hash, struct nidsd_slice key)
{
    const struct nidsd_packed_slot *slot = find_slot(table, hash, key);
    if (!slot)
        return 0;
    struct nidsd_packed_entry entry = entry_of(table, *slot);
    free_slot(table, slot - table->slots);
    table->garbage += record_size(entry);
    size_t cost = nidsd_packed_cost(entry);
    if (--table->count == 0)
        nidsd_packed_release(table);
    else if (table->garbage > table->used / 6)
        collect_garbage(table);
    return cost;
}

bool nidsd_packed_next(const struct nidsd_packed_table *table, uint32_t *position,
                       struct nidsd_packed_entry *entry)
{
    while (*position < table->slot_count) {
        struct nidsd_packed_slot slot = table->slots[(*position)++];
        if (slot.record) {
            *entry = entry_of(table, slot);
            return true;
        }
    }
    return false;
}

bool nidsd_packed_copy(struct nidsd_packed_table *copy, const struct nidsd_packed_table *table)
{
    *copy = (struct nidsd_packed_table){ 0 };
    if (table->count == 0)
        return true;
    *copy = *table;
    copy->size = table->used;
    copy->slots = malloc(table->slot_count * sizeof(*copy->slots));
    copy->records = malloc(table->used);
    if (!copy->slots || !copy->records)
        return false;
    memcpy(copy->slots, table->slots, table->slot_count * sizeof(*copy->slots));
    memcpy(copy->records, table->records, table->used);
    return true;
}

void nidsd_packed_release(struct nidsd_packed_table *table)
{
    free(table->slots);
    free(table->records);
    *table = (struct nidsd_packed_table){ 0 };
}
