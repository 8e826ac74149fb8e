#include "proto/tls/hello.h"

#include <stdio.h>

enum {
    HOST_NAME = 0,
    LONGEST_NAME = 255,
};

static enum nidsd_tls_hello_fault read_server_name(struct nidsd_tls_hello *hello,
                                                   struct nidsd_cursor *data)
{
    nidsd_cursor_be16(data);
    if (nidsd_cursor_u8(data) != HOST_NAME)
        return NIDSD_TLS_HELLO_BAD_NAME_TYPE;
    size_t length = nidsd_cursor_be16(data);
    if (data->failed)
        return NIDSD_TLS_HELLO_BAD_LENGTH;
    if (length == 0 || length > LONGEST_NAME || length > data->left)
        return NIDSD_TLS_HELLO_BAD_NAME_LENGTH;
    if (hello->server_name.length)
        hello->second_name = true;
    else
        hello->server_name = nidsd_cursor_take(data, length);
    return NIDSD_TLS_HELLO_SOUND;
}

static enum nidsd_tls_hello_fault read_protocols(struct nidsd_tls_hello *hello,
                                                 struct nidsd_cursor *data)
{
    hello->protocols = nidsd_cursor_take(data, nidsd_cursor_be16(data));
    struct nidsd_cursor list = nidsd_cursor_of(hello->protocols);
    while (list.left)
        nidsd_cursor_skip(&list, nidsd_cursor_u8(&list));
    return data->failed || list.failed ? NIDSD_TLS_HELLO_BAD_LENGTH : NIDSD_TLS_HELLO_SOUND;
}

static uint16_t read_supported_version(struct nidsd_cursor *data, bool from_server)
{
    if (from_server)
        return nidsd_cursor_be16(data);
    struct nidsd_cursor list = nidsd_cursor_of(nidsd_cursor_take(data, nidsd_cursor_u8(data)));
    for (uint16_t version; nidsd_tls_next_number(&list, &version);) {
        if (nidsd_tls_version_known(version))
            return version;
    }
    return 0;
}

static enum nidsd_tls_hello_fault read_extension(struct nidsd_tls_hello *hello, uint16_t type,
                                                 struct nidsd_cursor data)
{
    hello->session_ticket |= type == NIDSD_TLS_SESSION_TICKET;
    hello->early_data |= type == NIDSD_TLS_EARLY_DATA;
    if (data.left == 0)
        return NIDSD_TLS_HELLO_SOUND;
    switch (type) {
    case NIDSD_TLS_SERVER_NAME:
        return read_server_name(hello, &data);
    case NIDSD_TLS_GROUPS:
        hello->groups = nidsd_cursor_take(&data, nidsd_cursor_be16(&data));
        break;
    case NIDSD_TLS_POINT_FORMATS:
        hello->point_formats = nidsd_cursor_take(&data, nidsd_cursor_u8(&data));
        break;
    case NIDSD_TLS_SIGNATURE_ALGORITHMS:
        hello->signature_algorithms = nidsd_cursor_take(&data, nidsd_cursor_be16(&data));
        data.failed |= hello->signature_algorithms.length % 2;
        break;
    case NIDSD_TLS_ALPN:
        return read_protocols(hello, &data);
    case NIDSD_TLS_SUPPORTED_VERSIONS:
        hello->supported_version = read_supported_version(&data, hello->from_server);
        break;
    case NIDSD_TLS_SESSION_TICKET:
        hello->has_ticket = true;
        break;
    case NIDSD_TLS_PRE_SHARED_KEY:
        hello->pre_shared_key = true;
        break;
    case NIDSD_TLS_DRAFT_KEY_SHARE:
    case NIDSD_TLS_KEY_SHARE:
        if (hello->from_server && data.left >= sizeof(uint16_t))
            hello->chosen_group = nidsd_cursor_be16(&data);
        break;
    default:
        break;
    }
    return data.failed ? NIDSD_TLS_HELLO_BAD_LENGTH : NIDSD_TLS_HELLO_SOUND;
}

static enum nidsd_tls_hello_fault read_extensions(struct nidsd_tls_hello *hello,
                                                  struct nidsd_slice all)
{
    for (struct nidsd_cursor list = nidsd_cursor_of(all); list.left;) {
        uint16_t type = nidsd_cursor_be16(&list);
        struct nidsd_slice data = nidsd_cursor_take(&list, nidsd_cursor_be16(&list));
        if (list.failed)
            return NIDSD_TLS_HELLO_BAD_LENGTH;
        enum nidsd_tls_hello_fault fault = read_extension(hello, type, nidsd_cursor_of(data));
        if (fault)
            return fault;
        hello->extensions = nidsd_slice_first(all, all.length - list.left);
    }
    return NIDSD_TLS_HELLO_SOUND;
}

