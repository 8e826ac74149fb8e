#include "script/state/window.h"

enum {
    STEPS = 10,
    KEPT_STEPS = 2 * STEPS,
    WINDOW_BITS = (1 << STEPS) - 1,
    KEPT_BITS = (1 << KEPT_STEPS) - 1,
};

/* Both kinds of entry start with the number of their newest step. An age counts back from that. */
struct total {
    uint64_t newest;
    double by_age[KEPT_STEPS];
};

struct sighting {
    uint32_t value;
    uint32_t ages; /* a bit for each step in which it was seen */
};

struct distinct {
    uint64_t newest;
    uint32_t count, sample_count;
    struct sighting sampled[NIDSD_WINDOW_SAMPLES];
    struct nidsd_value_sample samples[NIDSD_WINDOW_SAMPLES];
    struct sighting sightings[];
};

/* A locked entry, and where a moment lies in it. */
struct visit {
    struct nidsd_hold hold;
    uint64_t step;
    bool empty;     /* there is no entry, or it has nothing that bears on the moment */
    unsigned ahead; /* by how many steps the moment is newer than the newest */
    unsigned age;   /* or older */
};

static uint64_t newest_of(const struct nidsd_hold *hold)
{
    return *(const uint64_t *)hold->entry;
}

static bool is_far_ahead(const struct visit *visit)
{
    return visit->hold.entry && newest_of(&visit->hold) > visit->step + STEPS;
}

static struct visit start_visit(struct nidsd_state_store *store, uint64_t key, uint64_t time_ns)
{
    struct visit visit = { .step = time_ns / (store->shape.lifetime_ns / STEPS) };
    visit.hold = nidsd_state_store_lock(store, key);
    if (is_far_ahead(&visit))
        nidsd_state_store_turn_to_twin(&visit.hold);
    uint64_t newest = visit.hold.entry ? newest_of(&visit.hold) : 0;
    visit.empty = !visit.hold.entry || is_far_ahead(&visit) || visit.step >= newest + KEPT_STEPS;
    if (!visit.empty) {
        visit.ahead = visit.step - nidsd_min(visit.step, newest);
        visit.age = newest - nidsd_min(visit.step, newest);
    }
    return visit;
}

/* The windows that hold a step end at ages from this to its own. */
static unsigned youngest_end(unsigned age)
{
    return age < STEPS ? 0 : age - STEPS + 1;
}

void nidsd_window_remove(struct nidsd_state_store *store, uint64_t key)
{
    struct nidsd_hold hold = nidsd_state_store_lock(store, key);
    nidsd_state_store_remove(&hold);
    nidsd_state_store_turn_to_twin(&hold);
    nidsd_state_store_remove(&hold);
    nidsd_state_store_unlock(&hold);
}

struct nidsd_state_store_shape nidsd_total_shape(size_t limit, uint64_t window_ns)
{
    return (struct nidsd_state_store_shape){ limit, sizeof(struct total), window_ns };
}

static double sum(const double *amounts, unsigned count)
{
    double total = 0;
    for (unsigned i = 0; i < count; i++)
        total += amounts[i];
    return total;
}

static double largest_total(const struct total *total, unsigned age)
{
    double largest = sum(total->by_age + age, STEPS);
    for (unsigned end = youngest_end(age); end < age; end++) {
        double other = sum(total->by_age + end, STEPS);
        largest = other > largest ? other : largest;
    }
    return largest;
}

double nidsd_total_add(struct nidsd_state_store *store, uint64_t key, double amount,
                       struct nidsd_moment *now)
{
    struct visit visit = start_visit(store, key, now->time_ns);
    nidsd_state_store_write(&visit.hold, now);
    struct total *total = visit.hold.entry;
    if (visit.empty) {
        *total = (struct total){ .newest = visit.step };
    } else if (visit.ahead) {
        total->newest = visit.step;
        memmove(total->by_age + visit.ahead, total->by_age,
                (KEPT_STEPS - visit.ahead) * sizeof(double));
        memset(total->by_age, 0, visit.ahead * sizeof(double));
    }
    total->by_age[visit.age] += amount;
    double result = largest_total(total, visit.age);
    nidsd_state_store_unlock(&visit.hold);
    return result;
}

double nidsd_total_get(struct nidsd_state_store *store, uint64_t key, uint64_t time_ns)
{
    struct visit visit = start_visit(store, key, time_ns);
    const struct total *total = visit.hold.entry;
    double result = 0;
    if (!visit.empty && visit.ahead < STEPS)
        result = sum(total->by_age + visit.age, STEPS - visit.ahead);
    nidsd_state_store_unlock(&visit.hold);
    return result;
}

