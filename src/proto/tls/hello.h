/* A ClientHello or a ServerHello, as slices of its bytes. It knows nothing of records or logs. */
#pragma once

#include "base/cursor.h"

enum nidsd_tls_version {
    NIDSD_SSL_2 = 0x0200,
    NIDSD_SSL_3 = 0x0300,
    NIDSD_TLS_1_0 = 0x0301,
    NIDSD_TLS_1_1 = 0x0302,
    NIDSD_TLS_1_2 = 0x0303,
    NIDSD_TLS_1_3 = 0x0304,
    NIDSD_TLS_EARLY_DRAFT = 0x7f01, /* stands for all drafts of 1.3 before the 16th */
    NIDSD_TLS_DRAFT_16 = 0x7f10,

    NIDSD_TLS_DRAFT_28 = 0x7f1c,
    NIDSD_TLS_FACEBOOK_DRAFT_20 = 0xfb14,
    NIDSD_TLS_FACEBOOK_DRAFT_23 = 0xfb17,
    NIDSD_TLS_FACEBOOK_DRAFT_26 = 0xfb1a,
};

enum nidsd_tls_extension {
    NIDSD_TLS_SERVER_NAME = 0,
    NIDSD_TLS_GROUPS = 10,
    NIDSD_TLS_POINT_FORMATS = 11,
    NIDSD_TLS_SIGNATURE_ALGORITHMS = 13,
    NIDSD_TLS_ALPN = 16,
    NIDSD_TLS_SESSION_TICKET = 35,
    NIDSD_TLS_DRAFT_KEY_SHARE = 40,
    NIDSD_TLS_PRE_SHARED_KEY = 41,
    NIDSD_TLS_EARLY_DATA = 42,
    NIDSD_TLS_SUPPORTED_VERSIONS = 43,
    NIDSD_TLS_KEY_SHARE = 51,
};

/* Why reading stopped. What came before the fault is filled in. */
enum nidsd_tls_hello_fault {
    NIDSD_TLS_HELLO_SOUND,
    NIDSD_TLS_HELLO_BAD_LENGTH,
    NIDSD_TLS_HELLO_BAD_NAME_TYPE,
    NIDSD_TLS_HELLO_BAD_NAME_LENGTH,
};

enum {
    NIDSD_TLS_RANDOM_SIZE = 32,
    NIDSD_TLS_VERSION_TEXT_SIZE = 24,
};

/* The lists are as on the wire, without their lengths. */
struct nidsd_tls_hello {
    struct nidsd_slice random;
    struct nidsd_slice session_id;
    struct nidsd_slice ciphers; /* a server's has one */
    struct nidsd_slice extensions;
    struct nidsd_slice server_name;
    struct nidsd_slice protocols; /* ALPN */
    struct nidsd_slice groups;
    struct nidsd_slice point_formats;
    struct nidsd_slice signature_algorithms;
    uint16_t legacy_version;
    uint16_t supported_version; /* the server's choice or the client's favourite; 0 for none */
    uint16_t chosen_group;      /* of a server's key share; 0 for none */
    uint8_t fault;              /* enum nidsd_tls_hello_fault */
    bool has_basics;            /* if there is a fault, it is within the extensions */
    bool from_server;
    bool second_name;
    bool session_ticket;
    bool has_ticket; /* that extension is not empty */
    bool pre_shared_key;
    bool early_data;
};

/* The body is what follows the handshake header. */
void nidsd_tls_hello_read(struct nidsd_tls_hello *hello, struct nidsd_slice body, bool from_server);

/* The first drafts of 1.3 put their version where later ones pretend to be 1.2. */
static inline bool nidsd_tls_is_early_draft_hello(const struct nidsd_tls_hello *hello)
{
    return hello->legacy_version == NIDSD_TLS_1_3 ||
           hello->legacy_version >> 8 == NIDSD_TLS_EARLY_DRAFT >> 8;
}

/* Whether a ServerHello is a HelloRetryRequest. */
bool nidsd_tls_asks_for_retry(const struct nidsd_tls_hello *hello);

/* Values that are reserved to keep peers tolerant (RFC 8701), and mean nothing. */
static inline bool nidsd_tls_is_grease(uint16_t value)
{
    return (value & 0x0f0f) == 0x0a0a && value >> 8 == (value & 0xff);
}

static inline uint16_t nidsd_tls_fold_grease(uint16_t value)
{
    return nidsd_tls_is_grease(value) ? 0xfafa : value;
}

/* These step through a hello's lists, pass over GREASE, and return false at the end. */

static inline bool nidsd_tls_next_number(struct nidsd_cursor *list, uint16_t *number)
{
    do {
        *number = nidsd_cursor_be16(list);
    } while (nidsd_tls_is_grease(*number));
    return !list->failed;
}

static inline bool nidsd_tls_next_extension(struct nidsd_cursor *list, uint16_t *type)
{
    do {
        *type = nidsd_cursor_be16(list);
        nidsd_cursor_skip(list, nidsd_cursor_be16(list));
    } while (nidsd_tls_is_grease(*type));
    return !list->failed;
}

bool nidsd_tls_next_protocol(struct nidsd_cursor *list, struct nidsd_slice *protocol);

/* SSL 3, TLS 1.0 to 1.3, or a draft of 1.3. */
bool nidsd_tls_version_known(uint16_t version);
/* As Suricata's logs have it. The result is a constant, or is in "text". */
const char *nidsd_tls_version_text(uint16_t version, char text[NIDSD_TLS_VERSION_TEXT_SIZE]);
