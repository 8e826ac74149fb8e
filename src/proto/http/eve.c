#include "proto/http/eve.h"

#include "base/error.h"
#include "base/text.h"
#include "proto/http/headers.h"
#include "proto/http/uri.h"
#include "proto/log_settings.h"

enum {
    MAX_CUSTOM_NAMES = 4096,
};

struct log_options {
    bool extended;
    unsigned all_headers; /* a bit for each direction */
    /* The names of further headers to log, as "a|b". */
    char custom[MAX_CUSTOM_NAMES];
    bool has_too_many_names;
};

static const struct log_options plain = { 0 };
static const struct log_options extended = { .extended = true };

static bool add_custom_name(void *target, struct nidsd_slice name)
{
    struct log_options *options = target;
    size_t length = strlen(options->custom);
    if (length + name.length + 2 > sizeof(options->custom)) {
        options->has_too_many_names = true;
        return true;
    }
    if (length)
        options->custom[length++] = '|';
    memcpy(options->custom + length, name.data, name.length);
    return true;
}

void *nidsd_http_log_options(const struct nidsd_settings *settings, const char *prefix,
                             struct nidsd_error *err)
{
    struct nidsd_log_settings log = { settings, prefix, err };
    struct log_options options = { .extended = nidsd_log_switch(&log, "extended", false) };
    options.all_headers = nidsd_log_choice(&log, "dump-all-headers", "none|request|response|both");
    nidsd_log_list(&log, "custom", add_custom_name, &options);
    if (options.has_too_many_names) {
        nidsd_error_set(err, NIDSD_ERR_INVALID, "%scustom: too many header names", prefix);
        return NULL;
    }
    return nidsd_log_result(&log, &options, sizeof(options));
}

static void write_unless_empty(struct nidsd_json *json, const char *key, struct nidsd_slice value)
{
    if (value.length)
        nidsd_json_bytes(json, key, value);
}

static void write_word(struct nidsd_json *json, const char *key,
                       const struct nidsd_http_message *message, enum nidsd_http_word word)
{
    write_unless_empty(json, key, nidsd_http_word(message, word));
}

static void write_header(struct nidsd_json *json, const char *key,
                         const struct nidsd_http_message *message, enum nidsd_http_header_kind kind)
{
    struct nidsd_slice value;
    if (nidsd_http_find(message, kind, &value))
        write_unless_empty(json, key, value);
}

static void write_range(struct nidsd_json *json, struct nidsd_slice value)
{
    struct nidsd_http_range range;
    bool valid = nidsd_http_content_range(value, &range);
    nidsd_json_object(json, "content_range");
    write_unless_empty(json, "raw", value);
    if (valid && range.has_bounds) {
        nidsd_json_number(json, "start", range.start);
        nidsd_json_number(json, "end", range.end);
    }
    if (valid && range.has_size)
        nidsd_json_number(json, "size", range.size);
    nidsd_json_end_object(json);
}

static void write_basics(struct nidsd_parser *parser, const struct nidsd_http_tx *tx,
                         struct nidsd_json *json)
{
    const struct nidsd_http_message *request = nidsd_http_request(tx);
    struct nidsd_http_host host = nidsd_http_host(parser, tx);
    if (tx->host_settled && host.name.length) {
        nidsd_json_bytes(json, "hostname", host.name);
        if (host.port)
            nidsd_json_number(json, "http_port", host.port);
    }
    if (tx->base.absent >> NIDSD_TO_SERVER & 1)
        nidsd_json_text(json, "url", NIDSD_HTTP_UNSEEN_TARGET);
    write_word(json, "url", request, NIDSD_HTTP_TARGET);
    write_header(json, "http_user_agent", request, NIDSD_HTTP_USER_AGENT);
    write_header(json, "xff", request, NIDSD_HTTP_X_FORWARDED_FOR);

    struct nidsd_slice value;
    if (nidsd_http_find(nidsd_http_response(tx), NIDSD_HTTP_CONTENT_TYPE, &value))
        write_unless_empty(json, "http_content_type", nidsd_slice_split(&value, ';'));
    if (nidsd_http_find(nidsd_http_response(tx), NIDSD_HTTP_CONTENT_RANGE, &value))
        write_range(json, value);
}

static void write_extension(const struct nidsd_http_tx *tx, struct nidsd_json *json)
{
    const struct nidsd_http_message *request = nidsd_http_request(tx);
    const struct nidsd_http_message *response = nidsd_http_response(tx);
    write_header(json, "http_refer", request, NIDSD_HTTP_REFERER);
    write_word(json, "http_method", request, NIDSD_HTTP_METHOD);
    write_word(json, "protocol", request, NIDSD_HTTP_PROTOCOL);
    if (tx->status)
        nidsd_json_number(json, "status", tx->status);
    else
        write_word(json, "status_string", response, NIDSD_HTTP_STATUS);
    write_header(json, "redirect", response, NIDSD_HTTP_LOCATION);
    nidsd_json_number(json, "length", response->length);
}

static void write_header_list(struct nidsd_json *json, const struct nidsd_http_tx *tx,
                              enum nidsd_direction direction, const struct log_options *options)
{
    const struct nidsd_http_message *message = &tx->messages[direction];
    bool all = options->all_headers >> direction & 1;
    bool begun = false;
    if (!all && !options->custom[0])
        return;
    for (size_t i = 0; i < nidsd_http_header_count(message); i++) {
        const struct nidsd_http_header *header = nidsd_http_header_at(message, i);
        struct nidsd_slice name = nidsd_http_name(message, header);
        if (!all && nidsd_text_choice(name, options->custom) < 0)
            continue;
        if (!begun)
            nidsd_json_array(json,
                             direction == NIDSD_TO_SERVER ? "request_headers" : "response_headers");
        begun = true;
        nidsd_json_object(json, NULL);
        nidsd_json_bytes(json, "name", name);
        nidsd_json_bytes(json, "value", nidsd_http_value(message, header));
        nidsd_json_end_object(json);
    }
    if (begun)
        nidsd_json_end_array(json);
}

/* A stage tells which part is whole; the record names the part that is being read. */
static const char *progress_of(const struct nidsd_http_tx *tx, enum nidsd_direction direction)
{
    static const char *const names[2][NIDSD_HTTP_COMPLETE + 1] = {
        { "request_started", "request_line", "request_headers", "request_body", "request_trailer",
          "request_complete" },
        { "response_started", "response_line", "response_headers", "response_body",
          "response_trailer", "response_complete" },
    };
    unsigned stage = tx->base.stage[direction];
    if (stage < NIDSD_HTTP_HEADERS && tx->messages[direction].text.length)
        stage++;
    return names[direction][stage];
}

bool nidsd_http_describe(struct nidsd_parser *parser, struct nidsd_tx *base,
                         const struct nidsd_describe *how, struct nidsd_json *json)
{
    const struct nidsd_http_tx *tx = nidsd_http_tx_of(base);
    const struct log_options *options = how->options ? how->options : &plain;
    if (how->for_alert || how->for_file)
        options = &extended;
    if (how->for_alert) {
        nidsd_json_text(json, "ts_progress", progress_of(tx, NIDSD_TO_SERVER));
        nidsd_json_text(json, "tc_progress", progress_of(tx, NIDSD_TO_CLIENT));
    }
    nidsd_json_object(json, "http");
    write_basics(parser, tx, json);
    if (options->extended)
        write_extension(tx, json);
    write_header_list(json, tx, NIDSD_TO_SERVER, options);
    write_header_list(json, tx, NIDSD_TO_CLIENT, options);
    nidsd_json_end_object(json);
    return true;
}