struct nidsd_state_store_shape nidsd_distinct_shape(size_t limit, uint64_t window_ns, size_t most)
{
    size_t size = sizeof(struct distinct) + most * sizeof(struct sighting);
    return (struct nidsd_state_store_shape){ limit, size, window_ns };
}

static size_t most_of(const struct nidsd_state_store *store)
{
    return (store->shape.entry_size - sizeof(struct distinct)) / sizeof(struct sighting);
}

static void grow_older(struct distinct *distinct, unsigned steps)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < distinct->count; i++) {
        struct sighting sighting = distinct->sightings[i];
        sighting.ages = sighting.ages << steps & KEPT_BITS;
        distinct->sightings[kept] = sighting;
        kept += sighting.ages != 0;
    }
    distinct->count = kept;
    for (uint32_t i = 0; i < distinct->sample_count; i++)
        distinct->sampled[i].ages = distinct->sampled[i].ages << steps & KEPT_BITS;
    distinct->newest += steps;
}

static unsigned last_seen(const struct sighting *sighting)
{
    return (unsigned)__builtin_ctz(sighting->ages | 1 << KEPT_STEPS);
}

/*
 * Notes a sighting in a list with room for "most", where it may take the place of one that was last
 * seen at "stale" or before. Returns the place that it newly took, or "most".
 */
static size_t note(struct sighting *list, uint32_t *count, size_t most, struct sighting seen,
                   unsigned stale)
{
    for (uint32_t i = 0; i < *count; i++) {
        if (list[i].value == seen.value) {
            list[i].ages |= seen.ages;
            return most;
        }
    }
    size_t place = *count;
    if (place < most) {
        ++*count;
    } else {
        for (uint32_t i = 0; i < most; i++) {
            if (last_seen(&list[i]) >= stale) {
                stale = last_seen(&list[i]) + 1;
                place = i;
            }
        }
    }
    if (place < most)
        list[place] = seen;
    return place;
}

static size_t count_seen(const struct distinct *distinct, uint32_t ages)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < distinct->count; i++)
        count += (distinct->sightings[i].ages & ages) != 0;
    return count;
}

size_t nidsd_distinct_add(struct nidsd_state_store *store, uint64_t key, uint64_t value,
                          struct nidsd_slice sample, struct nidsd_moment *now)
{
    struct visit visit = start_visit(store, key, now->time_ns);
    nidsd_state_store_write(&visit.hold, now);
    struct distinct *distinct = visit.hold.entry;
    if (visit.empty) {
        distinct->newest = visit.step;
        distinct->count = distinct->sample_count = 0;
    } else if (visit.ahead) {
        grow_older(distinct, visit.ahead);
    }
    struct sighting seen = { (uint32_t)(value >> 32), 1U << visit.age };
    note(distinct->sightings, &distinct->count, most_of(store), seen, visit.age + 1);
    size_t place =
        note(distinct->sampled, &distinct->sample_count, NIDSD_WINDOW_SAMPLES, seen, STEPS);
    if (place < NIDSD_WINDOW_SAMPLES) {
        distinct->samples[place].length = nidsd_min(sample.length, NIDSD_SAMPLE_SIZE);
        memcpy(distinct->samples[place].bytes, sample.data, distinct->samples[place].length);
    }
    size_t largest = 0;
    for (unsigned end = youngest_end(visit.age); end <= visit.age; end++)
        largest = nidsd_max(largest, count_seen(distinct, (uint32_t)WINDOW_BITS << end));
    nidsd_state_store_unlock(&visit.hold);
    return largest;
}

/* The steps of the window that ends at the moment. */
static uint32_t ages_of(const struct visit *visit)
{
    return (uint32_t)WINDOW_BITS << visit->age >> visit->ahead;
}

size_t nidsd_distinct_get(struct nidsd_state_store *store, uint64_t key, uint64_t time_ns)
{
    struct visit visit = start_visit(store, key, time_ns);
    size_t count = visit.empty ? 0 : count_seen(visit.hold.entry, ages_of(&visit));
    nidsd_state_store_unlock(&visit.hold);
    return count;
}

size_t nidsd_distinct_samples(struct nidsd_state_store *store, uint64_t key, uint64_t time_ns,
                              struct nidsd_value_sample samples[NIDSD_WINDOW_SAMPLES])
{
    struct visit visit = start_visit(store, key, time_ns);
    const struct distinct *distinct = visit.hold.entry;
    /* With what a worker that is ahead has seen, since that counted too. */
    uint32_t ages = ages_of(&visit) | ((1U << visit.age) - 1);
    size_t count = 0;
    for (uint32_t i = 0; !visit.empty && i < distinct->sample_count; i++) {
        if (distinct->sampled[i].ages & ages)
            samples[count++] = distinct->samples[i];
    }
    nidsd_state_store_unlock(&visit.hold);
    return count;
}
