/*
 * Snort 3's HTTP buffers, which are sticky and take parameters. Each is one of the protocol's
 * fields, or a part that a transform cuts from one.
 */
#include "base/text.h"
#include "proto/http/uri.h"
#include "ruleset/keyword.h"

/* In the order of their spellings in parse_parameter(). */
enum uri_part {
    SCHEME,
    HOST,
    PORT,
    PATH,
    QUERY,
    FRAGMENT,
    URI_PARTS,
    WHOLE = URI_PARTS
};

enum takes {
    TAKES_NOTHING,
    TAKES_PART,
    TAKES_FIELD
};

struct http_buffer {
    const char *field;
    enum takes takes;
    bool decoded;
};

struct selection {
    enum uri_part part;
    struct nidsd_slice name; /* of a header or a parameter */
    bool nocase;
    bool decoded;
    bool of_request;
};

static size_t find_any(struct nidsd_slice text, const char *marks)
{
    size_t length = text.length;
    for (; *marks; marks++)
        length = nidsd_slice_find(nidsd_slice_first(text, length), *marks);
    return length;
}

static bool percent_decode(struct nidsd_match *match, struct nidsd_slice *text, bool plus_is_space)
{
    if (find_any(*text, plus_is_space ? "%+" : "%") == text->length)
        return true;
    uint8_t *out = nidsd_arena_take(match->scratch, text->length);
    if (!out) {
        nidsd_match_gave_up(match, NIDSD_COUNTER_STATE_MEMCAP);
        return false;
    }
    size_t length = 0;
    for (size_t i = 0; i < text->length; i++) {
        uint8_t byte = text->data[i];
        int high = byte == '%' && i + 2 < text->length ? nidsd_hex_value(text->data[i + 1]) : -1;
        int low = high >= 0 ? nidsd_hex_value(text->data[i + 2]) : -1;
        if (low >= 0) {
            byte = high << 4 | low;
            i += 2;
        } else if (byte == '+' && plus_is_space) {
            byte = ' ';
        }
        out[length++] = byte;
    }
    *text = nidsd_slice_of(out, length);
    return true;
}

static bool apply_decoding(const void *data, struct nidsd_match *match, struct nidsd_slice input,
                           struct nidsd_slice *output)
{
    *output = input;
    return percent_decode(match, output, false);
}

static void split_uri(struct nidsd_slice uri, struct nidsd_slice parts[URI_PARTS])
{
    struct nidsd_slice rest = nidsd_slice_split(&uri, '#');
    parts[FRAGMENT] = uri;
    parts[QUERY] = rest;
    rest = nidsd_slice_split(&parts[QUERY], '?');
    size_t colon = find_any(rest, ":/");
    struct nidsd_slice authority = nidsd_slice_first(rest, 0);
    if (nidsd_slice_starts(nidsd_slice_after(rest, colon), "://")) {
        parts[SCHEME] = nidsd_slice_first(rest, colon);
        rest = nidsd_slice_after(rest, colon + strlen("://"));
    }
    if (parts[SCHEME].length || !nidsd_slice_starts(rest, "/"))
        authority = nidsd_slice_first(rest, nidsd_slice_find(rest, '/'));
    parts[PATH] = nidsd_slice_after(rest, authority.length);
    size_t bracket = nidsd_slice_starts(authority, "[") ? nidsd_slice_find(authority, ']') : 0;
    colon = bracket + nidsd_slice_find(nidsd_slice_after(authority, bracket), ':');
    parts[HOST] = nidsd_slice_first(authority, colon);
    parts[PORT] = nidsd_slice_after(authority, colon + 1);
}

static bool apply_uri_part(const void *data, struct nidsd_match *match, struct nidsd_slice input,
                           struct nidsd_slice *output)
{
    const struct selection *selection = data;
    struct nidsd_slice parts[URI_PARTS] = { 0 };
    split_uri(input, parts);
    *output = parts[selection->part];
    if (selection->decoded && selection->part == PATH)
        *output = nidsd_http_target_path(match->parser, input);
    else if (selection->decoded)
        return percent_decode(match, output, selection->part == QUERY);
    return true;
}