void nidsd_tls_hello_read(struct nidsd_tls_hello *hello, struct nidsd_slice body, bool from_server)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(body);
    *hello = (struct nidsd_tls_hello){ .from_server = from_server };
    hello->legacy_version = nidsd_cursor_be16(&cursor);
    hello->random = nidsd_cursor_take(&cursor, NIDSD_TLS_RANDOM_SIZE);
    /* In the early drafts of 1.3, a ServerHello has no session and no compression. */
    bool is_short = from_server && nidsd_tls_is_early_draft_hello(hello);
    if (!is_short)
        hello->session_id = nidsd_cursor_take(&cursor, nidsd_cursor_u8(&cursor));
    size_t ciphers_size = from_server ? sizeof(uint16_t) : nidsd_cursor_be16(&cursor);
    hello->ciphers = nidsd_cursor_take(&cursor, ciphers_size);
    if (!is_short)
        nidsd_cursor_skip(&cursor, from_server ? 1 : nidsd_cursor_u8(&cursor));
    struct nidsd_slice extensions = { 0 };
    if (cursor.left >= sizeof(uint16_t))
        extensions = nidsd_cursor_take(&cursor, nidsd_cursor_be16(&cursor));
    hello->has_basics = !cursor.failed && ciphers_size % 2 == 0;
    hello->fault =
        hello->has_basics ? read_extensions(hello, extensions) : NIDSD_TLS_HELLO_BAD_LENGTH;
}

bool nidsd_tls_asks_for_retry(const struct nidsd_tls_hello *hello)
{
    /* The SHA-256 of "HelloRetryRequest". */
    return nidsd_slice_is(hello->random,
                          "\xcf\x21\xad\x74\xe5\x9a\x61\x11\xbe\x1d\x8c\x02\x1e\x65\xb8\x91"
                          "\xc2\xa2\x11\x16\x7a\xbb\x8c\x5e\x07\x9e\x09\xe2\xc8\xa8\x33\x9c");
}

bool nidsd_tls_next_protocol(struct nidsd_cursor *list, struct nidsd_slice *protocol)
{
    do {
        *protocol = nidsd_cursor_take(list, nidsd_cursor_u8(list));
    } while (protocol->length == 0 && !list->failed);
    return !list->failed;
}

static bool is_draft(uint16_t version)
{
    return version >= NIDSD_TLS_DRAFT_16 && version <= NIDSD_TLS_DRAFT_28;
}

static bool is_facebook_draft(uint16_t version)
{
    return (version >= NIDSD_TLS_FACEBOOK_DRAFT_20 && version <= NIDSD_TLS_FACEBOOK_DRAFT_23) ||
           version == NIDSD_TLS_FACEBOOK_DRAFT_26;
}

bool nidsd_tls_version_known(uint16_t version)
{
    return (version >= NIDSD_SSL_3 && version <= NIDSD_TLS_1_3) ||
           version == NIDSD_TLS_EARLY_DRAFT || is_draft(version) || is_facebook_draft(version);
}

const char *nidsd_tls_version_text(uint16_t version, char text[NIDSD_TLS_VERSION_TEXT_SIZE])
{
    static const char *const releases[] = { "SSLv3", "TLSv1", "TLS 1.1", "TLS 1.2", "TLS 1.3" };
    if (version >= NIDSD_SSL_3 && version <= NIDSD_TLS_1_3)
        return releases[version - NIDSD_SSL_3];
    if (version == 0)
        return "UNDETERMINED";
    if (version == NIDSD_SSL_2)
        return "SSLv2";
    if (version == NIDSD_TLS_EARLY_DRAFT)
        return "TLS 1.3 draft-<16";
    if (is_draft(version) || is_facebook_draft(version))
        snprintf(text, NIDSD_TLS_VERSION_TEXT_SIZE, "TLS 1.3 draft-%d%s", version & 0xff,
                 is_draft(version) ? "" : "-fb");
    else
        snprintf(text, NIDSD_TLS_VERSION_TEXT_SIZE, "%d", version);
    return text;
}
