#include "daemon/bench/options.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

enum {
    MAX_PATTERNS = 1000000,
    MAX_SIZE = 65535,
    MIN_BYTES = 1 << 10,
    MAX_BYTES = 1 << 30,
    MAX_SECONDS = 3600,
    DEFAULT_REPEATS = 7,
    DEFAULT_MILLISECONDS = 300,
    DEFAULT_BYTES = 8 << 20,
};

const char *const nidsd_bench_data_names[] = { "random", "text", "near-miss", "capture" };

bool nidsd_bench_list_has(const struct nidsd_bench_list *list, uint32_t number)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == number)
            return true;
    }
    return false;
}

void nidsd_bench_list_add(struct nidsd_bench_list *list, uint32_t number)
{
    if (nidsd_bench_list_has(list, number) || list->count == NIDSD_COUNT_OF(list->items))
        return;
    size_t at = list->count++;
    for (; at && list->items[at - 1] > number; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = number;
}

static bool read_number(struct nidsd_slice word, uint32_t most, uint32_t *number)
{
    uint64_t value;
    if (!nidsd_text_unsigned(word, 10, &value) || value < 1 || value > most)
        return false;
    *number = value;
    return true;
}

static bool read_count(struct nidsd_slice word, uint32_t *count)
{
    *count = NIDSD_BENCH_OWN_COUNT;
    return nidsd_slice_is(word, "rules") || read_number(word, MAX_PATTERNS, count);
}

static bool read_size(struct nidsd_slice word, uint32_t *size)
{
    return read_number(word, MAX_SIZE, size);
}

static bool read_data(struct nidsd_slice word, uint32_t *data)
{
    for (*data = 0; *data < NIDSD_BENCH_DATA_COUNT; ++*data) {
        if (nidsd_slice_is(word, nidsd_bench_data_names[*data]))
            return true;
    }
    return false;
}

static bool read_list(struct nidsd_bench_list *list, const char *text,
                      bool (*read_item)(struct nidsd_slice word, uint32_t *item))
{
    struct nidsd_slice rest = nidsd_slice_text(text);
    while (rest.length) {
        uint32_t item;
        if (!read_item(nidsd_slice_trim(nidsd_slice_split(&rest, ',')), &item))
            return false;
        nidsd_bench_list_add(list, item);
    }
    return list->count <= NIDSD_BENCH_MAX_LIST;
}

static bool read_seconds(const char *text, uint64_t *time_ns)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.001 && seconds <= MAX_SECONDS))
        return false;
    *time_ns = llround(seconds * NIDSD_SECOND);
    return true;
}

static bool read_bytes(const char *text, uint64_t *bytes)
{
    return nidsd_text_size(nidsd_slice_text(text), bytes) && *bytes >= MIN_BYTES &&
           *bytes <= MAX_BYTES;
}

bool nidsd_bench_options_apply(struct nidsd_bench_options *options, enum nidsd_bench_flag flag,
                               const char *text, struct nidsd_error *err)
{
    const enum nidsd_error_code invalid = NIDSD_ERR_INVALID;
    switch (flag) {
    case NIDSD_BENCH_FLAG_PATTERNS:
        return read_list(&options->patterns, text, read_count) ||
               nidsd_error_set(err, invalid,
                               "--bench-patterns takes up to %d counts from 1 to %d, such as "
                               "10,1000,rules, not '%s'",
                               NIDSD_BENCH_MAX_LIST, MAX_PATTERNS, text);
    case NIDSD_BENCH_FLAG_SIZES:
        return read_list(&options->sizes, text, read_size) ||
               nidsd_error_set(err, invalid,
                               "--bench-sizes takes up to %d sizes from 1 to %d, such as 64,1500, "
                               "not '%s'",
                               NIDSD_BENCH_MAX_LIST, MAX_SIZE, text);
    case NIDSD_BENCH_FLAG_DATA:
        return read_list(&options->data, text, read_data) ||
               nidsd_error_set(err, invalid,
                               "--bench-data takes some of random,text,near-miss,capture, not '%s'",
                               text);
    case NIDSD_BENCH_FLAG_ALL_LITERALS:
        options->all_literals = true;
        return true;
    case NIDSD_BENCH_FLAG_REPEATS:
        return read_number(nidsd_slice_text(text), NIDSD_BENCH_MAX_REPEATS, &options->repeats) ||
               nidsd_error_set(err, invalid,
                               "--bench-repeats takes a number from 1 to %d, not '%s'",
                               NIDSD_BENCH_MAX_REPEATS, text);
    case NIDSD_BENCH_FLAG_SECONDS:
        return read_seconds(text, &options->time_ns) ||
               nidsd_error_set(err, invalid,
                               "--bench-seconds takes a number from 0.001 to %d, not '%s'",
                               MAX_SECONDS, text);
    case NIDSD_BENCH_FLAG_BYTES:
        return read_bytes(text, &options->bytes) ||
               nidsd_error_set(err, invalid, "--bench-bytes takes a size from 1kb to 1gb, not '%s'",
                               text);
    default:
        options->paths[flag - NIDSD_BENCH_FLAG_JSON] = text ? text : "-";
        return true;
    }
}

