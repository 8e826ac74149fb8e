/* content, and the keywords that modify the content before them. */
#include "base/error.h"
#include "base/text.h"
#include "ruleset/keyword.h"

enum {
    MAX_CONTENT = UINT16_MAX,
    MAX_PLACE = 1 << 30
};

/* The part of the view in which the content may lie. False if that is nowhere. */
static bool search_range(const struct nidsd_content *content, const struct nidsd_match *match,
                         const struct nidsd_view *view, size_t cursor, size_t range[2])
{
    int64_t start = nidsd_operand_offset(content->start, match);
    start += content->flags & NIDSD_CONTENT_RELATIVE ? (int64_t)cursor : 0;
    start -= content->flags & NIDSD_CONTENT_ABSOLUTE ? (int64_t)view->offset : 0;
    int64_t end = (int64_t)view->bytes.length;
    if (content->flags & (NIDSD_CONTENT_DEPTH | NIDSD_CONTENT_WITHIN)) {
        int64_t bound = start + nidsd_operand_offset(content->span, match);
        end = bound < end ? bound : end;
    }
    if (content->flags & NIDSD_CONTENT_ENDS_WITH) {
        int64_t last_place = (int64_t)view->bytes.length - content->needle.length;
        start = last_place > start ? last_place : start;
    }
    range[0] = start < 0 ? 0 : start;
    range[1] = end < 0 ? 0 : end;
    return range[0] < range[1];
}

/* Whether bytes that are yet to come could turn a match into a failure. */
static bool must_wait(const struct nidsd_content *content, const struct nidsd_match *match,
                      const struct nidsd_view *view, size_t cursor)
{
    if (content->flags & NIDSD_CONTENT_ENDS_WITH)
        return view->open_ended;
    if (!view->provisional || !(content->flags & NIDSD_CONTENT_NEGATED))
        return false;
    if (!(content->flags & (NIDSD_CONTENT_DEPTH | NIDSD_CONTENT_WITHIN)))
        return true;
    int64_t end =
        nidsd_operand_offset(content->start, match) + nidsd_operand_offset(content->span, match);
    end += content->flags & NIDSD_CONTENT_RELATIVE ? (int64_t)cursor : 0;
    return end > (int64_t)view->bytes.length;
}

static bool match_content(const void *data, struct nidsd_match *match,
                          const struct nidsd_view *view, struct nidsd_position *position)
{
    const struct nidsd_content *content = data;
    const uint8_t *found = NULL;
    size_t range[2];
    if (search_range(content, match, view, position->cursor, range)) {
        struct nidsd_slice bytes = nidsd_slice_first(view->bytes, range[1]);
        bytes = nidsd_slice_after(bytes, nidsd_max(range[0], position->resume));
        found = nidsd_needle_find(&content->needle, bytes);
    }
    if (content->flags & NIDSD_CONTENT_NEGATED)
        return !found && !must_wait(content, match, view, position->cursor);
    if (!found || (view->open_ended && must_wait(content, match, view, position->cursor)))
        return false;
    position->resume = found - view->bytes.data + 1;
    position->cursor = found - view->bytes.data + content->needle.length;
    return true;
}

/* Decodes in place. Bytes between bars are hexadecimal; a backslash escapes one character. */
static bool decode_pattern(struct nidsd_draft *draft, uint8_t *text, size_t *length)
{
    size_t written = 0;
    bool in_hex = false;
    int high_digit = -1;
    for (size_t i = 0; i < *length; i++) {
        uint8_t byte = text[i];
        int digit = nidsd_hex_value(byte);
        if (byte == '|' && high_digit < 0) {
            in_hex = !in_hex;
        } else if (in_hex && digit >= 0) {
            if (high_digit >= 0)
                text[written++] = high_digit << 4 | digit;
            high_digit = high_digit < 0 ? digit : -1;
        } else if (in_hex) {
            if (byte != ' ' && byte != ',')
                return nidsd_draft_invalid(draft,
                                           "between bars, write pairs of hexadecimal digits");
        } else if (byte == '\\') {
            if (++i == *length || !strchr(":;\\\"|", text[i]))
                return nidsd_draft_invalid(draft, "a backslash escapes only : ; \\ \" and |");
            text[written++] = text[i];
        } else if (byte == '"') {
            return nidsd_draft_invalid(draft, "a quote inside it must be written \\\" or |22|");
        } else {
            text[written++] = byte;
        }
    }
    if (in_hex)
        return nidsd_draft_invalid(draft, "a bar is not closed");
    *length = written;
    return (written && written <= MAX_CONTENT) ||
           nidsd_draft_invalid(draft, "must have from 1 to %d bytes", MAX_CONTENT);
}

bool nidsd_draft_needle(struct nidsd_draft *draft, struct nidsd_slice text,
                        struct nidsd_needle *needle)
{
    size_t length = text.length;
    uint8_t *bytes = nidsd_draft_keep(draft, text.data, length);
    if (!bytes || !decode_pattern(draft, bytes, &length))
        return false;
    *needle = nidsd_needle_of(bytes, length, false);
    return true;
}

