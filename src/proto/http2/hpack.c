#include "proto/http2/hpack.h"

#include <nghttp2/nghttp2.h>

#include "base/cursor.h"
#include "proto/library_memory.h"

enum {
    INITIAL_SIZE = 4096,
    STATIC_ENTRIES = 61,
    LONGEST_STRING = 65536, /* that nghttp2 takes */
    MAX_NUMBER_BITS = 35,
    MAX_NUMBER_BYTES = 6,
    /* The first bits of an instruction. */
    INDEXED = 0x80,
    INSERTED = 0x40,
    SIZE_UPDATE = 0x20,
};

struct nidsd_hpack_table {
    nghttp2_mem allocator;
    nghttp2_hd_inflater *inflater;
    uint32_t size;
};

struct instruction {
    uint8_t first;
    uint64_t number;          /* an index, or a size */
    struct nidsd_slice value; /* with its length, as it was sent */
    bool overflow;
    bool too_long;
};

static void *take(size_t size, void *pool)
{
    return nidsd_library_take(pool, size);
}

static void give(void *address, void *pool)
{
    nidsd_library_give(pool, address);
}

static void *take_zeroed(size_t count, size_t size, void *pool)
{
    void *block = nidsd_library_take(pool, count * size);
    return block ? memset(block, 0, count * size) : NULL;
}

static void *retake(void *address, size_t size, void *pool)
{
    void *block = nidsd_library_take(pool, size);
    if (block && address) {
        memcpy(block, address, nidsd_min(size, nidsd_library_size_of(address)));
        nidsd_library_give(pool, address);
    }
    return block;
}

/* The first byte has been read, and "mask" picks the number's bits from it. */
static uint64_t read_number(struct nidsd_cursor *cursor, uint8_t first, uint8_t mask,
                            bool *overflow)
{
    uint64_t number = first & mask;
    bool more = number == mask;
    for (size_t shift = 0; more; shift += 7) {
        uint8_t byte = nidsd_cursor_u8(cursor);
        more = byte & 0x80;
        if (shift >= MAX_NUMBER_BITS) {
            *overflow = true;
            break;
        }
        number += (uint64_t)(byte & 0x7f) << shift;
    }
    *overflow |= number > UINT32_MAX;
    return number;
}

static void skip_string(struct nidsd_cursor *cursor, struct instruction *instruction)
{
    uint64_t length = read_number(cursor, nidsd_cursor_u8(cursor), 0x7f, &instruction->overflow);
    instruction->too_long |= length > LONGEST_STRING;
    if (!instruction->overflow)
        nidsd_cursor_skip(cursor, length);
}

static bool is_inserted(const struct instruction *instruction)
{
    return (instruction->first & (INDEXED | INSERTED)) == INSERTED;
}

static bool is_size_update(const struct instruction *instruction)
{
    return (instruction->first & (INDEXED | INSERTED | SIZE_UPDATE)) == SIZE_UPDATE;
}

static struct instruction measure(struct nidsd_cursor *cursor)
{
    struct instruction instruction = { nidsd_cursor_u8(cursor) };
    uint8_t mask = 0x0f;
    if (instruction.first & INDEXED)
        mask = INDEXED - 1;
    else if (instruction.first & (INSERTED | SIZE_UPDATE))
        mask = is_inserted(&instruction) ? INSERTED - 1 : SIZE_UPDATE - 1;
    instruction.number = read_number(cursor, instruction.first, mask, &instruction.overflow);
    if ((instruction.first & INDEXED) || is_size_update(&instruction) || instruction.overflow)
        return instruction;
    if (instruction.number == 0)
        skip_string(cursor, &instruction);
    struct nidsd_slice rest = nidsd_cursor_rest(cursor);
    skip_string(cursor, &instruction);
    instruction.value = nidsd_slice_first(rest, rest.length - cursor->left);
    return instruction;
}

