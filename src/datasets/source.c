#include "datasets/source.h"

#include "base/error.h"

struct reading {
    struct nidsd_source *source;
    nidsd_line_fn *take; /* NULL to keep all the bytes */
    void *user;
    struct nidsd_json *pending; /* the start of a line that the next piece continues */
    uint64_t size;
    enum {
        ENDS_UNKNOWN,
        ENDS_IN_FEEDS,
        ENDS_IN_RETURNS, /* or feeds */
    } line_ends;         /* as the first line shows */
    bool after_return;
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

bool nidsd_source_check_narrow(struct nidsd_slice start, struct nidsd_error *cause)
{
    return (!nidsd_slice_starts(start, "\xff\xfe") && !nidsd_slice_starts(start, "\xfe\xff")) ||
           nidsd_error_set(cause, NIDSD_ERR_INVALID, "the file is in UTF-16; save it as UTF-8");
}

uint8_t nidsd_cell_separator(struct nidsd_slice line)
{
    if (nidsd_slice_find(line, ',') < line.length)
        return ',';
    return nidsd_slice_find(line, ';') < line.length ? ';' : '\t';
}

struct nidsd_slice nidsd_cell_next(struct nidsd_slice *rest, uint8_t separator)
{
    struct nidsd_slice cell = nidsd_slice_trim(nidsd_slice_split(rest, separator));
    if (cell.length < 2 || cell.data[0] != '"' || cell.data[cell.length - 1] != '"')
        return cell;
    return nidsd_slice_of(cell.data + 1, cell.length - 2);
}

/* A spreadsheet pads short and empty rows with separators. */
static struct nidsd_slice without_padding(struct nidsd_slice line)
{
    while (line.length && (line.data[line.length - 1] == ',' || line.data[line.length - 1] == ';'))
        line.length--;
    return line;
}

static bool take_line(struct reading *reading, struct nidsd_slice line)
{
    struct nidsd_source *source = reading->source;
    bool too_long = line.length > NIDSD_MAX_DATA_LINE;
    bool wide = source->lines++ == 0 && !nidsd_source_check_narrow(line, &reading->failure);
    line = nidsd_source_unmarked(line); /* files that were joined have several marks */
    if (!source->verbatim)
        line = without_padding(nidsd_slice_trim(line));
    enum nidsd_entry_outcome outcome;
    if (wide)
        outcome = NIDSD_ENTRY_FATAL;
    else if (too_long)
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

/* Byte by byte: the first line, and all of a file whose lines end in returns. */
static bool take_byte(struct reading *reading, const uint8_t *byte)
{
    bool lone_return = reading->after_return && *byte != '\n' && *byte != '\r';
    reading->after_return = *byte == '\r';
    if (reading->line_ends == ENDS_UNKNOWN && (lone_return || *byte == '\n'))
        reading->line_ends = lone_return ? ENDS_IN_RETURNS : ENDS_IN_FEEDS;
    if ((lone_return || *byte == '\n') && !take_pending(reading))
        return false;
    return *byte == '\n' || hold(reading, nidsd_slice_of(byte, 1));
}

static bool take_piece(struct reading *reading, struct nidsd_slice piece)
{
    reading->size += piece.length;
    if (reading->size > reading->source->size_limit)
        return nidsd_error_set(&reading->failure, NIDSD_ERR_INVALID,
                               "%s: the file is larger than %llu bytes", reading->source->name,
                               (unsigned long long)reading->source->size_limit);
    for (; reading->take && piece.length && reading->line_ends != ENDS_IN_FEEDS;
         piece = nidsd_slice_after(piece, 1)) {
        if (!take_byte(reading, piece.data))
            return false;
    }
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
