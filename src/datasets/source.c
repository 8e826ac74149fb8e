#include "datasets/source.h"

#include "base/error.h"

struct reading {
    struct nidsd_source *source;
    nidsd_line_fn *take; /* NULL to keep all the bytes */
    void *user;
    struct nidsd_json *pending; /* the start of a line that the next piece continues */
    uint64_t size;
    bool failed;
    struct nidsd_error failure;
};

enum nidsd_entry_outcome nidsd_entry_lacks(struct nidsd_error *cause, const char *expected)
{
    nidsd_error_set(cause, NIDSD_ERR_INVALID, "expected %s", expected);
    return NIDSD_ENTRY_BAD;
}

bool nidsd_source_count(struct nidsd_source *source, const char *unit, size_t number,
                        enum nidsd_entry_outcome outcome, struct nidsd_error *cause)
{
    source->good += outcome == NIDSD_ENTRY_GOOD;
    source->bad += outcome == NIDSD_ENTRY_BAD;
    if (outcome == NIDSD_ENTRY_GOOD || outcome == NIDSD_ENTRY_NONE ||
        (outcome == NIDSD_ENTRY_BAD && source->bad > 1))
        return true;
    nidsd_error_prefix(cause, "%s%s%zu", source->name, unit, number);
    source->remark = *cause;
    return outcome != NIDSD_ENTRY_FATAL;
}

bool nidsd_source_conclude(struct nidsd_source *source, struct nidsd_error *err)
{
    struct nidsd_error *remark = &source->remark;
    if (source->bad && !source->good)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s; the file has no valid entry",
                               remark->text);
    if (source->bad)
        nidsd_error_set(remark, NIDSD_ERR_INVALID, "%s; %zu of %zu entries left out", remark->text,
                        source->bad, source->bad + source->good);
    return true;
}

static bool take_line(struct reading *reading, struct nidsd_slice line)
{
    struct nidsd_source *source = reading->source;
    bool too_long = line.length > NIDSD_MAX_DATA_LINE;
    if (source->lines++ == 0)
        line = nidsd_source_unmarked(line);
    if (!source->verbatim)
        line = nidsd_slice_trim(line);
    enum nidsd_entry_outcome outcome;
    if (too_long)
        outcome = nidsd_entry_lacks(&reading->failure, "a line of at most 128 KiB");
    else if (source->verbatim || (line.length && line.data[0] != '#'))
        outcome = reading->take(reading->user, line, &reading->failure);
    else
        return true;
    return nidsd_source_count(source, ":", source->lines, outcome, &reading->failure);
}

/* Keeps no more of a line than shows that it is too long. */
static bool hold(struct reading *reading, struct nidsd_slice part)
{
    struct nidsd_json *pending = reading->pending;
    if (reading->take)
        part = nidsd_slice_first(part, NIDSD_MAX_DATA_LINE + 1 - pending->length);
    nidsd_json_raw(pending, part.data, part.length);
    return !pending->failed || nidsd_error_memory(&reading->failure);
}

static bool take_pending(struct reading *reading)
{
    struct nidsd_slice line = nidsd_slice_of(reading->pending->data, reading->pending->length);
    reading->pending->length = 0;
    return take_line(reading, line);
}

static bool take_piece(struct reading *reading, struct nidsd_slice piece)
{
    reading->size += piece.length;
    if (reading->size > reading->source->size_limit)
        return nidsd_error_set(&reading->failure, NIDSD_ERR_INVALID,
                               "%s: the file is larger than %llu bytes", reading->source->name,
                               (unsigned long long)reading->source->size_limit);
    while (reading->take) {
        struct nidsd_slice line = nidsd_slice_first(piece, nidsd_slice_find(piece, '\n'));
        if (line.length == piece.length)
            break;
        if (reading->pending->length ? !hold(reading, line) || !take_pending(reading)
                                     : !take_line(reading, line))
            return false;
        piece = nidsd_slice_after(piece, line.length + 1);
    }
    return hold(reading, piece);
}

static bool receive(void *user, const void *bytes, size_t length)
{
    struct reading *reading = user;
    reading->failed = reading->failed || !take_piece(reading, nidsd_slice_of(bytes, length));
    return !reading->failed;
}

static bool run(struct reading *reading, struct nidsd_error *err)
{
    const struct nidsd_source *source = reading->source;
    if (!source->reader)
        return nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED, "%s: this program reads no lists",
                               source->name);
    bool read = source->reader(source->user, source->place, source->name, source->rules_name,
                               receive, reading, err);
    if (read && !reading->failed && reading->take)
        reading->failed = !take_pending(reading);
    if (reading->failed)
        *err = reading->failure;
    return read && !reading->failed;
}

bool nidsd_source_lines(struct nidsd_source *source, nidsd_line_fn *take, void *user,
                        struct nidsd_error *err)
{
    struct nidsd_json pending = { 0 };
    source->lines = 0;
    bool read = run(&(struct reading){ source, take, user, &pending }, err);
    nidsd_json_release(&pending);
    return read && nidsd_source_conclude(source, err);
}

bool nidsd_source_whole(struct nidsd_source *source, struct nidsd_json *bytes,
                        struct nidsd_error *err)
{
    return run(&(struct reading){ .source = source, .pending = bytes }, err);
}
