#include "daemon/report/ranking.h"

#include <stdlib.h>
#include <sys/random.h>

#include "base/hash.h"
#include "base/vector.h"

bool nidsd_ranking_init(struct nidsd_ranking *ranking, size_t room)
{
    *ranking = (struct nidsd_ranking){
        .items = calloc(room, sizeof(*ranking->items)),
        .slots = calloc(2 * room, sizeof(*ranking->slots)),
        .room = room,
    };
    if (getrandom(&ranking->seed, sizeof(ranking->seed), 0) < 0)
        ranking->seed = (uintptr_t)ranking->items;
    return ranking->items && ranking->slots;
}

/* The key's slot, or the empty one where it belongs. */
static uint32_t *find_slot(const struct nidsd_ranking *ranking, const struct nidsd_address *key)
{
    uint64_t hash = nidsd_hash_bytes(ranking->seed, nidsd_slice_of(key, sizeof(*key)));
    for (;; hash++) {
        uint32_t *slot = &ranking->slots[hash & (2 * ranking->room - 1)];
        if (!*slot || nidsd_address_equal(&ranking->items[*slot - 1].key, key))
            return slot;
    }
}

static int compare_counts(const void *first, const void *second)
{
    const struct nidsd_ranked *a = first;
    const struct nidsd_ranked *b = second;
    if (a->count != b->count)
        return NIDSD_COMPARE(b->count, a->count);
    if (a->grade != b->grade)
        return NIDSD_COMPARE(a->grade, b->grade);
    if (a->first != b->first)
        return NIDSD_COMPARE(a->first, b->first);
    return memcmp(&a->key, &b->key, sizeof(a->key));
}

static uint64_t upper_bound(const struct nidsd_ranked *rank)
{
    return rank->count + rank->maybe_missed;
}

static int compare_bounds(const void *a, const void *b)
{
    int order = NIDSD_COMPARE(upper_bound(b), upper_bound(a));
    return order ? order : compare_counts(a, b);
}

static void keep_first(struct nidsd_ranking *ranking, size_t count)
{
    for (size_t i = count; i < ranking->count; i++) {
        free(ranking->items[i].message);
        free(ranking->items[i].category);
    }
    ranking->count = count;
}

static void forget_rarer_half(struct nidsd_ranking *ranking)
{
    nidsd_sort(ranking->items, ranking->count, sizeof(*ranking->items), compare_bounds);
    ranking->forgotten = upper_bound(&ranking->items[ranking->room / 2]);
    keep_first(ranking, ranking->room / 2);
    memset(ranking->slots, 0, 2 * ranking->room * sizeof(*ranking->slots));
    for (size_t i = 0; i < ranking->count; i++)
        *find_slot(ranking, &ranking->items[i].key) = i + 1;
}

static struct nidsd_ranked *find_or_admit(struct nidsd_ranking *ranking, struct nidsd_address key)
{
    uint32_t *slot = find_slot(ranking, &key);
    if (*slot)
        return &ranking->items[*slot - 1];
    if (ranking->count == ranking->room) {
        forget_rarer_half(ranking);
        slot = find_slot(ranking, &key);
    }
    struct nidsd_ranked *rank = &ranking->items[ranking->count++];
    *slot = ranking->count;
    *rank = (struct nidsd_ranked){
        .key = key,
        .maybe_missed = ranking->forgotten,
        .first = NIDSD_NO_TIME,
        .last = NIDSD_NO_TIME,
        .grade = NIDSD_GRADES - 1,
    };
    return rank;
}

struct nidsd_ranked *nidsd_ranking_add(struct nidsd_ranking *ranking, struct nidsd_address key,
                                       const struct nidsd_logged_alert *alert)
{
    struct nidsd_ranked *rank = find_or_admit(ranking, key);
    rank->count++;
    rank->blocked += alert->blocked;
    rank->grade = nidsd_min(rank->grade, alert->grade);
    if (alert->time == NIDSD_NO_TIME)
        return rank;
    if (rank->first == NIDSD_NO_TIME || alert->time < rank->first)
        rank->first = alert->time;
    if (alert->time > rank->last)
        rank->last = alert->time;
    return rank;
}

void nidsd_ranking_finish(struct nidsd_ranking *ranking)
{
    nidsd_sort(ranking->items, ranking->count, sizeof(*ranking->items), compare_counts);
}

void nidsd_ranking_release(struct nidsd_ranking *ranking)
{
    keep_first(ranking, 0);
    free(ranking->items);
    free(ranking->slots);
}
