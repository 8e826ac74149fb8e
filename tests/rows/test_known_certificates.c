#include "rows/makers/tls/known_certificates.h"
#include "tests/support/test.h"

static const uint64_t hour_ns = 3600 * 1000000000ULL;

/* All of these share a bucket. */
static bool add(struct nidsd_known_certificates *known, uint8_t name, unsigned role, unsigned hours)
{
    uint64_t words[4];
    for (size_t i = 0; i < NIDSD_COUNT_OF(words); i++)
        words[i] = (uint64_t)name << 56 | (uint64_t)i << 48;
    return nidsd_known_certificates_add(known, (const uint8_t *)words, role, hours * hour_ns);
}

static void a_row_is_due_once_a_day_in_each_role(void **state)
{
    struct nidsd_known_certificates *known = nidsd_known_certificates_new(1);
    assert_true(add(known, 1, 0, 10));
    assert_true(add(known, 1, 1, 10));
    assert_false(add(known, 1, 0, 9));
    assert_false(add(known, 1, 0, 33));
    assert_true(add(known, 1, 0, 34));
    assert_false(add(known, 1, 0, 35));
    nidsd_known_certificates_free(known);
}

static void a_full_bucket_forgets_its_oldest(void **state)
{
    struct nidsd_known_certificates *known = nidsd_known_certificates_new(1);
    for (unsigned name = 1; name <= 9; name++)
        assert_true(add(known, name, 0, name));
    for (unsigned name = 2; name <= 9; name++)
        assert_false(add(known, name, 0, 10));
    assert_true(add(known, 1, 0, 10));
    nidsd_known_certificates_free(known);
}

static void a_digest_that_starts_alike_is_another(void **state)
{
    struct nidsd_known_certificates *known = nidsd_known_certificates_new(1);
    uint8_t digest[NIDSD_SHA256_SIZE] = { 1, 2, 3, 4, 5, 6, 7, 8 };
    assert_true(nidsd_known_certificates_add(known, digest, 0, hour_ns));
    digest[sizeof(digest) - 1] = 1;
    assert_true(nidsd_known_certificates_add(known, digest, 0, hour_ns));
    nidsd_known_certificates_free(known);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_is_due_once_a_day_in_each_role),
        cmocka_unit_test(a_full_bucket_forgets_its_oldest),
        cmocka_unit_test(a_digest_that_starts_alike_is_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