bool nidsd_draft_content(struct nidsd_draft *draft, const char *buffer_name,
                         const struct nidsd_content *content)
{
    struct nidsd_step step = { match_content, content, NIDSD_STEP_CONTENT };
    return nidsd_draft_step(draft, buffer_name, false, step, sizeof(*content));
}

bool nidsd_is_content_modifier(struct nidsd_slice name)
{
    return nidsd_text_choice(name, "nocase|offset|depth|distance|within|fast_pattern") >= 0;
}

/* Snort 3's ", depth 4" is handed to the keyword that the others write as "depth:4;". */
static bool parse_modifier(struct nidsd_draft *draft, struct nidsd_slice item)
{
    struct nidsd_slice value = item;
    struct nidsd_slice name = nidsd_value_word(&value);
    uint64_t number;
    if (nidsd_text_choice(name, "fast_pattern_offset|fast_pattern_length") >= 0)
        return nidsd_draft_number(draft, value, MAX_CONTENT, &number);
    if (nidsd_text_choice(name, "width|endian") >= 0)
        return nidsd_draft_unsupported(draft, "the modifier %.*s is not supported",
                                       NIDSD_SLICE_ARGS(name));
    const struct nidsd_keyword *modifier =
        nidsd_is_content_modifier(name) ? nidsd_keyword_find(draft->rules, name) : NULL;
    if (!modifier || (modifier->value == NIDSD_VALUE_REQUIRED) != (value.length != 0))
        return nidsd_draft_invalid(draft, "'%.*s' is not a modifier such as nocase or depth 4",
                                   NIDSD_SLICE_ARGS(item));
    return modifier->parse(draft, value) ||
           nidsd_error_prefix(draft->err, "%.*s", NIDSD_SLICE_ARGS(name));
}

static bool is_digest(const struct nidsd_buffer *buffer)
{
    for (size_t app = 0; buffer && !buffer->transform_count && app < NIDSD_APP_COUNT; app++) {
        if (buffer->fields[app])
            return buffer->fields[app]->digest;
    }
    return false;
}

static bool put_in_lower_case(struct nidsd_draft *draft, struct nidsd_needle *needle)
{
    uint8_t *bytes = nidsd_draft_keep(draft, needle->bytes, needle->length);
    if (!bytes)
        return false;
    for (size_t i = 0; i < needle->length; i++)
        bytes[i] = nidsd_lower(bytes[i]);
    *needle = nidsd_needle_of(bytes, needle->length, false);
    return true;
}

static bool parse_content(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_content content = { 0 };
    if (nidsd_value_negated(&value))
        content.flags = NIDSD_CONTENT_NEGATED;
    struct nidsd_slice modifiers = nidsd_value_take_modifiers(&value);
    if (modifiers.length && draft->dialect != NIDSD_DIALECT_SNORT3)
        return nidsd_draft_snort3(draft, "a modifier after a comma");
    if (!nidsd_value_unquote(&value))
        return nidsd_draft_invalid(draft, "needs straight double quotes, and |3b| for a semicolon");
    if (!nidsd_draft_needle(draft, value, &content.needle) ||
        (is_digest(draft->sticky) && !put_in_lower_case(draft, &content.needle)))
        return false;

    struct nidsd_step step = { match_content, &content, NIDSD_STEP_CONTENT };
    draft->last_content_step = draft->step_count;
    draft->last_content_moved = false;
    draft->last_content =
        nidsd_draft_step(draft, draft->keyword->argument, false, step, sizeof(content));
    bool ok = draft->last_content != NULL;
    while (ok && modifiers.length)
        ok = parse_modifier(draft, nidsd_value_item(&modifiers));
    return ok;
}

/* The last content, with a flag added that must not meet any of "conflicts". */
static struct nidsd_content *modify(struct nidsd_draft *draft, unsigned flag, unsigned conflicts)
{
    struct nidsd_content *content = draft->last_content;
    if (!content)
        nidsd_draft_invalid(draft, "must follow a content");
    else if (content->flags & flag)
        nidsd_draft_invalid(draft, "is given twice for one content");
    else if (content->flags & conflicts)
        nidsd_draft_invalid(draft, "offset and depth cannot be mixed with distance and within");
    else {
        content->flags |= flag;
        return content;
    }
    return NULL;
}

static bool parse_nocase(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_content *content = modify(draft, 0, 0);
    if (content)
        content->needle =
            nidsd_needle_of((uint8_t *)content->needle.bytes, content->needle.length, true);
    return content != NULL;
}

static bool parse_place(struct nidsd_draft *draft, struct nidsd_slice value, int64_t least,
                        struct nidsd_operand *place)
{
    if (!nidsd_draft_operand(draft, value, least, MAX_PLACE, place))
        return false;
    draft->steps[draft->last_content_step].values_read |= draft->values_read;
    draft->values_read = 0;
    return true;
}

static bool parse_offset(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_content *content = modify(draft, NIDSD_CONTENT_OFFSET, NIDSD_CONTENT_RELATIVE);
    return content && parse_place(draft, value, 0, &content->start);
}

