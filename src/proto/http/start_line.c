#include "proto/http/start_line.h"

#include "base/text.h"
#include "proto/probe.h"

enum {
    MAX_INDENT = 16,     /* blanks before a status line */
    LONGEST_METHOD = 16, /* of those below */
};

struct method {
    const char *name;
    uint8_t length;
    enum nidsd_http_method kind;
};

#define METHOD(name, kind) \
    { \
        name, sizeof(name) - 1, NIDSD_HTTP_##kind \
    }

static const struct method methods[] = {
    METHOD("GET", OTHER_METHOD),
    METHOD("POST", UPLOAD),
    METHOD("HEAD", HEAD),
    METHOD("PUT", UPLOAD),
    METHOD("CONNECT", CONNECT),
    METHOD("OPTIONS", OTHER_METHOD),
    METHOD("DELETE", OTHER_METHOD),
    METHOD("PATCH", OTHER_METHOD),
    METHOD("TRACE", OTHER_METHOD),
    METHOD("PROPFIND", OTHER_METHOD),
    METHOD("PROPPATCH", OTHER_METHOD),
    METHOD("MKCOL", OTHER_METHOD),
    METHOD("COPY", OTHER_METHOD),
    METHOD("MOVE", OTHER_METHOD),
    METHOD("LOCK", OTHER_METHOD),
    METHOD("UNLOCK", OTHER_METHOD),
    METHOD("VERSION-CONTROL", OTHER_METHOD),
    METHOD("REPORT", OTHER_METHOD),
    METHOD("CHECKOUT", OTHER_METHOD),
    METHOD("CHECKIN", OTHER_METHOD),
    METHOD("UNCHECKOUT", OTHER_METHOD),
    METHOD("MKWORKSPACE", OTHER_METHOD),
    METHOD("UPDATE", OTHER_METHOD),
    METHOD("LABEL", OTHER_METHOD),
    METHOD("MERGE", OTHER_METHOD),
    METHOD("BASELINE-CONTROL", OTHER_METHOD),
    METHOD("MKACTIVITY", OTHER_METHOD),
    METHOD("ORDERPATCH", OTHER_METHOD),
    METHOD("ACL", OTHER_METHOD),
    METHOD("SEARCH", OTHER_METHOD),
};

static enum nidsd_http_method method_named(struct nidsd_slice name)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(methods); i++) {
        if (nidsd_slice_equal(name, nidsd_slice_of(methods[i].name, methods[i].length)))
            return methods[i].kind;
    }
    return NIDSD_HTTP_UNKNOWN_METHOD;
}

static struct nidsd_slice take_run(struct nidsd_slice *rest, bool of_spaces)
{
    size_t length = 0;
    while (length < rest->length && nidsd_is_space(rest->data[length]) == of_spaces)
        length++;
    struct nidsd_slice run = nidsd_slice_first(*rest, length);
    *rest = nidsd_slice_after(*rest, length);
    return run;
}

static struct nidsd_slice take_spaces(struct nidsd_slice *rest)
{
    return take_run(rest, true);
}

static struct nidsd_slice take_word(struct nidsd_slice *rest)
{
    return take_run(rest, false);
}

static bool begins_a_method(struct nidsd_slice letters)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(methods); i++) {
        if (letters.length <= methods[i].length &&
            nidsd_slice_equal_nocase(letters, nidsd_slice_of(methods[i].name, letters.length)))
            return true;
    }
    return false;
}

static bool is_method_in_any_case(struct nidsd_slice word)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(methods); i++) {
        if (nidsd_slice_equal_nocase(word, nidsd_slice_of(methods[i].name, methods[i].length)))
            return true;
    }
    return false;
}

enum nidsd_probe_result nidsd_http_starts_request(struct nidsd_slice data)
{
    if (data.length && !nidsd_is_letter(data.data[0]))
        return NIDSD_PROBE_NO;
    struct nidsd_slice rest = nidsd_slice_first(data, LONGEST_METHOD + 1);
    struct nidsd_slice word = take_word(&rest);
    if (rest.length == 0)
        return begins_a_method(word) ? NIDSD_PROBE_MAYBE : NIDSD_PROBE_NO;
    bool delimited = rest.data[0] == ' ' || rest.data[0] == '\t';
    return delimited && is_method_in_any_case(word) ? NIDSD_PROBE_CLIENT : NIDSD_PROBE_NO;
}

