/* DNS messages in a request's path or in a body, as RFC 8484 has them. */
#include "proto/http2/http2.h"

#define MEDIA_TYPE "application/dns-message"

enum {
    LONGEST_MESSAGE = UINT16_MAX
};

static bool names_dns(const struct nidsd_http2_message *message, enum nidsd_http2_header_kind kind)
{
    return nidsd_slice_starts_nocase(nidsd_slice_trim(nidsd_http2_find(message, kind)), MEDIA_TYPE);
}

bool nidsd_doh_is_body(const struct nidsd_http2_message *message)
{
    /* The server answers the query in a GET's path, whatever body comes with it. */
    if (message->dns && nidsd_slice_is(nidsd_http2_find(message, NIDSD_HTTP2_METHOD), "GET"))
        return false;
    return names_dns(message, NIDSD_HTTP2_CONTENT_TYPE);
}

bool nidsd_doh_take(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                    enum nidsd_direction direction, struct nidsd_slice bytes)
{
    struct nidsd_http2_message *message = &tx->messages[direction];
    if (!message->dns)
        message->dns = nidsd_parser_take(parser, sizeof(*message->dns));
    struct nidsd_http2_dns *dns = message->dns;
    if (!dns)
        return false;
    tx->base.parts[direction] |= NIDSD_HTTP2_PART_DNS;
    if (bytes.length == 0)
        return true;
    if (dns->readable) { /* a body takes the place of the query in the path */
        dns->readable = false;
        dns->wire.length = 0;
    }
    if (dns->wire.length + bytes.length <= LONGEST_MESSAGE)
        return nidsd_parser_append(parser, &dns->wire, bytes);
    nidsd_http2_raise(parser, tx,
                      direction == NIDSD_TO_SERVER ? NIDSD_HTTP2_EVENT_LONG_DNS_REQUEST
                                                   : NIDSD_HTTP2_EVENT_LONG_DNS_RESPONSE);
    nidsd_doh_release(parser->pool, message);
    return false;
}

void nidsd_doh_end(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                   enum nidsd_direction direction)
{
    struct nidsd_http2_dns *dns = tx->messages[direction].dns;
    if (!dns)
        return;
    dns->tx = (struct nidsd_dns_tx){ .head.absent = 1 << !direction };
    dns->readable =
        nidsd_dns_read_header(&dns->tx.message, nidsd_bytes_slice(&dns->wire), dns->wire.length) &&
        nidsd_dns_read_sections(&dns->tx.message);
    if (!dns->readable) {
        nidsd_doh_release(parser->pool, &tx->messages[direction]);
        return;
    }
    tx->base.revised |= 1 << direction;
    parser->variant = NIDSD_APP_DOH2;
}

/* Empty if the path has no "dns" parameter. */
static struct nidsd_slice encoded_query(struct nidsd_slice path)
{
    nidsd_slice_split(&path, '?');
    while (path.length) {
        struct nidsd_slice value = nidsd_slice_split(&path, '&');
        if (nidsd_slice_is(nidsd_slice_split(&value, '='), "dns"))
            return value;
    }
    return path;
}

void nidsd_doh_read_path(struct nidsd_parser *parser, struct nidsd_http2_tx *tx)
{
    const struct nidsd_http2_message *request = &tx->messages[NIDSD_TO_SERVER];
    struct nidsd_slice path = nidsd_http2_find(request, NIDSD_HTTP2_PATH);
    if (request->dns ||
        !(nidsd_slice_starts(path, "/dns-query") || names_dns(request, NIDSD_HTTP2_ACCEPT)))
        return;
    struct nidsd_slice wire = nidsd_http2_base64url(parser, encoded_query(path));
    if (wire.length && nidsd_doh_take(parser, tx, NIDSD_TO_SERVER, wire))
        nidsd_doh_end(parser, tx, NIDSD_TO_SERVER);
}

void nidsd_doh_release(struct nidsd_pool *pool, struct nidsd_http2_message *message)
{
    if (!message->dns)
        return;
    nidsd_bytes_release(pool, &message->dns->wire);
    nidsd_pool_give(pool, message->dns, sizeof(*message->dns));
    message->dns = NULL;
}
