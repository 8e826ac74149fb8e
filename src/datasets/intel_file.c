/* Zeek's intel format: a line that names the columns, then an indicator a line, with tabs. */
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "datasets/intel.h"

enum column {
    INDICATOR,
    TYPE,
    SOURCE,
    DESCRIPTION,
    URL,
    IF_IN,
    DO_NOTICE,
    WHITELIST,
    COLUMNS,
};

enum {
    MAX_FIELDS = 256,
    MAX_TEXT = 1024, /* of a source, a description or a URL; the rest is cut off */
    MAX_REMARKS = 10,
};

static const char column_names[] = "indicator|indicator_type|meta.source|meta.desc|meta.url|"
                                   "meta.if_in|meta.do_notice|meta.whitelist";

struct reading {
    struct nidsd_intel *intel;
    struct nidsd_source *source;
    nidsd_remark_fn *remark;
    void *user;
    size_t remarks;
    size_t field_count;           /* 0 before the header */
    int8_t column_of[MAX_FIELDS]; /* -1 for one that we do not use */
    struct nidsd_intel_item item; /* the last line's, whose texts the next is likely to repeat */
    uint8_t room[NIDSD_MAX_INDICATOR + 1];
};

static enum nidsd_entry_outcome refuse_header(struct nidsd_error *cause, const char *expected)
{
    nidsd_entry_lacks(cause, expected);
    return NIDSD_ENTRY_FATAL;
}

static enum nidsd_entry_outcome take_header(struct reading *reading, struct nidsd_slice names,
                                            struct nidsd_error *cause)
{
    bool named[COLUMNS] = { false };
    for (reading->field_count = 0; names.length; reading->field_count++) {
        if (reading->field_count == MAX_FIELDS)
            return refuse_header(cause, "at most 256 fields");
        struct nidsd_slice name = nidsd_slice_trim(nidsd_slice_split(&names, '\t'));
        int column = nidsd_text_choice(name, column_names);
        reading->column_of[reading->field_count] = (int8_t)column;
        if (column >= 0)
            named[column] = true;
    }
    if (!named[INDICATOR] || !named[TYPE])
        return refuse_header(cause,
                             "#fields, indicator and indicator_type, with tabs between them");
    return NIDSD_ENTRY_NONE;
}

/* A field that is unset or absent comes out empty. False if there are more than the header names.
 */
static bool split_fields(const struct reading *reading, struct nidsd_slice line,
                         struct nidsd_slice fields[COLUMNS])
{
    for (size_t i = 0; i < reading->field_count; i++) {
        struct nidsd_slice field = nidsd_slice_trim(nidsd_slice_split(&line, '\t'));
        if (reading->column_of[i] >= 0 && !nidsd_slice_is(field, "-") &&
            !nidsd_slice_is(field, "(empty)"))
            fields[reading->column_of[i]] = field;
    }
    return nidsd_slice_trim(line).length == 0;
}

/* Turns each \xNN into its byte, for as much of the field as the room takes. */
static struct nidsd_slice unescape(struct reading *reading, struct nidsd_slice field)
{
    size_t length = 0;
    for (size_t i = 0; i < field.length && length < sizeof(reading->room); i++) {
        const uint8_t *at = field.data + i;
        bool is_escape = field.length - i >= 4 && at[0] == '\\' && at[1] == 'x' &&
                         nidsd_hex_value(at[2]) >= 0 && nidsd_hex_value(at[3]) >= 0;
        reading->room[length++] =
            is_escape ? nidsd_hex_value(at[2]) * 16 + nidsd_hex_value(at[3]) : at[0];
        if (is_escape)
            i += 3;
    }
    return nidsd_slice_of(reading->room, length);
}

/* *kept is the last line's text. False for want of memory. */
static bool keep_text(struct reading *reading, struct nidsd_slice field, const char **kept)
{
    struct nidsd_slice text = nidsd_slice_first(unescape(reading, field), MAX_TEXT);
    if (text.length == 0)
        *kept = NULL;
    else if (!*kept || !nidsd_slice_is(text, *kept))
        *kept = nidsd_arena_text(&reading->intel->arena, text);
    return text.length == 0 || *kept;
}

static bool parse_bool(struct nidsd_slice field, bool fallback, bool *value)
{
    int choice = field.length ? nidsd_text_choice(field, "F|T|0|1|false|true") : fallback;
    *value = choice % 2 == 1;
    return choice >= 0;
}

static enum nidsd_entry_outcome take_indicator(struct reading *reading, struct nidsd_slice line,
                                               struct nidsd_error *cause)
{
    struct nidsd_slice fields[COLUMNS] = { 0 };
    struct nidsd_intel_item *item = &reading->item;
    if (!split_fields(reading, line, fields))
        return nidsd_entry_lacks(cause, "no more fields than #fields names");
    item->type = nidsd_intel_type_named(fields[TYPE]);
    if (item->type == NIDSD_INTEL_TYPES)
        return nidsd_entry_lacks(cause, "a known indicator_type, and tabs between the fields");
    if (!parse_bool(fields[DO_NOTICE], true, &item->do_notice) ||
        !parse_bool(fields[WHITELIST], false, &item->whitelist))
        return nidsd_entry_lacks(cause, "T or F in meta.do_notice and meta.whitelist");
    if (!keep_text(reading, fields[SOURCE], &item->source) ||
        !keep_text(reading, fields[DESCRIPTION], &item->description) ||
        !keep_text(reading, fields[URL], &item->url) ||
        !keep_text(reading, fields[IF_IN], &item->if_in)) {
        nidsd_error_memory(cause);
        return NIDSD_ENTRY_FATAL;
    }
    return nidsd_intel_add(reading->intel, unescape(reading, fields[INDICATOR]), item, cause);
}

static enum nidsd_entry_outcome take_line(void *user, struct nidsd_slice line,
                                          struct nidsd_error *cause)
{
    struct reading *reading = user;
    struct nidsd_slice trimmed = nidsd_slice_trim(line);
    struct nidsd_slice rest = trimmed;
    if (nidsd_slice_is(nidsd_slice_trim(nidsd_slice_split(&rest, '\t')), "#fields"))
        return take_header(reading, rest, cause);
    if (trimmed.length == 0 || trimmed.data[0] == '#')
        return NIDSD_ENTRY_NONE;
    if (reading->field_count == 0) /* the header may go without its "#fields" */
        return take_header(reading, trimmed, cause);

    enum nidsd_entry_outcome outcome = take_indicator(reading, line, cause);
    if (outcome == NIDSD_ENTRY_BAD && reading->remarks < MAX_REMARKS) {
        struct nidsd_error remark = *cause;
        nidsd_error_prefix(&remark, "%s:%zu", reading->source->name, reading->source->lines);
        reading->remark(reading->user, remark.text);
        reading->remarks++;
    }
    return outcome;
}

bool nidsd_intel_load(struct nidsd_intel *intel, struct nidsd_source *source,
                      nidsd_remark_fn *remark, void *user, struct nidsd_error *err)
{
    struct reading reading = { intel, source, remark, user };
    source->verbatim = true;
    if (!nidsd_source_lines(source, take_line, &reading, err))
        return false;
    if (source->bad > reading.remarks)
        remark(user, source->remark.text);
    return true;
}