/* Returns 0, or nghttp2's error. */
static int feed(struct nidsd_hpack_table *table, struct nidsd_slice bytes,
                struct nidsd_hpack_item *item)
{
    nghttp2_nv header;
    int flags = 0;
    ssize_t used =
        nghttp2_hd_inflate_hd2(table->inflater, &header, &flags, bytes.data, bytes.length, 0);
    if (used < 0)
        return (int)used;
    if (flags & NGHTTP2_HD_INFLATE_EMIT) {
        item->name = nidsd_slice_of(header.name, header.namelen);
        item->value = nidsd_slice_of(header.value, header.valuelen);
    }
    return 0;
}

/* "kind" is the first byte's other bits. Returns the length. */
static size_t write_number(uint8_t out[MAX_NUMBER_BYTES], uint8_t kind, uint8_t mask,
                           uint32_t number)
{
    size_t length = 0;
    out[length++] = kind | nidsd_min(number, mask);
    if (number < mask)
        return length;
    for (number -= mask; number >= 0x80; number >>= 7)
        out[length++] = 0x80 | (number & 0x7f);
    out[length++] = number;
    return length;
}

static bool resize(struct nidsd_hpack_table *table, uint32_t size)
{
    uint8_t update[MAX_NUMBER_BYTES];
    size_t length = write_number(update, SIZE_UPDATE, SIZE_UPDATE - 1, size);
    table->size = size;
    struct nidsd_hpack_item nothing;
    nghttp2_hd_inflate_end_headers(table->inflater);
    return nghttp2_hd_inflate_change_table_size(table->inflater, size) == 0 &&
           feed(table, nidsd_slice_of(update, length), &nothing) == 0;
}

/* Entries count from the newest, so a table that is larger than the sender's decodes the same. */
static bool prepare(struct nidsd_hpack *hpack, struct nidsd_pool *pool, uint32_t limit)
{
    if (!hpack->table) {
        hpack->table = nidsd_pool_take(pool, sizeof(*hpack->table));
        if (!hpack->table)
            return false;
        *hpack->table = (struct nidsd_hpack_table){
            .allocator = { pool, take, give, take_zeroed, retake },
            .size = INITIAL_SIZE,
        };
        if (nghttp2_hd_inflate_new2(&hpack->table->inflater, &hpack->table->allocator) != 0)
            return false;
    }
    uint32_t size = nidsd_min(nidsd_max(hpack->announced, INITIAL_SIZE), limit);
    return size == hpack->table->size || resize(hpack->table, size);
}

/* An entry whose name is not known must still take its place in the table. */
static int insert_nameless(struct nidsd_hpack_table *table, struct nidsd_slice value,
                           struct nidsd_hpack_item *item)
{
    static const uint8_t start[] = { INSERTED, 0 };
    int error = feed(table, nidsd_slice_of(start, sizeof(start)), item);
    return error ? error : feed(table, value, item);
}

/* The commonest instruction changes nothing, and so need not go through the inflater. */
static void name_entry(const struct nidsd_hpack_table *table, size_t index,
                       struct nidsd_hpack_item *item)
{
    const nghttp2_nv *entry = nghttp2_hd_inflate_get_table_entry(table->inflater, index);
    if (entry) {
        item->name = nidsd_slice_of(entry->name, entry->namelen);
        item->value = nidsd_slice_of(entry->value, entry->valuelen);
    }
}

static enum nidsd_hpack_result decode(struct nidsd_hpack *hpack, struct nidsd_pool *pool,
                                      const struct instruction *instruction,
                                      struct nidsd_slice bytes, struct nidsd_hpack_item *item)
{
    struct nidsd_hpack_table *table = hpack->table;
    size_t entries = nghttp2_hd_inflate_get_num_table_entries(table->inflater);
    bool known = instruction->number <= entries;
    int error = 0;
    if (known && (instruction->first & INDEXED))
        name_entry(table, instruction->number, item);
    else if (known)
        error = feed(table, bytes, item);
    else if (is_inserted(instruction))
        error = insert_nameless(table, instruction->value, item);
    if (error) {
        nidsd_hpack_forget(hpack, pool);
        return error == NGHTTP2_ERR_NOMEM ? NIDSD_HPACK_NO_MEMORY : NIDSD_HPACK_UNDECODABLE;
    }
    item->table_overflow = is_inserted(instruction) && hpack->announced > table->size &&
                           nghttp2_hd_inflate_get_num_table_entries(table->inflater) <= entries;
    return known && item->name.length ? NIDSD_HPACK_HEADER : NIDSD_HPACK_NOT_INDEXED;
}

