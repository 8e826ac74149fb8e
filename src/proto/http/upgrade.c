#include "proto/http/upgrade.h"

#include "proto/http/transaction.h"

static bool switches_to_http2(const struct nidsd_http_tx *tx)
{
    const struct nidsd_http_message *response = nidsd_http_response(tx);
    for (size_t i = 0; tx->status == 101 && i < nidsd_http_header_count(response); i++) {
        const struct nidsd_http_header *header = nidsd_http_header_at(response, i);
        if (nidsd_slice_is_nocase(nidsd_http_name(response, header), "upgrade"))
            return nidsd_slice_is_nocase(nidsd_http_value(response, header), "h2c");
    }
    return false;
}

static bool add_line(struct nidsd_parser *parser, struct nidsd_bytes *bequest,
                     struct nidsd_slice line)
{
    return nidsd_parser_append(parser, bequest, line) &&
           nidsd_parser_append(parser, bequest, nidsd_slice_text("\n"));
}

static void add_request(struct nidsd_parser *parser, struct nidsd_bytes *bequest,
                        const struct nidsd_http_message *request)
{
    bool ok = add_line(parser, bequest, nidsd_http_word(request, NIDSD_HTTP_METHOD)) &&
              add_line(parser, bequest, nidsd_http_word(request, NIDSD_HTTP_TARGET));
    for (size_t i = 0; ok && i < nidsd_http_header_count(request); i++) {
        const struct nidsd_http_header *header = nidsd_http_header_at(request, i);
        ok = add_line(parser, bequest, nidsd_http_name(request, header)) &&
             add_line(parser, bequest, nidsd_http_value(request, header));
    }
}

enum nidsd_app_id nidsd_http_bequeath(struct nidsd_parser *parser, struct nidsd_bytes *bequest)
{
    for (struct nidsd_tx *base = parser->app->first; base; base = base->next) {
        const struct nidsd_http_tx *tx = nidsd_http_tx_of(base);
        if (!switches_to_http2(tx))
            continue;
        if (nidsd_http_request(tx)->line_length)
            add_request(parser, bequest, nidsd_http_request(tx));
        return NIDSD_APP_HTTP2;
    }
    return NIDSD_APP_UNKNOWN;
}
