/* An X.509 certificate, as slices of its bytes. Nothing is verified. */
#pragma once

#include "base/arena.h"
#include "base/der.h"

enum {
    NIDSD_MAX_ALT_NAMES = 4096
};

enum nidsd_certificate_fault {
    NIDSD_CERTIFICATE_SOUND,
    NIDSD_CERTIFICATE_BAD, /* in none of the ways below */
    NIDSD_CERTIFICATE_BAD_LENGTH,
    NIDSD_CERTIFICATE_BAD_DER,
    NIDSD_CERTIFICATE_BAD_VERSION,
    NIDSD_CERTIFICATE_BAD_SERIAL,
    NIDSD_CERTIFICATE_BAD_ALGORITHM,
    NIDSD_CERTIFICATE_BAD_DATE,
    NIDSD_CERTIFICATE_BAD_EXTENSIONS,
};

/* Each slice is the content of its element, except the first. */
struct nidsd_certificate {
    struct nidsd_slice bytes;
    struct nidsd_slice serial;
    struct nidsd_slice issuer;
    struct nidsd_slice subject;
    struct nidsd_slice alt_names; /* elements, for nidsd_der_next() */
    int64_t not_before;           /* seconds since 1970 */
    int64_t not_after;
    uint32_t alt_name_count; /* at most NIDSD_MAX_ALT_NAMES */
};

enum nidsd_certificate_fault nidsd_certificate_read(struct nidsd_certificate *certificate,
                                                    struct nidsd_slice bytes);

/* These write Suricata's text into the arena, and return false for want of memory. */

/* Of a subject or an issuer: "C=US, O=Example, CN=example.com". */
bool nidsd_certificate_name_text(struct nidsd_slice name, struct nidsd_arena *arena,
                                 struct nidsd_slice *text);
bool nidsd_certificate_alt_name_text(const struct nidsd_der *name, struct nidsd_arena *arena,
                                     struct nidsd_slice *text);

/* The numbers of an alternative name's tag. */
enum nidsd_alt_name_kind {
    NIDSD_ALT_NAME_OTHER,
    NIDSD_ALT_NAME_EMAIL,
    NIDSD_ALT_NAME_DNS,
    NIDSD_ALT_NAME_X400,
    NIDSD_ALT_NAME_DIRECTORY,
    NIDSD_ALT_NAME_EDI_PARTY,
    NIDSD_ALT_NAME_URI,
    NIDSD_ALT_NAME_ADDRESS,
    NIDSD_ALT_NAME_REGISTERED,
};

bool nidsd_certificate_is_utf8(struct nidsd_slice text);
