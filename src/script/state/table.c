#include "script/state/table.h"

struct entry {
    uint32_t key_length, value_length;
    uint8_t bytes[];
};

struct nidsd_state_store_shape nidsd_table_shape(size_t limit, uint64_t expire_ns, size_t size)
{
    return (struct nidsd_state_store_shape){ limit, sizeof(struct entry) + size, expire_ns };
}

static bool fits(const struct nidsd_state_store *store, struct nidsd_table_key key,
                 size_t value_length)
{
    return sizeof(struct entry) + key.parts->length + value_length <= store->shape.entry_size;
}

static struct nidsd_slice value_of(const struct nidsd_hold *hold, uint64_t time_ns)
{
    const struct entry *entry = hold->entry;
    if (!nidsd_state_store_is_live(hold, time_ns))
        return nidsd_slice_text("");
    return nidsd_slice_of(entry->bytes + entry->key_length, entry->value_length);
}

static struct nidsd_slice bytes_of(const struct nidsd_packed *packed)
{
    return nidsd_slice_of(packed->bytes, packed->length);
}

static void copy_out(struct nidsd_packed *packed, struct nidsd_slice bytes)
{
    packed->length = bytes.length;
    memcpy(packed->bytes, bytes.data, bytes.length);
}

static void put(struct nidsd_hold *hold, struct nidsd_table_key key, struct nidsd_slice value,
                struct nidsd_moment *now)
{
    nidsd_state_store_write(hold, now);
    struct entry *entry = hold->entry;
    entry->key_length = key.parts->length;
    entry->value_length = value.length;
    memcpy(mempcpy(entry->bytes, key.parts->bytes, key.parts->length), value.data, value.length);
}

void nidsd_table_get(struct nidsd_state_store *store, uint64_t hash, uint64_t time_ns,
                     struct nidsd_packed *value)
{
    struct nidsd_hold hold = nidsd_state_store_lock(store, hash);
    copy_out(value, value_of(&hold, time_ns));
    nidsd_state_store_unlock(&hold);
}

void nidsd_table_take(struct nidsd_state_store *store, uint64_t hash, uint64_t time_ns,
                      struct nidsd_packed *value)
{
    struct nidsd_hold hold = nidsd_state_store_lock(store, hash);
    copy_out(value, value_of(&hold, time_ns));
    nidsd_state_store_remove(&hold);
    nidsd_state_store_unlock(&hold);
}

enum nidsd_table_outcome nidsd_table_set(struct nidsd_state_store *store,
                                         struct nidsd_table_key key,
                                         const struct nidsd_packed *value,
                                         const struct nidsd_packed *expected,
                                         struct nidsd_moment *now)
{
    if (value->length && !fits(store, key, value->length))
        return NIDSD_TABLE_OVERSIZED;
    struct nidsd_hold hold = nidsd_state_store_lock(store, key.hash);
    bool agrees = !expected || nidsd_slice_equal(value_of(&hold, now->time_ns), bytes_of(expected));
    if (agrees && value->length)
        put(&hold, key, bytes_of(value), now);
    else if (agrees)
        nidsd_state_store_remove(&hold);
    nidsd_state_store_unlock(&hold);
    return agrees ? NIDSD_TABLE_DONE : NIDSD_TABLE_MISMATCH;
}

enum nidsd_table_outcome nidsd_table_add(struct nidsd_state_store *store,
                                         struct nidsd_table_key key, double *amount,
                                         struct nidsd_moment *now)
{
    uint8_t sum[1 + sizeof(double)] = { NIDSD_PACKED_NUMBER };
    if (!fits(store, key, sizeof(sum)))
        return NIDSD_TABLE_OVERSIZED;
    struct nidsd_hold hold = nidsd_state_store_lock(store, key.hash);
    struct nidsd_slice old = value_of(&hold, now->time_ns);
    bool is_number = !old.length || old.data[0] == NIDSD_PACKED_NUMBER;
    if (is_number) {
        double earlier = 0;
        if (old.length)
            memcpy(&earlier, old.data + 1, sizeof(earlier));
        *amount += earlier;
        memcpy(sum + 1, amount, sizeof(*amount));
        put(&hold, key, nidsd_slice_of(sum, sizeof(sum)), now);
    }
    nidsd_state_store_unlock(&hold);
    return is_number ? NIDSD_TABLE_DONE : NIDSD_TABLE_MISMATCH;
}

bool nidsd_table_next(struct nidsd_state_store *store, uint64_t *cursor, uint64_t time_ns,
                      struct nidsd_packed *entry)
{
    struct nidsd_hold hold;
    if (!nidsd_state_store_lock_next(store, cursor, time_ns, &hold))
        return false;
    const struct entry *held = hold.entry;
    copy_out(entry, nidsd_slice_of(held->bytes, held->key_length + held->value_length));
    nidsd_state_store_unlock(&hold);
    return true;
}
