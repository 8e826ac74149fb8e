/* Hyperscan's literal engine, with one database for each group. */
#include <errno.h>
#include <hs.h>
#include <stdlib.h>

#include "base/error.h"
#include "matchers/matcher.h"

extern const struct nidsd_matcher_ops nidsd_matcher_hyperscan;

enum {
    LONGEST_FINAL_RUN = 32,
    ESCAPE_SIZE = 4, /* \xNN */
    SMALLEST_PAGE = 4096,
    /* On AVX-512 VBMI, Hyperscan 5.4.0 may load a few bytes beyond the buffer's end. */
    OVERREAD = 16,
};

/*
 * Hyperscan 5.4.0 misses a literal that ends in a longer run of one byte. It is given the literal
 * without the excess, which is compared here.
 */
struct excess {
    uint16_t length;
    uint8_t byte; /* with the case bit set */
    uint8_t case_bit;
};

struct hyperscan {
    struct nidsd_matcher head;
    hs_database_t *databases[NIDSD_MATCHER_GROUPS]; /* NULL for an empty group */
    struct excess *excesses;                        /* by pattern; NULL if none has any */
};

struct columns {
    const char **bytes;
    size_t *lengths;
    unsigned *flags;
    unsigned *ids;
};

static struct excess excess_of(const struct nidsd_pattern *pattern)
{
    uint8_t last = pattern->bytes[pattern->length - 1];
    uint8_t case_bit = nidsd_pattern_is_nocase(pattern) && nidsd_is_letter(last) ? 0x20 : 0;
    size_t run = 1;
    while (run < pattern->length &&
           (pattern->bytes[pattern->length - 1 - run] | case_bit) == (last | case_bit))
        run++;
    return (struct excess){ run - nidsd_min(run, LONGEST_FINAL_RUN), last | case_bit, case_bit };
}

static bool note_excesses(struct hyperscan *hyperscan, const struct nidsd_pattern *patterns,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct excess excess = excess_of(&patterns[i]);
        if (excess.length == 0)
            continue;
        if (!hyperscan->excesses)
            hyperscan->excesses = calloc(count, sizeof(excess));
        if (!hyperscan->excesses)
            return false;
        hyperscan->excesses[i] = excess;
    }
    return true;
}

static char *put_expression(char *out, const char *bytes, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = bytes[i];
        char escape[ESCAPE_SIZE] = { '\\', 'x', digits[byte >> 4], digits[byte & 0xf] };
        out = mempcpy(out, escape, sizeof(escape));
    }
    *out++ = '\0';
    return out;
}

/* Hyperscan 5.4.2 takes a literal that begins with a zero for empty, but not its regex. */
static hs_error_t compile_as_expressions(const struct columns *columns, unsigned members,
                                         hs_database_t **database, hs_compile_error_t **failure)
{
    size_t size = members;
    for (unsigned i = 0; i < members; i++)
        size += ESCAPE_SIZE * columns->lengths[i];
    char *texts = malloc(size);
    if (!texts)
        return HS_NOMEM;
    char *next = texts;
    for (unsigned i = 0; i < members; i++) {
        const char *literal = columns->bytes[i];
        columns->bytes[i] = next;
        next = put_expression(next, literal, columns->lengths[i]);
    }
    hs_error_t status = hs_compile_multi(columns->bytes, columns->flags, columns->ids, members,
                                         HS_MODE_BLOCK, NULL, database, failure);
    free(texts);
    return status;
}

static bool compile(const struct columns *columns, unsigned members, hs_database_t **database,
                    struct nidsd_error *err)
{
    hs_compile_error_t *failure = NULL;
    errno = 0;
    hs_error_t status =
        hs_compile_lit_multi(columns->bytes, columns->flags, columns->ids, columns->lengths,
                             members, HS_MODE_BLOCK, NULL, database, &failure);
    if (failure && failure->expression >= 0 && columns->bytes[failure->expression][0] == 0) {
        hs_free_compile_error(failure);
        failure = NULL;
        status = compile_as_expressions(columns, members, database, &failure);
    }
    if (status == HS_SUCCESS)
        return true;
    if (errno == ENOMEM)
        nidsd_error_memory(err);
    else
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "Hyperscan: %s",
                        failure ? failure->message : "failed");
    hs_free_compile_error(failure);
    return false;
}

static bool compile_group(const struct nidsd_pattern *patterns, size_t count, unsigned group,
                          const struct columns *columns, hs_database_t **database,
                          struct nidsd_error *err)
{
    unsigned members = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(patterns[i].groups >> group & 1))
            continue;
        columns->bytes[members] = (const char *)patterns[i].bytes;
        columns->lengths[members] = patterns[i].length - excess_of(&patterns[i]).length;
        columns->flags[members] = nidsd_pattern_is_nocase(&patterns[i]) ? HS_FLAG_CASELESS : 0;
        columns->ids[members++] = i;
    }
    return members == 0 || compile(columns, members, database, err);
}

static void free_matcher(struct nidsd_matcher *matcher)
{
    struct hyperscan *hyperscan = (struct hyperscan *)matcher;
    for (size_t group = 0; group < NIDSD_MATCHER_GROUPS; group++)
        hs_free_database(hyperscan->databases[group]);
    free(hyperscan->excesses);
    free(hyperscan);
}