bool nidsd_http_is_token(struct nidsd_slice word)
{
    for (size_t i = 0; i < word.length; i++) {
        if (word.data[i] <= ' ' || word.data[i] > '~' ||
            strchr("\"(),/:;<=>?@[\\]{}", word.data[i]))
            return false;
    }
    return true;
}

enum nidsd_probe_result nidsd_http_has_request_form(struct nidsd_slice data, bool last_chance)
{
    struct nidsd_slice rest = nidsd_slice_first(data, nidsd_slice_find(data, '\n'));
    bool line_ended = rest.length < data.length;
    if (!nidsd_http_is_token(take_word(&rest)))
        return NIDSD_PROBE_NO;
    take_spaces(&rest);
    struct nidsd_slice target = take_word(&rest);
    take_spaces(&rest);
    enum nidsd_probe_result result = nidsd_probe_words(rest, "HTTP/1.", NIDSD_PROBE_CLIENT);
    if (result != NIDSD_PROBE_MAYBE)
        return result;
    if (line_ended)
        return NIDSD_PROBE_NO;
    return last_chance ? nidsd_probe_words(target, "/|http://|https://", NIDSD_PROBE_CLIENT)
                       : result;
}

enum nidsd_probe_result nidsd_http_starts_response(struct nidsd_slice data)
{
    struct nidsd_slice indent = nidsd_slice_first(data, MAX_INDENT);
    size_t skipped = 0;
    while (skipped < indent.length && (indent.data[skipped] == ' ' || indent.data[skipped] == '\t'))
        skipped++;
    return nidsd_probe_words(nidsd_slice_after(data, skipped), "HTTP", NIDSD_PROBE_SERVER);
}

static bool has_odd_space(struct nidsd_slice text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] != ' ' && nidsd_is_space(text.data[i]))
            return true;
    }
    return false;
}

static void set_word(struct nidsd_http_message *message, enum nidsd_http_word word,
                     struct nidsd_slice value)
{
    message->words[word] = nidsd_http_span_of(&message->text, value);
}

/* The protocol is the last word, so that a target may have spaces in it. */
static void parse_request_line(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                               struct nidsd_slice rest)
{
    struct nidsd_http_message *request = &tx->messages[NIDSD_TO_SERVER];
    if (take_spaces(&rest).length)
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_LEADING_WHITESPACE);
    struct nidsd_slice method = take_word(&rest);
    set_word(request, NIDSD_HTTP_METHOD, method);
    tx->method = method_named(method);
    if (has_odd_space(take_spaces(&rest)))
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_BAD_METHOD_DELIMITER);
    if (nidsd_http_events_wanted(parser) && has_odd_space(rest))
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_BAD_URI_DELIMITER);

    rest = nidsd_slice_trim(rest);
    size_t last_word = rest.length;
    while (last_word && !nidsd_is_space(rest.data[last_word - 1]))
        last_word--;
    if (last_word) {
        set_word(request, NIDSD_HTTP_PROTOCOL, nidsd_slice_after(rest, last_word));
        rest = nidsd_slice_trim(nidsd_slice_first(rest, last_word));
    }
    set_word(request, NIDSD_HTTP_TARGET, rest);
}

static void parse_status_line(struct nidsd_http_tx *tx, struct nidsd_slice rest)
{
    struct nidsd_http_message *response = &tx->messages[NIDSD_TO_CLIENT];
    take_spaces(&rest);
    set_word(response, NIDSD_HTTP_PROTOCOL, take_word(&rest));
    take_spaces(&rest);
    struct nidsd_slice status = take_word(&rest);
    set_word(response, NIDSD_HTTP_STATUS, status);
    take_spaces(&rest);
    set_word(response, NIDSD_HTTP_REASON, rest);

    uint64_t number;
    bool valid = nidsd_text_unsigned(status, 10, &number) && number >= 100 && number <= 999;
    tx->status = valid ? number : 0;
}

void nidsd_http_parse_start_line(struct nidsd_parser *parser, struct nidsd_http_tx *tx)
{
    struct nidsd_http_message *message = &tx->messages[parser->direction];
    struct nidsd_slice line = nidsd_bytes_slice(&message->text);
    while (line.length &&
           (line.data[line.length - 1] == '\n' || line.data[line.length - 1] == '\r'))
        line.length--;
    message->line_length = line.length;
    message->headers_start = message->text.length;
    message->headers_end = message->text.length;
    if (parser->direction == NIDSD_TO_SERVER)
        parse_request_line(parser, tx, line);
    else
        parse_status_line(tx, line);
}