static bool parse_distance(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_content *content = modify(draft, NIDSD_CONTENT_DISTANCE, NIDSD_CONTENT_ABSOLUTE);
    return content && parse_place(draft, value, -MAX_PLACE, &content->start);
}

static bool parse_span(struct nidsd_draft *draft, struct nidsd_content *content,
                       struct nidsd_slice value)
{
    if (!content || !parse_place(draft, value, 1, &content->span))
        return false;
    return content->span.variable || content->span.number >= content->needle.length ||
           nidsd_draft_invalid(draft, "%lld is less than the content's %u bytes",
                               (long long)content->span.number, content->needle.length);
}

static bool parse_depth(struct nidsd_draft *draft, struct nidsd_slice value)
{
    return parse_span(draft, modify(draft, NIDSD_CONTENT_DEPTH, NIDSD_CONTENT_RELATIVE), value);
}

static bool parse_within(struct nidsd_draft *draft, struct nidsd_slice value)
{
    return parse_span(draft, modify(draft, NIDSD_CONTENT_WITHIN, NIDSD_CONTENT_ABSOLUTE), value);
}

static bool parse_startswith(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_content *content = modify(draft, NIDSD_CONTENT_ABSOLUTE, NIDSD_CONTENT_RELATIVE);
    if (content)
        content->span.number = content->needle.length;
    return content != NULL;
}

static bool parse_endswith(struct nidsd_draft *draft, struct nidsd_slice value)
{
    return modify(draft, NIDSD_CONTENT_ENDS_WITH, 0) != NULL;
}

/* Only a hint: the content is tested in full whatever follows the keyword. */
static bool parse_fast_pattern(struct nidsd_draft *draft, struct nidsd_slice value)
{
    uint64_t number;
    struct nidsd_slice rest = value;
    bool is_part = nidsd_text_unsigned(nidsd_value_item(&rest), 10, &number) &&
                   nidsd_text_unsigned(nidsd_slice_trim(rest), 10, &number);
    if (value.length && !is_part && !nidsd_slice_is(value, "only"))
        return nidsd_draft_bad_value(draft, value);
    return modify(draft, NIDSD_CONTENT_FAST_PATTERN, 0) != NULL;
}

static bool parse_buffer_modifier(struct nidsd_draft *draft, struct nidsd_slice value)
{
    if (!draft->last_content || draft->last_content_moved || value.length)
        return nidsd_draft_snort3(draft, "naming this buffer before its content");
    draft->last_content_moved = true;
    const struct nidsd_buffer *buffer =
        nidsd_draft_field_buffer(draft, nidsd_slice_text(draft->keyword->argument));
    int section = buffer ? nidsd_draft_section(draft, buffer) : -1;
    if (section >= 0)
        draft->steps[draft->last_content_step].section = section;
    return section >= 0;
}

#define BUFFER_MODIFIER(name, buffer) \
    { \
        name, "Look for the content before it in " buffer, "content:\"a\"; " name ";", \
            parse_buffer_modifier, NIDSD_VALUE_OPTIONAL, buffer \
    }

const struct nidsd_keyword nidsd_keywords_content[] = {
    { "content", "Find these bytes", "content:\"GET|20|/\";", parse_content },
    { "uricontent", "Find these bytes in http.uri", "uricontent:\"/admin\";", parse_content,
      NIDSD_VALUE_REQUIRED, "http.uri" },
    { "nocase", "Ignore the content's case", "nocase;", parse_nocase, NIDSD_VALUE_NONE },
    { "offset", "Start this far into the buffer", "offset:4;", parse_offset },
    { "depth", "End within this many bytes of the offset", "depth:16;", parse_depth },
    { "distance", "Start this far after the match before", "distance:0;", parse_distance },
    { "within", "End within this many bytes of the distance", "within:16;", parse_within },
    { "startswith", "The content starts the buffer", "startswith;", parse_startswith,
      NIDSD_VALUE_NONE },
    { "endswith", "The content ends the buffer", "endswith;", parse_endswith, NIDSD_VALUE_NONE },
    { "fast_pattern", "Suggest this content for the prefilter", "fast_pattern;", parse_fast_pattern,
      NIDSD_VALUE_OPTIONAL },
    BUFFER_MODIFIER("http_uri", "http.uri"),
    BUFFER_MODIFIER("http_raw_uri", "http.uri.raw"),
    BUFFER_MODIFIER("http_method", "http.method"),
    BUFFER_MODIFIER("http_header", "http.header"),
    BUFFER_MODIFIER("http_raw_header", "http.header.raw"),
    BUFFER_MODIFIER("http_cookie", "http.cookie"),
    BUFFER_MODIFIER("http_raw_cookie", "http.cookie"),
    BUFFER_MODIFIER("http_user_agent", "http.user_agent"),
    BUFFER_MODIFIER("http_host", "http.host"),
    BUFFER_MODIFIER("http_raw_host", "http.host.raw"),
    BUFFER_MODIFIER("http_client_body", "http.request_body"),
    BUFFER_MODIFIER("http_server_body", "http.response_body"),
    BUFFER_MODIFIER("http_stat_code", "http.stat_code"),
    BUFFER_MODIFIER("http_stat_msg", "http.stat_msg"),
    { 0 },
};
