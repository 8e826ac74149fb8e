#include "datasets/dataset.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

enum {
    /* A stored note is nothing, a score above 0 after this byte, or a context: a "{" first. */
    SCORE_MARK = 0,
    SCORE_NOTE_SIZE = 3,
    LONGEST_LINE = NIDSD_MAX_VALUE_TEXT + sizeof(",\n") + NIDSD_DECIMAL_SIZE,
    PIECE_SIZE = 256 << 10,
};

/* Where a value belongs. */
struct place {
    struct nidsd_dataset_shard *shard;
    uint32_t hash;
};

struct nidsd_dataset *nidsd_dataset_new(enum nidsd_value_type type, uint64_t seed)
{
    struct nidsd_dataset *set = calloc(1, sizeof(*set));
    if (!set)
        return NULL;
    set->type = type;
    set->seed = seed;
    set->memcap = UINT64_MAX;
    set->holders = 1;
    for (size_t i = 0; i < NIDSD_DATASET_SHARDS; i++)
        pthread_mutex_init(&set->shards[i].lock, NULL);
    return set;
}

struct nidsd_dataset *nidsd_dataset_share(struct nidsd_dataset *set)
{
    set->holders++;
    return set;
}

void nidsd_dataset_free(struct nidsd_dataset *set)
{
    if (!set || --set->holders > 0)
        return;
    for (size_t i = 0; i < NIDSD_DATASET_SHARDS; i++) {
        pthread_mutex_destroy(&set->shards[i].lock);
        nidsd_packed_release(&set->shards[i].table);
    }
    free(set);
}

static void enter(const struct nidsd_dataset *set, struct nidsd_dataset_shard *shard)
{
    if (set->written)
        pthread_mutex_lock(&shard->lock);
}

static void leave(const struct nidsd_dataset *set, struct nidsd_dataset_shard *shard)
{
    if (set->written)
        pthread_mutex_unlock(&shard->lock);
}

static struct place enter_place(struct nidsd_dataset *set, struct nidsd_slice value)
{
    /* A last round, so that the last word too reaches every bit. */
    uint64_t hash = nidsd_hash_word(nidsd_hash_bytes(set->seed, value), set->seed);
    struct place place = { &set->shards[hash % NIDSD_DATASET_SHARDS], hash >> 32 };
    enter(set, place.shard);
    return place;
}

static struct nidsd_dataset_note note_from(struct nidsd_slice stored)
{
    if (stored.length != SCORE_NOTE_SIZE || stored.data[0] != SCORE_MARK)
        return (struct nidsd_dataset_note){ .context = stored };
    return (struct nidsd_dataset_note){ .score = stored.data[1] << 8 | stored.data[2] };
}

bool nidsd_dataset_find(struct nidsd_dataset *set, struct nidsd_slice value,
                        struct nidsd_dataset_note *note)
{
    if (!nidsd_value_normalise(set->type, &value))
        return false;
    struct place place = enter_place(set, value);
    struct nidsd_slice stored;
    bool found = nidsd_packed_find(&place.shard->table, place.hash, value, &stored);
    if (found && note)
        *note = note_from(stored);
    leave(set, place.shard);
    return found;
}

static enum nidsd_dataset_addition add_at(struct nidsd_dataset *set, struct place place,
                                          struct nidsd_packed_entry entry)
{
    struct nidsd_slice unused;
    if (nidsd_packed_find(&place.shard->table, place.hash, entry.key, &unused))
        return NIDSD_DATASET_PRESENT;
    size_t cost = nidsd_packed_cost(entry);
    if (atomic_fetch_add(&set->memory, cost) + cost > set->memcap ||
        !nidsd_packed_add(&place.shard->table, place.hash, entry)) {
        set->memory -= cost;
        return NIDSD_DATASET_FULL;
    }
    if (set->written)
        set->changes++;
    return NIDSD_DATASET_ADDED;
}