/* The values of the lines with this name, joined by commas. */
static bool header_value(struct nidsd_match *match, struct nidsd_slice lines,
                         struct nidsd_slice name, struct nidsd_slice *output)
{
    size_t most = lines.length;
    uint8_t *joined = NULL;
    *output = nidsd_slice_first(lines, 0);
    while (lines.length) {
        struct nidsd_slice value = nidsd_slice_split(&lines, '\n');
        if (!nidsd_slice_equal_nocase(nidsd_slice_trim(nidsd_slice_split(&value, ':')), name))
            continue;
        value = nidsd_slice_trim(value);
        if (output->length == 0) {
            *output = value;
            continue;
        }
        if (!joined) {
            joined = nidsd_arena_take(match->scratch, most);
            if (!joined)
                return false;
            output->data = memcpy(joined, output->data, output->length);
        }
        joined[output->length++] = ',';
        memcpy(joined + output->length, nidsd_slice_chars(value), value.length);
        output->length += value.length;
    }
    return true;
}

static bool apply_header(const void *data, struct nidsd_match *match, struct nidsd_slice input,
                         struct nidsd_slice *output)
{
    const struct selection *selection = data;
    return header_value(match, input, selection->name, output) &&
           (!selection->decoded || percent_decode(match, output, false));
}

static bool apply_true_ip(const void *data, struct nidsd_match *match, struct nidsd_slice input,
                          struct nidsd_slice *output)
{
    struct nidsd_slice list;
    if (!header_value(match, input, nidsd_slice_text("x-forwarded-for"), &list) ||
        (!list.length && !header_value(match, input, nidsd_slice_text("true-client-ip"), &list)))
        return false;
    for (*output = list; list.length;)
        *output = nidsd_value_item(&list);
    return true;
}

static bool apply_trim(const void *data, struct nidsd_match *match, struct nidsd_slice input,
                       struct nidsd_slice *output)
{
    *output = nidsd_slice_trim(input);
    return true;
}

static bool apply_parameter(const void *data, struct nidsd_match *match, struct nidsd_slice input,
                            struct nidsd_slice *output)
{
    const struct selection *selection = data;
    struct nidsd_slice name = nidsd_slice_split(&input, '=');
    if (!percent_decode(match, &name, true) ||
        !(selection->nocase ? nidsd_slice_equal_nocase(name, selection->name)
                            : nidsd_slice_equal(name, selection->name)))
        return false;
    *output = input;
    return percent_decode(match, output, true);
}

static bool stick_to_field(struct nidsd_draft *draft, const char *name)
{
    const struct nidsd_buffer *buffer = nidsd_draft_field_buffer(draft, nidsd_slice_text(name));
    return buffer && nidsd_draft_stick(draft, buffer);
}

/* A part that is not there reads as empty, and must not satisfy a negated test. */
static bool cut_part(struct nidsd_draft *draft, struct nidsd_slice value, nidsd_transform_fn *apply,
                     struct selection selection)
{
    selection.name.data =
        nidsd_draft_keep(draft, nidsd_slice_chars(selection.name), selection.name.length);
    return selection.name.data &&
           nidsd_draft_transform(draft, value, apply, &selection, sizeof(selection)) &&
           nidsd_draft_presence(draft);
}

static bool parse_parameter(struct nidsd_draft *draft, struct nidsd_slice item, enum takes takes,
                            struct selection *selection)
{
    struct nidsd_slice rest = item;
    struct nidsd_slice word = nidsd_value_word(&rest);
    int part = nidsd_text_choice(item, "scheme|host|port|path|query|fragment");
    if (takes == TAKES_PART && part >= 0 && selection->part == WHOLE) {
        selection->part = part;
    } else if (takes == TAKES_FIELD && nidsd_slice_is(word, "field") && !selection->name.length) {
        nidsd_value_unquote(&rest);
        selection->name = rest;
        return rest.length || nidsd_draft_bad_value(draft, item);
    } else if (nidsd_slice_is(item, "request")) {
        selection->of_request = true;
    } else if (nidsd_text_choice(item, "with_header|with_body|with_trailer") < 0) {
        /* Those three say when to run the rule, which follows from its buffers. */
        return nidsd_draft_bad_value(draft, item);
    }
    return true;
}

static bool select_field(struct nidsd_draft *draft, struct nidsd_slice value,
                         struct selection *selection)
{
    const struct http_buffer *buffer = draft->keyword->argument;
    *selection = (struct selection){ .part = WHOLE, .decoded = buffer->decoded };
    for (struct nidsd_slice list = value; list.length;) {
        if (!parse_parameter(draft, nidsd_value_item(&list), buffer->takes, selection))
            return false;
    }
    const char *field = buffer->field;
    if (selection->part != WHOLE)
        field = "http.uri.raw";
    else if (selection->name.length)
        field = buffer->decoded ? "http.head" : "http.header.raw";
    if (!stick_to_field(draft, field))
        return false;
    if (selection->of_request)
        draft->sticky_direction = NIDSD_TO_SERVER;
    return true;
}

