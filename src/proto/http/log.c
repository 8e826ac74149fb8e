#include "proto/http/log.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "proto/http/headers.h"
#include "proto/http/uri.h"

enum {
    MAX_KEY = 256,
    MAX_CUSTOM_NAMES = 4096,
};

struct log_options {
    bool extended;
    unsigned all_headers; /* a bit for each direction */
    /* The names of further headers to log, as "a|b". */
    char custom[MAX_CUSTOM_NAMES];
};

static const struct log_options plain = { 0 };
static const struct log_options extended = { .extended = true };

static const struct nidsd_setting_info extended_setting = {
    .key = "extended",
    .type = NIDSD_SETTING_TYPE_BOOL,
};

/* The positions of these choices are the bits of "all_headers". */
static const struct nidsd_setting_info dump_setting = {
    .key = "dump-all-headers",
    .type = NIDSD_SETTING_TYPE_CHOICE,
    .choices = "none|request|response|both",
};

static bool read_option(const struct nidsd_settings *settings, const char *prefix,
                        const struct nidsd_setting_info *info, uint64_t *number,
                        struct nidsd_error *err)
{
    char key[MAX_KEY];
    snprintf(key, sizeof(key), "%s%s", prefix, info->key);
    const char *value = nidsd_settings_lookup(settings, key);
    *number = 0;
    return !value || nidsd_setting_parse(info, value, number, err) ||
           nidsd_error_prefix(err, "%s", key);
}

/* A list may come as numbered keys, or as one value such as "[a, b]". */
static bool add_custom_names(struct log_options *options, const char *list)
{
    size_t length = strlen(options->custom);
    if (length + strlen(list) + 2 > sizeof(options->custom))
        return false;
    if (length)
        options->custom[length++] = '|';
    for (; *list; list++) {
        if (*list == ',')
            options->custom[length++] = '|';
        else if (!strchr("[] ", *list))
            options->custom[length++] = *list;
    }
    return true;
}

static bool read_custom_names(const struct nidsd_settings *settings, const char *prefix,
                              struct log_options *options, struct nidsd_error *err)
{
    for (size_t i = 0; i < settings->count; i++) {
        const struct nidsd_setting_entry *entry = &settings->entries[i];
        struct nidsd_slice key = nidsd_slice_text(entry->key);
        if (!nidsd_slice_starts(key, prefix))
            continue;
        key = nidsd_slice_after(key, strlen(prefix));
        if (nidsd_slice_is(nidsd_slice_split(&key, '.'), "custom") &&
            !add_custom_names(options, entry->value))
            return nidsd_error_set(err, NIDSD_ERR_INVALID, "%scustom: too many header names",
                                   prefix);
    }
    return true;
}

void *nidsd_http_log_options(const struct nidsd_settings *settings, const char *prefix,
                             struct nidsd_error *err)
{
    uint64_t is_extended;
    uint64_t all_headers;
    if (!read_option(settings, prefix, &extended_setting, &is_extended, err) ||
        !read_option(settings, prefix, &dump_setting, &all_headers, err))
        return NULL;
    struct log_options *options = malloc(sizeof(*options));
    if (!options) {
        nidsd_error_memory(err);
        return NULL;
    }
    *options = (struct log_options){ .extended = is_extended, .all_headers = all_headers };
    if (read_custom_names(settings, prefix, options, err))
        return options;
    free(options);
    return NULL;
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
