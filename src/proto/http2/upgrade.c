/* After "Upgrade: h2c", the HTTP/1 request counts as sent on stream 1, and is answered there. */
#include "base/base64.h"
#include "proto/http2/http2.h"

struct nidsd_slice nidsd_http2_base64url(struct nidsd_parser *parser, struct nidsd_slice text)
{
    uint8_t *usual = text.length ? nidsd_arena_take(parser->scratch, 2 * text.length) : NULL;
    if (!usual)
        return nidsd_slice_first(text, 0);
    for (size_t i = 0; i < text.length; i++) {
        uint8_t letter = text.data[i] == '-' ? '+' : text.data[i];
        usual[i] = letter == '_' ? '/' : letter;
    }
    uint8_t *decoded = usual + text.length;
    return nidsd_slice_of(decoded, nidsd_base64_decode(decoded, nidsd_slice_of(usual, text.length),
                                                       NIDSD_BASE64_RFC4648));
}

static void take_settings(struct nidsd_parser *parser, struct nidsd_http2_tx *request,
                          struct nidsd_slice text)
{
    struct nidsd_slice payload = nidsd_http2_base64url(parser, text);
    if (payload.length % NIDSD_HTTP2_SETTING_SIZE ||
        nidsd_base64_encoded_length(payload.length) != text.length) {
        nidsd_http2_raise(parser, request, NIDSD_HTTP2_EVENT_BAD_UPGRADE_SETTINGS);
        return;
    }
    struct nidsd_http2_tx *tx = payload.length ? nidsd_http2_stream(parser, 0, false) : NULL;
    if (!tx)
        return;
    nidsd_http2_note(parser, tx, NIDSD_HTTP2_NOTE_TYPE, NIDSD_HTTP2_SETTINGS);
    nidsd_http2_take_settings(parser, tx, payload);
    nidsd_http2_close(parser, tx);
}

/* proto/http/upgrade.h describes the bequest. */
void nidsd_http2_inherit(struct nidsd_parser *parser, struct nidsd_slice bequest)
{
    struct nidsd_http2_tx *tx = bequest.length ? nidsd_http2_stream(parser, 1, true) : NULL;
    if (!tx)
        return;
    nidsd_http2_add_header(parser, tx, nidsd_slice_text(":method"),
                           nidsd_slice_split(&bequest, '\n'));
    nidsd_http2_add_header(parser, tx, nidsd_slice_text(":path"),
                           nidsd_slice_split(&bequest, '\n'));
    while (bequest.length) {
        struct nidsd_slice name = nidsd_slice_split(&bequest, '\n');
        struct nidsd_slice value = nidsd_slice_split(&bequest, '\n');
        if (nidsd_slice_is_nocase(name, "http2-settings"))
            take_settings(parser, tx, value);
        else if (nidsd_slice_is_nocase(name, "host"))
            nidsd_http2_add_header(parser, tx, nidsd_slice_text(":authority"), value);
        else if (name.length)
            nidsd_http2_add_header(parser, tx, name, value);
    }
    /* Keywords for single headers have seen them in HTTP/1, and Suricata does not ask again. */
    tx->messages[NIDSD_TO_SERVER].kinds &=
        1U << NIDSD_HTTP2_METHOD | 1U << NIDSD_HTTP2_PATH | 1U << NIDSD_HTTP2_AUTHORITY;
    nidsd_doh_read_path(parser, tx);
    nidsd_http2_end_message(parser, tx, NIDSD_FILE_CLOSED);
}
