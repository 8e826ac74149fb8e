#include "proto/tls/certificate_details.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509.h>

#include "proto/tls/plain_name.h"

enum {
    TAG_VERSION = 0xa0,
    TAG_EXTENSIONS = 0xa3,
    LONGEST_NAME = 4096,
    LONGEST_OID = 64,
    UNCOMPRESSED_POINT = 4,
};

#define BASIC_CONSTRAINTS "\x55\x1d\x13"
#define COMMON_NAME "\x55\x04\x03"

/* Takes an object identifier. Returns OpenSSL's number for it. */
static int read_oid(struct nidsd_cursor *cursor, char text[NIDSD_OID_TEXT_SIZE])
{
    const uint8_t *start = cursor->pos;
    struct nidsd_slice oid;
    if (!nidsd_der_take(cursor, NIDSD_DER_OID, &oid) || oid.length > LONGEST_OID)
        return NID_undef;
    ASN1_OBJECT *object = d2i_ASN1_OBJECT(NULL, &start, cursor->pos - start);
    if (!object || OBJ_obj2txt(text, NIDSD_OID_TEXT_SIZE, object, 0) < 0)
        text[0] = '\0';
    int number = object ? OBJ_obj2nid(object) : NID_undef;
    ASN1_OBJECT_free(object);
    return number;
}

static bool read_count(struct nidsd_cursor *cursor, uint64_t *count)
{
    struct nidsd_der element;
    int64_t value;
    if (!nidsd_der_next(cursor, &element) || !nidsd_der_integer(&element, &value) || value < 0)
        return false;
    *count = value;
    return true;
}

/* Of the first integer in a sequence, which is left entered. */
static uint64_t read_modulus_bits(struct nidsd_cursor *cursor)
{
    struct nidsd_slice digits;
    if (!nidsd_der_enter(cursor, NIDSD_DER_SEQUENCE, cursor) ||
        !nidsd_der_take(cursor, NIDSD_DER_INTEGER, &digits))
        return 0;
    while (digits.length && digits.data[0] == 0)
        digits = nidsd_slice_after(digits, 1);
    return digits.length ? 8 * digits.length - __builtin_clz((unsigned)digits.data[0] << 24) : 0;
}

static uint64_t curve_bits(int curve, struct nidsd_cursor point)
{
    if (curve == NID_secp521r1)
        return 521;
    bool has_both = nidsd_cursor_u8(&point) == UNCOMPRESSED_POINT;
    return 8 * (has_both ? point.left / 2 : point.left);
}

static void read_key(struct nidsd_certificate_details *details, struct nidsd_cursor info)
{
    struct nidsd_cursor algorithm;
    struct nidsd_cursor key;
    if (!nidsd_der_enter(&info, NIDSD_DER_SEQUENCE, &algorithm) ||
        !nidsd_der_enter(&info, NIDSD_DER_BITS, &key))
        return;
    nidsd_cursor_skip(&key, 1); /* the count of unused bits */
    switch (read_oid(&algorithm, details->key_algorithm)) {
    case NID_rsaEncryption:
    case NID_rsassaPss:
        details->key_type = "rsa";
        details->key_bits = read_modulus_bits(&key);
        read_count(&key, &details->exponent);
        break;
    case NID_dsa:
        details->key_type = "dsa";
        details->key_bits = read_modulus_bits(&algorithm);
        break;
    case NID_X9_62_id_ecPublicKey:
        details->key_type = "ecdsa";
        details->key_bits = curve_bits(read_oid(&algorithm, details->curve), key);
        break;
    default:
        break;
    }
}

static void read_constraints(struct nidsd_certificate_details *details, struct nidsd_cursor value)
{
    struct nidsd_slice flag;
    details->has_constraints = nidsd_der_enter(&value, NIDSD_DER_SEQUENCE, &value);
    if (!details->has_constraints)
        return;
    details->is_authority =
        nidsd_der_take(&value, NIDSD_DER_BOOLEAN, &flag) && flag.length && flag.data[0];
    details->has_path_length = read_count(&value, &details->path_length);
}

static void read_extensions(struct nidsd_certificate_details *details, struct nidsd_cursor list)
{
    if (!nidsd_der_enter(&list, NIDSD_DER_SEQUENCE, &list))
        return;
    for (struct nidsd_cursor extension; nidsd_der_enter(&list, NIDSD_DER_SEQUENCE, &extension);) {
        struct nidsd_slice part;
        if (!nidsd_der_take(&extension, NIDSD_DER_OID, &part) ||
            !nidsd_slice_is(part, BASIC_CONSTRAINTS))
            continue;
        nidsd_der_take(&extension, NIDSD_DER_BOOLEAN, &part);
        if (nidsd_der_take(&extension, NIDSD_DER_OCTETS, &part))
            read_constraints(details, nidsd_cursor_of(part));
    }
}