static struct nidsd_matcher *build(const struct nidsd_pattern *patterns, size_t count,
                                   struct nidsd_error *err)
{
    struct hyperscan *hyperscan = calloc(1, sizeof(*hyperscan));
    struct columns columns = {
        calloc(count + 1, sizeof(*columns.bytes)),
        calloc(count + 1, sizeof(*columns.lengths)),
        calloc(count + 1, sizeof(*columns.flags)),
        calloc(count + 1, sizeof(*columns.ids)),
    };
    bool ok = hyperscan && columns.bytes && columns.lengths && columns.flags && columns.ids &&
              note_excesses(hyperscan, patterns, count);
    if (!ok)
        nidsd_error_memory(err);
    for (unsigned group = 0; ok && group < NIDSD_MATCHER_GROUPS; group++)
        ok = compile_group(patterns, count, group, &columns, &hyperscan->databases[group], err);
    free(columns.bytes);
    free(columns.lengths);
    free(columns.flags);
    free(columns.ids);
    if (!ok) {
        if (hyperscan)
            free_matcher(&hyperscan->head);
        return NULL;
    }
    hyperscan->head = (struct nidsd_matcher){ &nidsd_matcher_hyperscan, sizeof(*hyperscan) };
    if (hyperscan->excesses)
        hyperscan->head.memory += count * sizeof(*hyperscan->excesses);
    for (size_t group = 0; group < NIDSD_MATCHER_GROUPS; group++) {
        size_t size;
        if (hyperscan->databases[group] &&
            hs_database_size(hyperscan->databases[group], &size) == HS_SUCCESS)
            hyperscan->head.memory += size;
    }
    return &hyperscan->head;
}

static void free_scratch(void *state)
{
    hs_free_scratch(state);
}

static bool fit_scratch(const struct nidsd_matcher *matcher, struct nidsd_scratch *scratch)
{
    const struct hyperscan *hyperscan = (const struct hyperscan *)matcher;
    hs_scratch_t *grown = scratch->state;
    bool ok = true;
    for (size_t group = 0; ok && group < NIDSD_MATCHER_GROUPS; group++) {
        if (hyperscan->databases[group])
            ok = hs_alloc_scratch(hyperscan->databases[group], &grown) == HS_SUCCESS;
    }
    *scratch = (struct nidsd_scratch){ grown, free_scratch };
    return ok;
}

struct receiver {
    nidsd_hit_callback *callback;
    void *user;
    const struct excess *excesses;
    struct nidsd_slice data;
    size_t start;    /* of the part that is being scanned */
    size_t reported; /* hits that end this early are known already */
};

static int on_hit(unsigned id, unsigned long long from, unsigned long long to, unsigned flags,
                  void *context)
{
    const struct receiver *receiver = context;
    to += receiver->start;
    if (to <= receiver->reported)
        return 0;
    struct excess excess = receiver->excesses ? receiver->excesses[id] : (struct excess){ 0 };
    for (size_t at = to; at < to + excess.length; at++) {
        if (at == receiver->data.length ||
            (receiver->data.data[at] | excess.case_bit) != excess.byte)
            return 0;
    }
    receiver->callback(receiver->user, id, to + excess.length);
    return 0;
}

/* The next page may not be mapped, so the last hits are looked for in a copy of the data's end. */
static void scan_at_page_end(const hs_database_t *database, hs_scratch_t *scratch,
                             struct receiver *receiver)
{
    struct nidsd_slice data = receiver->data;
    char copy[NIDSD_MAX_PATTERN_LENGTH + 2 * OVERREAD];
    size_t copied = nidsd_min(data.length, sizeof(copy) - OVERREAD);
    if (copied < data.length) {
        hs_scan(database, nidsd_slice_chars(data), data.length - OVERREAD, 0, scratch, on_hit,
                receiver);
        receiver->reported = data.length - OVERREAD;
        receiver->start = data.length - copied;
    }
    memcpy(copy, data.data + receiver->start, copied);
    hs_scan(database, copy, copied, 0, scratch, on_hit, receiver);
}

static void scan(const struct nidsd_matcher *matcher, struct nidsd_scratch *scratch, unsigned group,
                 struct nidsd_slice data, nidsd_hit_callback *callback, void *user)
{
    const struct hyperscan *hyperscan = (const struct hyperscan *)matcher;
    const hs_database_t *database = hyperscan->databases[group];
    struct receiver receiver = { callback, user, hyperscan->excesses, data };
    if (!database || data.length == 0)
        return;
    if (-(uintptr_t)(data.data + data.length) % SMALLEST_PAGE < OVERREAD)
        scan_at_page_end(database, scratch->state, &receiver);
    else
        hs_scan(database, nidsd_slice_chars(data), data.length, 0, scratch->state, on_hit,
                &receiver);
}

static bool is_available(void)
{
    return hs_valid_platform() == HS_SUCCESS;
}

const struct nidsd_matcher_ops nidsd_matcher_hyperscan = {
    .names = "hyperscan|hs",
    .is_available = is_available,
    .build = build,
    .free = free_matcher,
    .fit_scratch = fit_scratch,
    .scan = scan,
};
