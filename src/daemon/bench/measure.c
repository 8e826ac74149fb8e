/*
 * Half of a matcher's time on a case is for one pass that warms up and collects its hits. The other
 * half is cut into repeats, in which the matchers take turns, so that noise falls on all alike.
 */
#include "daemon/bench/measure.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/pool.h"

enum {
    NS_BETWEEN_CLOCK_READS = 100000,
    UNTIMED_SHARE = 5, /* a fifth of a turn wins back the caches from the matcher before */
    PREFETCH_LEAD = 2048,
};

/* One matcher on one data set. */
struct trial {
    struct nidsd_bench_entrant *entrant;
    struct nidsd_bench_result *result;
    const struct nidsd_bench_payloads *payloads;
    uint64_t *checksums; /* of the hits up to and including each packet */
    size_t batch;        /* packets between readings of the clock */
    size_t next;         /* each turn goes on where the last ended, so a slow one sees new data */
    double gbps[NIDSD_BENCH_MAX_REPEATS];
};

static uint64_t now(void)
{
    return nidsd_clock_ns(CLOCK_MONOTONIC);
}

static void dismiss(struct nidsd_bench_entrant *entrant)
{
    nidsd_scratch_release(&entrant->scratch);
    nidsd_matcher_free(entrant->matcher);
    entrant->matcher = NULL;
}

/* Builds again while there is time, since a short build is noisy. */
static void build(struct nidsd_bench_entrant *entrant, const struct nidsd_matcher_ops *ops,
                  const struct nidsd_bench_options *options, const struct nidsd_pattern *patterns,
                  size_t count)
{
    double times[NIDSD_BENCH_MAX_REPEATS];
    size_t builds = 0;
    uint64_t spent = 0;
    do {
        dismiss(entrant);
        uint64_t start = now();
        entrant->matcher = ops->build(patterns, count, &entrant->error);
        uint64_t taken = nidsd_max(now() - start, 1);
        if (!entrant->matcher)
            return;
        times[builds++] = (double)taken / NIDSD_MILLISECOND;
        spent += taken;
    } while (builds < options->repeats && spent + spent / builds < options->time_ns);
    entrant->build_ms = nidsd_bench_spread_of(times, builds);
    if (!nidsd_scratch_fit(&entrant->scratch, entrant->matcher)) {
        nidsd_error_memory(&entrant->error);
        dismiss(entrant);
    }
}

static void dismiss_all(struct nidsd_bench_lineup *lineup)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(lineup->entrants); i++)
        dismiss(&lineup->entrants[i]);
}

void nidsd_bench_lineup_build(struct nidsd_bench_lineup *lineup,
                              const struct nidsd_pattern *patterns, size_t count)
{
    const struct nidsd_bench_options *options = lineup->options;
    dismiss_all(lineup);
    for (size_t i = 0; i < options->matcher_count; i++)
        build(&lineup->entrants[i], options->matchers[i], options, patterns, count);
}

/* The engine asks for payloads before their turn too. Here they follow each other in memory. */
static void scan(struct nidsd_bench_entrant *entrant, struct nidsd_slice payload,
                 nidsd_hit_callback *callback, void *user)
{
    for (size_t at = 0; at < nidsd_min(payload.length, PREFETCH_LEAD); at += NIDSD_CACHE_LINE)
        __builtin_prefetch(payload.data + PREFETCH_LEAD + at);
    entrant->matcher->ops->scan(entrant->matcher, &entrant->scratch, 0, payload, callback, user);
}

/* A sum does not depend on the order, and unlike XOR it shows a hit that comes twice more. */
static void sum_hit(void *user, uint32_t pattern, size_t end)
{
    struct nidsd_bench_result *result = user;
    uint64_t hash = nidsd_hash_word(0, result->covered + 1);
    result->checksum += nidsd_hash_word(nidsd_hash_word(hash, pattern), end);
    result->hits++;
}

static void warm_up(struct trial *trial, uint64_t time_ns)
{
    struct nidsd_bench_result *result = trial->result;
    uint64_t start = now();
    uint64_t taken;
    do {
        scan(trial->entrant, trial->payloads->items[result->covered], sum_hit, result);
        trial->checksums[result->covered++] = result->checksum;
        taken = now() - start;
    } while (result->covered < trial->payloads->count && taken < time_ns);
    trial->batch = 1 + NS_BETWEEN_CLOCK_READS * result->covered / (taken + 1);
}

static void count_hit(void *user, uint32_t pattern, size_t end)
{
    ++*(uint64_t *)user;
}