void nidsd_certificate_read_details(const struct nidsd_certificate *certificate,
                                    struct nidsd_certificate_details *details)
{
    *details = (struct nidsd_certificate_details){ 0 };
    struct nidsd_cursor body = nidsd_cursor_of(certificate->bytes);
    struct nidsd_cursor part;
    struct nidsd_der element;
    nidsd_der_enter(&body, NIDSD_DER_SEQUENCE, &body);
    nidsd_der_enter(&body, NIDSD_DER_SEQUENCE, &body);
    if (nidsd_der_enter(&body, TAG_VERSION, &part))
        read_count(&part, &details->version);
    details->version++;
    nidsd_der_next(&body, &element); /* the serial number */
    if (nidsd_der_enter(&body, NIDSD_DER_SEQUENCE, &part))
        read_oid(&part, details->signature_algorithm);
    for (size_t i = 0; i < 3; i++) /* the issuer, the validity and the subject */
        nidsd_der_next(&body, &element);
    if (nidsd_der_enter(&body, NIDSD_DER_SEQUENCE, &part))
        read_key(details, part);
    while (body.left && nidsd_der_next(&body, &element)) {
        if (element.tag == TAG_EXTENSIONS)
            read_extensions(details, nidsd_cursor_of(element.content));
    }
    ERR_clear_error();
}

bool nidsd_certificate_append_any_name(struct nidsd_pool *pool, struct nidsd_bytes *text,
                                       struct nidsd_slice name)
{
    enum {
        HEADER_SIZE = 4,
        TWO_LENGTH_BYTES = 0x82,
    };
    if (name.length == 0 || name.length > LONGEST_NAME)
        return name.length == 0;
    uint8_t element[HEADER_SIZE + LONGEST_NAME] = { NIDSD_DER_SEQUENCE, TWO_LENGTH_BYTES,
                                                    name.length >> 8, name.length & 0xff };
    memcpy(element + HEADER_SIZE, name.data, name.length);
    const uint8_t *start = element;
    errno = 0;
    X509_NAME *parsed = d2i_X509_NAME(NULL, &start, (long)(HEADER_SIZE + name.length));
    BIO *output = parsed ? BIO_new(BIO_s_mem()) : NULL;
    bool ok = output && X509_NAME_print_ex(output, parsed, 0, XN_FLAG_RFC2253) >= 0;
    if (errno == ENOMEM) {
        nidsd_pool_count_failure(pool);
        ok = false;
    }
    if (ok) {
        char *printed;
        size_t length = BIO_get_mem_data(output, &printed);
        ok = nidsd_bytes_append(pool, text, nidsd_slice_of(printed, length));
    }
    BIO_free(output);
    X509_NAME_free(parsed);
    ERR_clear_error();
    return ok;
}

bool nidsd_certificate_append_name(struct nidsd_pool *pool, struct nidsd_bytes *text,
                                   struct nidsd_slice name)
{
    char space[NIDSD_PLAIN_NAME_SIZE];
    struct nidsd_slice plain = nidsd_plain_name(name, space);
    if (plain.length)
        return nidsd_bytes_append(pool, text, plain);
    return nidsd_certificate_append_any_name(pool, text, name);
}

/* A star stands for one whole label. */
static bool covers(struct nidsd_slice pattern, struct nidsd_slice host)
{
    if (nidsd_slice_starts(pattern, "*.")) {
        pattern = nidsd_slice_after(pattern, 1);
        host = nidsd_slice_after(host, nidsd_slice_find(host, '.'));
    }
    return nidsd_slice_equal_nocase(pattern, host);
}

static bool common_name_covers(struct nidsd_slice subject, struct nidsd_slice host)
{
    struct nidsd_cursor parts = nidsd_cursor_of(subject);
    for (struct nidsd_cursor part; nidsd_der_enter(&parts, NIDSD_DER_SET, &part);) {
        struct nidsd_der oid;
        struct nidsd_der value;
        if (nidsd_der_enter(&part, NIDSD_DER_SEQUENCE, &part) && nidsd_der_next(&part, &oid) &&
            nidsd_slice_is(oid.content, COMMON_NAME) && nidsd_der_next(&part, &value) &&
            covers(value.content, host))
            return true;
    }
    return false;
}

bool nidsd_certificate_is_for(const struct nidsd_certificate *certificate, struct nidsd_slice host)
{
    bool has_dns_names = false;
    struct nidsd_cursor names = nidsd_cursor_of(certificate->alt_names);
    for (struct nidsd_der name; names.left && nidsd_der_next(&names, &name);) {
        if ((name.tag & NIDSD_DER_NUMBER_MASK) != NIDSD_ALT_NAME_DNS)
            continue;
        if (covers(name.content, host))
            return true;
        has_dns_names = true;
    }
    return !has_dns_names && common_name_covers(certificate->subject, host);
}
