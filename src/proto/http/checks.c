#include "proto/http/checks.h"

#include <arpa/inet.h>

#include "proto/http/headers.h"
#include "proto/http/uri.h"

enum {
    MAX_HOST_NAME = 255,
    MAX_LABEL = 63,
};

static bool is_bracketed_address(struct nidsd_slice name)
{
    char text[INET6_ADDRSTRLEN] = "";
    if (name.length < 3 || name.length - 2 >= sizeof(text) || name.data[name.length - 1] != ']')
        return false;
    memcpy(text, name.data + 1, name.length - 2);
    struct in6_addr address;
    return inet_pton(AF_INET6, text, &address) == 1;
}

static bool is_label(struct nidsd_slice label)
{
    for (size_t i = 0; i < label.length; i++) {
        uint8_t byte = label.data[i];
        if (!nidsd_is_letter(byte) && !nidsd_is_digit(byte) && byte != '-' && byte != '_')
            return false;
    }
    return label.length && label.length <= MAX_LABEL;
}

static bool is_invalid(struct nidsd_http_host host)
{
    if (host.malformed || host.name.length > MAX_HOST_NAME)
        return true;
    if (nidsd_slice_starts(host.name, "["))
        return !is_bracketed_address(host.name);
    while (host.name.length) {
        if (!is_label(nidsd_slice_split(&host.name, '.')))
            return true;
    }
    return false;
}

static void check_host(struct nidsd_parser *parser, struct nidsd_http_tx *tx)
{
    const struct nidsd_http_message *request = nidsd_http_request(tx);
    struct nidsd_http_host target = nidsd_http_target_host(parser, tx);
    if (is_invalid(target))
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_BAD_URI_HOST);
    if (!request->known[NIDSD_HTTP_HOST]) {
        if (nidsd_slice_is(nidsd_http_word(request, NIDSD_HTTP_PROTOCOL), "HTTP/1.1"))
            nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_MISSING_HOST);
        return;
    }

    struct nidsd_http_host header = nidsd_http_header_host(parser, tx);
    if (is_invalid(header))
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_BAD_HEADER_HOST);
    bool ports_differ = target.port && header.port && target.port != header.port;
    if (target.name.length && (ports_differ || !nidsd_slice_equal(target.name, header.name)))
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_AMBIGUOUS_HOST);
}

static void check_request(struct nidsd_parser *parser, struct nidsd_http_tx *tx)
{
    check_host(parser, tx);
    if (nidsd_http_doubly_encoded(parser, tx))
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_DOUBLE_ENCODED_URI);
    struct nidsd_slice value;
    if (nidsd_http_find(nidsd_http_request(tx), NIDSD_HTTP_AUTHORIZATION, &value) &&
        !nidsd_slice_starts_nocase(value, "basic") && !nidsd_slice_starts_nocase(value, "digest") &&
        !nidsd_slice_starts_nocase(value, "bearer"))
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_UNKNOWN_AUTHORIZATION);
}

static bool is_valid_range(struct nidsd_slice value)
{
    struct nidsd_http_range range;
    if (!nidsd_http_content_range(value, &range))
        return false;
    if (!range.has_bounds || !range.has_size)
        return true;
    return range.start <= range.end && range.end < range.size;
}

static void check_response(struct nidsd_parser *parser, struct nidsd_http_tx *tx)
{
    struct nidsd_slice value;
    if (nidsd_http_find(nidsd_http_response(tx), NIDSD_HTTP_CONTENT_RANGE, &value) &&
        value.length && !is_valid_range(value))
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_BAD_RANGE);
}

void nidsd_http_check_head(struct nidsd_parser *parser, struct nidsd_http_tx *tx)
{
    if (!nidsd_http_events_wanted(parser))
        return;
    if (parser->direction == NIDSD_TO_SERVER)
        check_request(parser, tx);
    else
        check_response(parser, tx);
}