enum nidsd_hpack_result nidsd_hpack_next(struct nidsd_hpack *hpack, struct nidsd_pool *pool,
                                         uint32_t limit, struct nidsd_slice *input,
                                         struct nidsd_hpack_item *item)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(*input);
    struct instruction instruction = measure(&cursor);
    *item = (struct nidsd_hpack_item){ 0 };
    if (instruction.overflow) {
        *input = nidsd_slice_after(*input, input->length); /* no later byte can be trusted */
        return NIDSD_HPACK_OVERFLOW;
    }
    if (cursor.failed)
        return NIDSD_HPACK_INCOMPLETE;
    struct nidsd_slice bytes = nidsd_slice_first(*input, input->length - cursor.left);
    *input = nidsd_cursor_rest(&cursor);

    if (is_size_update(&instruction)) {
        item->size = instruction.number;
        nidsd_hpack_announce(hpack, item->size);
        return NIDSD_HPACK_SIZE_UPDATE;
    }
    if (instruction.first == INDEXED)
        return NIDSD_HPACK_INDEX_ZERO;
    if (instruction.too_long) {
        if (is_inserted(&instruction))
            nidsd_hpack_forget(hpack, pool);
        return NIDSD_HPACK_UNDECODABLE;
    }
    if (prepare(hpack, pool, limit))
        return decode(hpack, pool, &instruction, bytes, item);
    nidsd_hpack_forget(hpack, pool);
    return NIDSD_HPACK_NO_MEMORY;
}

static bool feed_string(struct nidsd_hpack_table *table, const uint8_t *text, size_t length)
{
    uint8_t number[MAX_NUMBER_BYTES];
    struct nidsd_hpack_item unused;
    return !feed(table, nidsd_slice_of(number, write_number(number, 0, 0x7f, length)), &unused) &&
           (length == 0 || !feed(table, nidsd_slice_of(text, length), &unused));
}

/* nghttp2 cannot copy a table, so the entries are inserted again, oldest first. */
bool nidsd_hpack_copy(struct nidsd_hpack *hpack, struct nidsd_pool *pool)
{
    static const uint8_t start[] = { INSERTED };
    const struct nidsd_hpack_table *original = hpack->table;
    if (!original)
        return true;
    hpack->table = NULL;
    bool ok = prepare(hpack, pool, original->size);
    for (size_t index = nghttp2_hd_inflate_get_num_table_entries(original->inflater);
         ok && index > STATIC_ENTRIES; index--) {
        const nghttp2_nv *entry = nghttp2_hd_inflate_get_table_entry(original->inflater, index);
        struct nidsd_hpack_item unused;
        if (entry->namelen > LONGEST_STRING || entry->valuelen > LONGEST_STRING)
            return false;
        ok = !feed(hpack->table, nidsd_slice_of(start, sizeof(start)), &unused) &&
             feed_string(hpack->table, entry->name, entry->namelen) &&
             feed_string(hpack->table, entry->value, entry->valuelen);
    }
    return ok;
}

void nidsd_hpack_forget(struct nidsd_hpack *hpack, struct nidsd_pool *pool)
{
    if (!hpack->table)
        return;
    if (hpack->table->inflater)
        nghttp2_hd_inflate_del(hpack->table->inflater);
    nidsd_pool_give(pool, hpack->table, sizeof(*hpack->table));
    hpack->table = NULL;
}
