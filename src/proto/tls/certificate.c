#include "proto/tls/certificate.h"

#include "base/text.h"

enum {
    TAG_VERSION = 0xa0,
    TAG_ISSUER_ID = 0x81,
    TAG_SUBJECT_ID = 0x82,
    TAG_EXTENSIONS = 0xa3,
    CLASS_MASK = 0xc0,
};

static bool read_time(struct nidsd_cursor *validity, int64_t *time)
{
    struct nidsd_der element;
    return nidsd_der_next(validity, &element) && nidsd_der_time(&element, time);
}

/* Takes an element that must be there. */
static enum nidsd_certificate_fault require(struct nidsd_cursor *cursor, uint8_t tag,
                                            struct nidsd_slice *content)
{
    if (nidsd_der_take(cursor, tag, content))
        return NIDSD_CERTIFICATE_SOUND;
    if (cursor->left < 2)
        return NIDSD_CERTIFICATE_BAD_LENGTH;
    struct nidsd_der other;
    return nidsd_der_next(cursor, &other) ? NIDSD_CERTIFICATE_BAD_DER : NIDSD_CERTIFICATE_BAD;
}

static enum nidsd_certificate_fault skip_algorithm(struct nidsd_cursor *cursor)
{
    struct nidsd_slice content;
    enum nidsd_certificate_fault fault = require(cursor, NIDSD_DER_SEQUENCE, &content);
    if (fault)
        return fault;
    struct nidsd_cursor algorithm = nidsd_cursor_of(content);
    struct nidsd_der oid;
    if (algorithm.left == 0)
        return NIDSD_CERTIFICATE_BAD_LENGTH;
    return nidsd_der_next(&algorithm, &oid) ? NIDSD_CERTIFICATE_SOUND
                                            : NIDSD_CERTIFICATE_BAD_ALGORITHM;
}

bool nidsd_certificate_is_utf8(struct nidsd_slice text)
{
    uint8_t all_bits = 0;
    for (size_t i = 0; i < text.length; i++)
        all_bits |= text.data[i];
    if (all_bits < 0x80)
        return true;
    while (text.length) {
        size_t length = nidsd_text_utf8_length(text);
        if (length == 0)
            return false;
        text = nidsd_slice_after(text, length);
    }
    return true;
}

static bool is_alt_name(const struct nidsd_der *name)
{
    unsigned kind = name->tag & NIDSD_DER_NUMBER_MASK;
    if ((name->tag & CLASS_MASK) != NIDSD_DER_CONTEXT || kind > NIDSD_ALT_NAME_REGISTERED)
        return false;
    bool is_text =
        kind == NIDSD_ALT_NAME_EMAIL || kind == NIDSD_ALT_NAME_DNS || kind == NIDSD_ALT_NAME_URI;
    return !is_text || nidsd_certificate_is_utf8(name->content);
}

/* One name that cannot be read voids them all. */
static void read_alt_names(struct nidsd_certificate *certificate, struct nidsd_slice value)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(value);
    struct nidsd_slice names;
    if (!nidsd_der_take(&cursor, NIDSD_DER_SEQUENCE, &names))
        return;
    size_t count = 0;
    for (cursor = nidsd_cursor_of(names); cursor.left; count++) {
        struct nidsd_der name;
        if (!nidsd_der_next(&cursor, &name) || !is_alt_name(&name))
            return;
    }
    certificate->alt_names = names;
    certificate->alt_name_count = nidsd_min(count, NIDSD_MAX_ALT_NAMES);
}

static bool read_extensions(struct nidsd_certificate *certificate, struct nidsd_cursor wrapper)
{
    struct nidsd_cursor list;
    if (!nidsd_der_enter(&wrapper, NIDSD_DER_SEQUENCE, &list))
        return false;
    struct nidsd_slice alt_names = { 0 };
    unsigned alt_name_lists = 0;
    while (list.left) {
        struct nidsd_cursor extension;
        struct nidsd_der oid;
        struct nidsd_slice value;
        if (!nidsd_der_enter(&list, NIDSD_DER_SEQUENCE, &extension) ||
            !nidsd_der_next(&extension, &oid))
            return false;
        nidsd_der_take(&extension, NIDSD_DER_BOOLEAN, &value);
        if (!nidsd_der_take(&extension, NIDSD_DER_OCTETS, &value))
            return false;
        if (nidsd_slice_is(oid.content, "\x55\x1d\x11")) {
            alt_names = value;
            alt_name_lists++;
        }
    }
    if (alt_name_lists == 1)
        read_alt_names(certificate, alt_names);
    return true;
}

static enum nidsd_certificate_fault read_identity(struct nidsd_certificate *certificate,
                                                  struct nidsd_cursor *body)
{
    struct nidsd_cursor version;
    struct nidsd_slice number;
    if (nidsd_der_enter(body, TAG_VERSION, &version) &&
        !nidsd_der_take(&version, NIDSD_DER_INTEGER, &number))
        return NIDSD_CERTIFICATE_BAD_VERSION;
    if (!nidsd_der_take(body, NIDSD_DER_INTEGER, &certificate->serial))
        return NIDSD_CERTIFICATE_BAD_SERIAL;
    enum nidsd_certificate_fault fault = skip_algorithm(body);
    if (!fault)
        fault = require(body, NIDSD_DER_SEQUENCE, &certificate->issuer);
    struct nidsd_slice validity;
    if (!fault)
        fault = require(body, NIDSD_DER_SEQUENCE, &validity);
    if (fault)
        return fault;
    struct nidsd_cursor times = nidsd_cursor_of(validity);
    if (!read_time(&times, &certificate->not_before) || !read_time(&times, &certificate->not_after))
        return NIDSD_CERTIFICATE_BAD_DATE;
    return require(body, NIDSD_DER_SEQUENCE, &certificate->subject);
}

static enum nidsd_certificate_fault read_body(struct nidsd_certificate *certificate,
                                              struct nidsd_cursor body)
{
    struct nidsd_slice unused;
    enum nidsd_certificate_fault fault = read_identity(certificate, &body);
    if (!fault)
        fault = require(&body, NIDSD_DER_SEQUENCE, &unused); /* the public key */
    if (fault)
        return fault;
    nidsd_der_take(&body, TAG_ISSUER_ID, &unused);
    nidsd_der_take(&body, TAG_SUBJECT_ID, &unused);
    if (body.left == 0)
        return NIDSD_CERTIFICATE_SOUND;
    struct nidsd_cursor extensions;
    if (!nidsd_der_enter(&body, TAG_EXTENSIONS, &extensions))
        return NIDSD_CERTIFICATE_BAD_EXTENSIONS;
    return read_extensions(certificate, extensions) ? NIDSD_CERTIFICATE_SOUND
                                                    : NIDSD_CERTIFICATE_BAD;
}

enum nidsd_certificate_fault nidsd_certificate_read(struct nidsd_certificate *certificate,
                                                    struct nidsd_slice bytes)
{
    *certificate = (struct nidsd_certificate){ .bytes = bytes };
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    struct nidsd_slice content;
    enum nidsd_certificate_fault fault = require(&cursor, NIDSD_DER_SEQUENCE, &content);
    if (fault)
        return fault;
    cursor = nidsd_cursor_of(content);
    fault = require(&cursor, NIDSD_DER_SEQUENCE, &content);
    if (!fault)
        fault = read_body(certificate, nidsd_cursor_of(content));
    if (!fault)
        fault = skip_algorithm(&cursor);
    return fault ? fault : require(&cursor, NIDSD_DER_BITS, &content); /* the signature */
}
