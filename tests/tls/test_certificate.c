#include "proto/tls/certificate.h"
#include "proto/tls/certificate_details.h"
#include "proto/tls/plain_name.h"
#include "tests/support/test.h"
#include "tests/tls/builder.h"

#define COMMON_NAME BYTES("\x55\4\3")

enum {
    UTF8 = 12
};

static void assert_name(struct nidsd_slice name, const char *expected)
{
    struct nidsd_arena arena = { 0 };
    struct nidsd_slice text;
    assert_true(nidsd_certificate_name_text(name, &arena, &text));
    assert_string_equal(nidsd_arena_text(&arena, text), expected);
    nidsd_arena_release(&arena);
}

static struct nidsd_slice part(struct nidsd_slice oid, uint8_t tag, struct nidsd_slice value)
{
    return tls_der(NIDSD_DER_SET, tls_attribute(oid, tag, value));
}

static void names_read_as_in_suricata(void **state)
{
    struct nidsd_slice pair = JOIN(tls_attribute(BYTES("\x55\4\x0a"), UTF8, BYTES("One, Inc.")),
                                   tls_attribute(BYTES("\x55\4\5"), UTF8, BYTES("7")));
    struct nidsd_slice email = part(BYTES("\x2a\x86\x48\x86\xf7\x0d\1\x09\1"), 22, BYTES("a@b"));
    assert_name(JOIN(tls_der(NIDSD_DER_SET, pair), email),
                "O=One, Inc. + serialNumber=7, Email=a@b");
    assert_name(part(BYTES("\x2a\x85\3\x64"), UTF8, BYTES("x")), "OID(1.2.643.100)=x");
    assert_name(part(COMMON_NAME, NIDSD_DER_OCTETS, BYTES("\xe9z")), "CN=E97A");
    assert_name(part(COMMON_NAME, NIDSD_DER_BMP_STRING, BYTES("\0z\0\xe9\xd8\x3d\xde\0")),
                "CN=z\xc3\xa9\xf0\x9f\x98\x80");
    assert_name(part(COMMON_NAME, UTF8, BYTES("\xe9z")), "<X509Error: Invalid X.509 name>");
    assert_name(BYTES(""), "");
}

/* Returns whether it was plain. */
static bool assert_plain_as_in_openssl(struct nidsd_slice name)
{
    char space[NIDSD_PLAIN_NAME_SIZE];
    struct nidsd_slice plain = nidsd_plain_name(name, space);
    if (!plain.length)
        return false;
    struct nidsd_pool pool = { 0 };
    struct nidsd_bytes text = { 0 };
    assert_true(nidsd_certificate_append_any_name(&pool, &text, name));
    assert_true(nidsd_slice_equal(plain, nidsd_bytes_slice(&text)));
    nidsd_bytes_release(&pool, &text);
    nidsd_pool_drain(&pool);
    return true;
}

static void plain_names_read_as_in_openssl_whatever_byte_changes(void **state)
{
    struct nidsd_slice name =
        JOIN(part(BYTES("\x55\4\x0a"), UTF8, BYTES("A, B")), part(COMMON_NAME, UTF8, BYTES("c")));
    assert_true(assert_plain_as_in_openssl(name));
    uint8_t changed[64];
    for (size_t at = 0; at < name.length; at++) {
        memcpy(changed, name.data, name.length);
        for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
            changed[at] = byte;
            assert_plain_as_in_openssl(nidsd_slice_of(changed, name.length));
        }
    }
}

static void times(void **state)
{
    const struct {
        const char *text;
        int64_t seconds; /* 0 if it is no time */
    } cases[] = {
        { "700101000001Z", 1 },
        { "691231235959Z", -1 },
        { "491231235959Z", 2524607999 },
        { "2402291200Z", 1709208000 },
        { "240229120000+0130", 1709202600 },
        { "20000301000000.5Z", 951868800 },
        { "99991231235959Z", 253402300799 },
        { "21000229000000Z", 0 },
        { "201301000000Z", 0 },
        { "200101000000", 0 },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        struct nidsd_certificate certificate;
        enum nidsd_certificate_fault fault =
            nidsd_certificate_read(&certificate, tls_certificate("a", cases[i].text, BYTES("")));
        assert_int_equal(fault, cases[i].seconds ? 0 : NIDSD_CERTIFICATE_BAD_DATE);
        assert_int_equal(fault ? 0 : certificate.not_after, cases[i].seconds);
    }
}

static void alternative_names(void **state)
{
    static const char *const expected[] = { "host", "RFC822Name(a@b)", "[192, 0, 2, 1]" };
    struct nidsd_slice names = BYTES("\x82\4host\x81\3a@b\x87\4\xc0\0\2\1");
    struct nidsd_certificate certificate;
    assert_false(
        nidsd_certificate_read(&certificate, tls_certificate("a", "300101000000Z", names)));
    assert_int_equal(certificate.alt_name_count, NIDSD_COUNT_OF(expected));
    struct nidsd_arena arena = { 0 };
    struct nidsd_cursor cursor = nidsd_cursor_of(certificate.alt_names);
    for (size_t i = 0; i < NIDSD_COUNT_OF(expected); i++) {
        struct nidsd_der name;
        struct nidsd_slice text;
        assert_true(nidsd_der_next(&cursor, &name));
        assert_true(nidsd_certificate_alt_name_text(&name, &arena, &text));
        assert_string_equal(nidsd_arena_text(&arena, text), expected[i]);
    }
    nidsd_arena_release(&arena);
}

static void cut_certificates_are_refused(void **state)
{
    struct nidsd_slice whole = tls_certificate("a", "300101000000Z", BYTES(""));
    struct nidsd_certificate certificate;
    for (size_t length = 0; length < whole.length; length++)
        assert_true(nidsd_certificate_read(&certificate, nidsd_slice_first(whole, length)));
    assert_true(nidsd_certificate_read(&certificate, BYTES("\x30\x89\1\0\0\0\0\0\0\0\0")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_read_as_in_suricata),
        cmocka_unit_test(plain_names_read_as_in_openssl_whatever_byte_changes),
        cmocka_unit_test(times),
        cmocka_unit_test(alternative_names),
        cmocka_unit_test(cut_certificates_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, tls_builder_release);
}