static bool parse_buffer(struct nidsd_draft *draft, struct nidsd_slice value)
{
    const struct http_buffer *buffer = draft->keyword->argument;
    struct selection selection;
    if (!select_field(draft, value, &selection))
        return false;
    if (selection.part != WHOLE)
        return cut_part(draft, value, apply_uri_part, selection);
    if (selection.name.length)
        return cut_part(draft, value, apply_header, selection);
    /* The protocol has decoded the URI already. */
    return !buffer->decoded || buffer->takes == TAKES_PART ||
           nidsd_draft_transform(draft, nidsd_slice_first(value, 0), apply_decoding, NULL, 0);
}

static bool parse_status_line(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct selection selection;
    return select_field(draft, value, &selection) && cut_part(draft, value, apply_trim, selection);
}

static bool parse_true_ip(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct selection selection;
    if (!select_field(draft, value, &selection))
        return false;
    draft->sticky_direction = NIDSD_TO_SERVER;
    return cut_part(draft, value, apply_true_ip, selection);
}

static bool parse_raw_body(struct nidsd_draft *draft, struct nidsd_slice value)
{
    unsigned directions = draft->rule.header.directions;
    if (directions == 3)
        return nidsd_draft_unsupported(draft, "needs flow:to_server or flow:to_client before it");
    return stick_to_field(draft, directions == 1 << NIDSD_TO_SERVER ? "http.request_body"
                                                                    : "http.response_body");
}

static bool parse_param(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct selection selection = { .name = value };
    struct nidsd_slice modifiers = nidsd_value_take_modifiers(&selection.name);
    selection.nocase = nidsd_slice_is(modifiers, "nocase");
    if (!nidsd_value_unquote(&selection.name) || !selection.name.length ||
        (modifiers.length && !selection.nocase))
        return nidsd_draft_bad_value(draft, value);
    return stick_to_field(draft, "http.parameter") &&
           cut_part(draft, value, apply_parameter, selection);
}

#define BUFFER(name, help, example, parse, ...) \
    { \
        name, help, name example ";", parse, NIDSD_VALUE_OPTIONAL, &(const struct http_buffer) \
        { \
            __VA_ARGS__ \
        } \
    }

const struct nidsd_keyword nidsd_keywords_snort_http[] = {
    BUFFER("http_uri", "The normalised URI, or its scheme, host, port, path, query or fragment",
           ":path", parse_buffer, "http.uri", TAKES_PART, true),
    BUFFER("http_raw_uri", "The URI as it was sent, or one of those parts", ":query", parse_buffer,
           "http.uri.raw", TAKES_PART),
    BUFFER("http_header", "The headers but for cookies, or one header's value, with %NN decoded",
           ":field user-agent", parse_buffer, "http.header", TAKES_FIELD, true),
    BUFFER("http_raw_header", "The headers as they were sent, or one header's value",
           ":field host, request", parse_buffer, "http.header.raw", TAKES_FIELD),
    BUFFER("http_cookie", "The cookies, with %NN decoded", ":request", parse_buffer, "http.cookie",
           TAKES_NOTHING, true),
    BUFFER("http_raw_cookie", "The cookies as they were sent", "", parse_buffer, "http.cookie"),
    BUFFER("http_client_body", "The request's body", "", parse_buffer, "http.request_body"),
    BUFFER("http_method", "The method", "", parse_buffer, "http.method"),
    BUFFER("http_version", "The protocol in the start line", "", parse_buffer, "http.protocol"),
    BUFFER("http_stat_code", "The status code", "", parse_buffer, "http.stat_code"),
    BUFFER("http_stat_msg", "The text after the status code", "", parse_buffer, "http.stat_msg"),
    BUFFER("http_raw_request", "The request line", "", parse_buffer, "http.request_line"),
    BUFFER("http_raw_status", "The status line", "", parse_status_line, "http.response_line"),
    BUFFER("http_true_ip", "The last address in X-Forwarded-For, or else True-Client-IP", "",
           parse_true_ip, "http.header.raw"),
    { "http_raw_body", "The body in the direction that flow names",
      "flow:to_client; http_raw_body;", parse_raw_body, NIDSD_VALUE_NONE },
    { "http_param", "The decoded value of a parameter in the query or the body",
      "http_param:\"id\",nocase;", parse_param },
    { 0 },
};
