/* The search for one literal, against a naive one. */
#include "tests/support/test.h"

#include <stdlib.h>

#include "base/search.h"
#include "tests/support/random.h"

/* Few kinds of byte, so that matches are common; some differ only by the case bit. */
static void fill(uint8_t *bytes, size_t length, uint64_t *seed)
{
    static const uint8_t alphabet[] = "aaaAAb[{\0 \xc1\xe1";
    for (size_t i = 0; i < length; i++)
        bytes[i] = alphabet[random_below(seed, sizeof(alphabet) - 1)];
}

static const uint8_t *find_naively(struct nidsd_slice wanted, bool nocase,
                                   struct nidsd_slice buffer)
{
    for (size_t at = 0; at + wanted.length <= buffer.length; at++) {
        struct nidsd_slice here = nidsd_slice_of(buffer.data + at, wanted.length);
        if (nocase ? nidsd_slice_equal_nocase(here, wanted) : nidsd_slice_equal(here, wanted))
            return here.data;
    }
    return NULL;
}

static void test_the_first_place_is_found(void **state)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 50000; round++) {
        uint8_t wanted[24];
        size_t length = 1 + random_below(&seed, round % 4 ? 4 : sizeof(wanted));
        size_t size = 1 + random_below(&seed, round % 5 ? 100 : 400);
        uint8_t *bytes = malloc(size); /* of the exact size, for the sanitizer */
        fill(wanted, length, &seed);
        fill(bytes, size, &seed);
        if (length <= size && round % 3 == 0)
            memcpy(bytes + random_below(&seed, size - length + 1), wanted, length);

        bool nocase = random_below(&seed, 2);
        struct nidsd_slice buffer = nidsd_slice_of(bytes, size);
        const uint8_t *expected = find_naively(nidsd_slice_of(wanted, length), nocase, buffer);
        struct nidsd_needle needle = nidsd_needle_of(wanted, length, nocase);
        assert_ptr_equal(nidsd_needle_find(&needle, buffer), expected);
        assert_null(nidsd_needle_find(&needle, nidsd_slice_of(NULL, 0)));
        free(bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_first_place_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