/* A string that is too long would be a new one every time. */
static enum nidsd_dataset_addition refusal_of(const struct nidsd_dataset *set,
                                              struct nidsd_slice misfit)
{
    return set->type == NIDSD_TYPE_STRING && misfit.length ? NIDSD_DATASET_FULL
                                                           : NIDSD_DATASET_MISFIT;
}

enum nidsd_dataset_addition nidsd_dataset_add(struct nidsd_dataset *set, struct nidsd_slice value,
                                              const struct nidsd_dataset_note *note)
{
    if (!nidsd_value_normalise(set->type, &value))
        return refusal_of(set, value);
    struct nidsd_packed_entry entry = { value };
    uint8_t score[SCORE_NOTE_SIZE] = { SCORE_MARK };
    if (note) {
        score[1] = note->score >> 8;
        score[2] = note->score & UINT8_MAX;
        entry.note = note->score ? nidsd_slice_of(score, sizeof(score)) : note->context;
        if (note->has_score)
            set->scored = true;
    }
    struct place place = enter_place(set, value);
    enum nidsd_dataset_addition outcome = add_at(set, place, entry);
    leave(set, place.shard);
    return outcome;
}

enum nidsd_dataset_addition nidsd_dataset_foresee(struct nidsd_dataset *set,
                                                  struct nidsd_slice value)
{
    if (!nidsd_value_normalise(set->type, &value))
        return refusal_of(set, value);
    if (nidsd_dataset_find(set, value, NULL))
        return NIDSD_DATASET_PRESENT;
    size_t cost = nidsd_packed_cost((struct nidsd_packed_entry){ value });
    return set->memory + cost > set->memcap ? NIDSD_DATASET_FULL : NIDSD_DATASET_ADDED;
}

bool nidsd_dataset_remove(struct nidsd_dataset *set, struct nidsd_slice value)
{
    if (!nidsd_value_normalise(set->type, &value))
        return false;
    struct place place = enter_place(set, value);
    size_t cost = nidsd_packed_remove(&place.shard->table, place.hash, value);
    leave(set, place.shard);
    set->memory -= cost;
    set->changes += cost != 0;
    return cost != 0;
}

/* Suricata refuses a file in which only some lines have a score. */
static char *put_line(char *out, const struct nidsd_dataset *set, struct nidsd_packed_entry entry)
{
    out += nidsd_value_text(set->type, entry.key, out);
    if (set->scored) {
        *out++ = ',';
        out = nidsd_text_decimal(out, note_from(entry.note).score);
    }
    *out++ = '\n';
    return out;
}

static bool write_table(const struct nidsd_packed_table *table, const struct nidsd_dataset *set,
                        char *piece, nidsd_data_sink *sink, void *user)
{
    char *out = piece;
    struct nidsd_packed_entry entry;
    for (uint32_t position = 0; nidsd_packed_next(table, &position, &entry);) {
        if (out - piece >= PIECE_SIZE) {
            if (!sink(user, piece, out - piece))
                return false;
            out = piece;
        }
        out = put_line(out, set, entry);
    }
    return out == piece || sink(user, piece, out - piece);
}

bool nidsd_dataset_write(struct nidsd_dataset *set, nidsd_data_sink *sink, void *user,
                         struct nidsd_error *err)
{
    char *piece = malloc(PIECE_SIZE + LONGEST_LINE);
    if (!piece)
        return nidsd_error_memory(err);
    bool ok = true;
    for (size_t i = 0; ok && i < NIDSD_DATASET_SHARDS; i++) {
        struct nidsd_packed_table copy;
        enter(set, &set->shards[i]);
        bool copied = nidsd_packed_copy(&copy, &set->shards[i].table);
        leave(set, &set->shards[i]);
        ok = copied && write_table(&copy, set, piece, sink, user);
        if (!copied)
            nidsd_error_memory(err);
        else if (!ok)
            nidsd_error_set(err, NIDSD_ERR_SYSTEM, "the sink took no more");
        nidsd_packed_release(&copy);
    }
    free(piece);
    return ok;
}