static void add_matcher(struct nidsd_bench_options *options, const struct nidsd_matcher_ops *ops)
{
    for (size_t i = 0; i < options->matcher_count; i++) {
        if (options->matchers[i] == ops)
            return;
    }
    if (options->matcher_count < NIDSD_COUNT_OF(options->matchers))
        options->matchers[options->matcher_count++] = ops;
}

bool nidsd_bench_options_add_matchers(struct nidsd_bench_options *options, const char *names,
                                      struct nidsd_error *err)
{
    struct nidsd_slice rest = nidsd_slice_text(names);
    while (rest.length) {
        struct nidsd_slice word = nidsd_slice_trim(nidsd_slice_split(&rest, ','));
        char name[100];
        snprintf(name, sizeof(name), "%.*s", NIDSD_SLICE_ARGS(word));
        const struct nidsd_matcher_ops *ops = nidsd_matcher_find(name, err);
        if (!ops)
            return false;
        add_matcher(options, ops);
    }
    return true;
}

/* The width that "simd" stands for on this processor, which shows in what it builds. */
static const struct nidsd_matcher_ops *width_of_simd(void)
{
    struct nidsd_error unused;
    struct nidsd_matcher *matcher = nidsd_matcher_new("simd", NULL, 0, &unused);
    const struct nidsd_matcher_ops *width = matcher ? matcher->ops : NULL;
    nidsd_matcher_free(matcher);
    return width;
}

static void add_default_matchers(struct nidsd_bench_options *options)
{
    const struct nidsd_matcher_ops *duplicate = width_of_simd();
    for (size_t i = 0; nidsd_matchers[i]; i++) {
        const struct nidsd_matcher_ops *ops = nidsd_matchers[i];
        bool runs_here = !ops->is_available || ops->is_available();
        if (runs_here && ops != duplicate && !nidsd_slice_is(nidsd_matcher_name(ops), "auto"))
            add_matcher(options, ops);
    }
}

static bool has_shared_path(const struct nidsd_bench_options *options)
{
    for (size_t i = 0; i < NIDSD_BENCH_FORMAT_COUNT; i++) {
        for (size_t j = 0; options->paths[i] && j < i; j++) {
            if (options->paths[j] && strcmp(options->paths[i], options->paths[j]) == 0)
                return true;
        }
    }
    return false;
}

static const char *find_conflict(const struct nidsd_bench_options *options, bool has_rules,
                                 bool has_captures)
{
    bool lists_capture = nidsd_bench_list_has(&options->data, NIDSD_BENCH_CAPTURE);
    if (lists_capture && !has_captures)
        return "--bench-data capture needs a capture; give one with -r";
    if (has_captures && options->data.count && !lists_capture)
        return "-r would go unused; add capture to --bench-data";
    if (lists_capture && options->data.count == 1 && options->sizes.count)
        return "--bench-sizes is for generated data; a capture's payloads keep their own sizes";
    if (!has_rules && nidsd_bench_list_has(&options->patterns, NIDSD_BENCH_OWN_COUNT))
        return "--bench-patterns rules needs rules; give them with -S";
    if (!has_rules && options->all_literals)
        return "--bench-all-literals needs rules; give them with -S";
    if (has_shared_path(options))
        return "--json, --csv and --plot each need a file of their own";
    return NULL;
}

bool nidsd_bench_options_finish(struct nidsd_bench_options *options, bool has_rules,
                                bool has_captures, struct nidsd_error *err)
{
    const char *conflict = find_conflict(options, has_rules, has_captures);
    if (conflict)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s", conflict);
    if (options->matcher_count == 0)
        add_default_matchers(options);
    if (options->repeats == 0)
        options->repeats = DEFAULT_REPEATS;
    if (options->time_ns == 0)
        options->time_ns = DEFAULT_MILLISECONDS * NIDSD_MILLISECOND;
    if (options->bytes == 0)
        options->bytes = DEFAULT_BYTES;
    return true;
}