/* Returns Gbit/s. */
static double scan_for(struct trial *trial, uint64_t time_ns)
{
    const struct nidsd_slice *payloads = trial->payloads->items;
    const size_t count = trial->payloads->count;
    size_t next = trial->next;
    uint64_t hits = 0;
    uint64_t bytes = 0;
    uint64_t start = now();
    uint64_t taken;
    do {
        for (size_t left = trial->batch; left; left--) {
            scan(trial->entrant, payloads[next], count_hit, &hits);
            bytes += payloads[next].length;
            next = next + 1 < count ? next + 1 : 0;
        }
        taken = now() - start;
    } while (taken <= time_ns);
    trial->next = next;
    return 8 * (double)bytes / (double)taken;
}

static void take_turns(struct trial *trials, size_t count,
                       const struct nidsd_bench_options *options)
{
    uint64_t turn_ns = options->time_ns / 2 / options->repeats;
    uint64_t untimed_ns = turn_ns / UNTIMED_SHARE;
    for (size_t repeat = 0; repeat < options->repeats; repeat++) {
        for (size_t i = 0; i < count; i++) {
            struct trial *trial = &trials[(repeat + i) % count];
            scan_for(trial, untimed_ns);
            trial->gbps[repeat] = scan_for(trial, turn_ns - untimed_ns);
        }
    }
    for (size_t i = 0; i < count; i++)
        trials[i].result->gbps = nidsd_bench_spread_of(trials[i].gbps, options->repeats);
}

/* The one that came furthest, so that it has every other's prefix. */
static const struct trial *choose_reference(const struct trial *trials, size_t count,
                                            const struct nidsd_bench_result *preferred)
{
    const struct trial *reference = trials;
    for (const struct trial *trial = trials; trial < trials + count; trial++) {
        int order = NIDSD_COMPARE(trial->result->covered, reference->result->covered);
        if (order > 0 || (order == 0 && trial->result == preferred))
            reference = trial;
    }
    return reference;
}

static void compare(const struct trial *trial, const struct trial *reference)
{
    trial->result->check = NIDSD_BENCH_SAME;
    for (size_t packet = 0; packet < trial->result->covered; packet++) {
        if (trial->checksums[packet] != reference->checksums[packet]) {
            trial->result->check = NIDSD_BENCH_DIFFERENT;
            trial->result->first_difference = packet;
            return;
        }
    }
}

static void run_trials(struct trial *trials, size_t count,
                       const struct nidsd_bench_options *options,
                       struct nidsd_bench_case *bench_case)
{
    for (size_t i = 0; i < count; i++)
        warm_up(&trials[i], options->time_ns / 2);
    int baseline = nidsd_bench_baseline(options);
    const struct trial *reference =
        choose_reference(trials, count, baseline < 0 ? NULL : &bench_case->results[baseline]);
    bench_case->reference = reference->result - bench_case->results;
    for (size_t i = 0; count > 1 && i < count; i++)
        compare(&trials[i], reference);
    take_turns(trials, count, options);
}

bool nidsd_bench_lineup_measure(struct nidsd_bench_lineup *lineup,
                                const struct nidsd_bench_payloads *payloads,
                                struct nidsd_bench_case *bench_case)
{
    bench_case->packets = payloads->count;
    bench_case->bytes = payloads->bytes;
    struct trial trials[NIDSD_BENCH_MAX_LIST];
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < lineup->options->matcher_count; i++) {
        struct nidsd_bench_entrant *entrant = &lineup->entrants[i];
        struct nidsd_bench_result *result = &bench_case->results[i];
        if (!entrant->matcher) {
            const char *error =
                nidsd_arena_text(&lineup->errors, nidsd_slice_text(entrant->error.text));
            *result = (struct nidsd_bench_result){ NIDSD_BENCH_FAILED, error };
            ok = error != NULL;
            continue;
        }
        *result = (struct nidsd_bench_result){
            .check = NIDSD_BENCH_UNCOMPARED,
            .built_as = entrant->matcher->ops,
            .build_ms = entrant->build_ms,
            .memory = nidsd_matcher_memory(entrant->matcher),
        };
        uint64_t *checksums = calloc(payloads->count, sizeof(*checksums));
        trials[count++] = (struct trial){ entrant, result, payloads, checksums };
        ok = checksums != NULL;
    }
    if (ok && count)
        run_trials(trials, count, lineup->options, bench_case);
    for (size_t i = 0; i < count; i++)
        free(trials[i].checksums);
    return ok;
}

void nidsd_bench_lineup_release(struct nidsd_bench_lineup *lineup)
{
    dismiss_all(lineup);
    nidsd_arena_release(&lineup->errors);
}
