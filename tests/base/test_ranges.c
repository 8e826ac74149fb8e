/* Lists of addresses and ports. */
#include "tests/support/test.h"

#include "base/address.h"
#include "base/ranges.h"
#include "base/text.h"

struct list_case {
    const char *list;
    const char *inside; /* values with spaces between them */
    const char *outside;
};

static struct nidsd_settings *variables(void)
{
    static const char *const values[][2] = {
        { "vars.address-groups.ALL", "any" },
        { "vars.address-groups.LOOP", "[10.0.0.1,$LOOP]" },
        { "vars.address-groups.BOTH", "[10.0.0.0/8, 2001:db8::/32]" },
        { "vars.port-groups.HTTP_PORTS", "[80, 8080]" },
    };
    struct nidsd_error err;
    struct nidsd_settings *settings = nidsd_settings_new();
    for (size_t i = 0; i < NIDSD_COUNT_OF(values); i++)
        assert_true(nidsd_settings_set(settings, values[i][0], values[i][1], &err));
    return settings;
}

static bool parse(struct nidsd_ranges *ranges, enum nidsd_range_kind kind, const char *list,
                  struct nidsd_error *err)
{
    struct nidsd_settings *settings = variables();
    bool ok = nidsd_ranges_parse(ranges, kind, nidsd_slice_text(list), settings, err);
    nidsd_settings_free(settings);
    return ok;
}

static __uint128_t value_of(struct nidsd_slice text)
{
    uint64_t port;
    struct nidsd_address address;
    if (nidsd_text_unsigned(text, 10, &port))
        return port;
    assert_true(nidsd_address_parse(text, &address));
    return nidsd_address_number(&address);
}

static void check(enum nidsd_range_kind kind, const struct list_case *test)
{
    struct nidsd_error err;
    struct nidsd_ranges ranges;
    if (!parse(&ranges, kind, test->list, &err))
        fail_msg("%s: %s", test->list, err.text);
    for (int inside = 0; inside < 2; inside++) {
        struct nidsd_slice rest = nidsd_slice_text(inside ? test->inside : test->outside);
        while (rest.length) {
            struct nidsd_slice value = nidsd_slice_split(&rest, ' ');
            if (nidsd_ranges_contain(&ranges, value_of(value)) != inside)
                fail_msg("%s is wrong about %.*s", test->list, NIDSD_SLICE_ARGS(value));
        }
    }
    nidsd_ranges_release(&ranges);
}

static void test_ports(void **state)
{
    static const struct list_case cases[] = {
        { "any", "0 65535", "" },
        { ":8", "0 8", "9" },
        { "1024:", "1024 65535", "1023" },
        { "![0,65535]", "1 65534", "0 65535" },
        { "[1:100, !8, 50:200]", "1 7 9 200", "0 8 201" },
        { "[1:9,![2,3],!5:7]", "1 4 8", "2 3 5 7 10" },
        { "[1:9,[!2]]", "1 3", "2 10" },
        { "$FILE_DATA_PORTS", "80 8080 110", "81" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++)
        check(NIDSD_RANGE_PORTS, &cases[i]);
}

static void test_addresses(void **state)
{
    static const struct list_case cases[] = {
        { "any", "0.0.0.0 ::", "" },
        { "10.1.1.7/24", "10.1.1.0 10.1.1.255", "10.1.0.255 10.1.2.0" },
        { "10.1.0.0/255.255.0.0", "10.1.255.255", "10.2.0.0" },
        { "10.0.0.5-10.0.0.6", "10.0.0.5 10.0.0.6", "10.0.0.4 10.0.0.7" },
        { "0.0.0.0/0", "0.0.0.0 255.255.255.255", ":: 2001:db8::1" },
        { "::/0", ":: ffff::", "0.0.0.0 255.255.255.255" },
        { "[$HOME_NET,!10.1.1.1]", "10.1.1.2 172.31.0.1", "10.1.1.1 8.8.8.8" },
        { "[10.0.0.0/8,[!10.1.1.1]]", "10.1.1.2", "10.1.1.1 8.8.8.8" },
        { "$EXTERNAL_NET", "8.8.8.8", "10.0.0.1 2001:db8::1" },
        { "!$EXTERNAL_NET", "10.0.0.1", "8.8.8.8 2001:db8::1" },
        { "!2001:db8::/32", "::1", "2001:db8::1 8.8.8.8" },
        { "!$BOTH", "::1 8.8.8.8", "2001:db8::1 10.0.0.1" },
        { "!$ALL", "::1 8.8.8.8", "" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++)
        check(NIDSD_RANGE_ADDRESSES, &cases[i]);
}

static void test_bad_lists(void **state)
{
    static const char *const cases[][2] = {
        { "10.0.0.1/33", "is not an address" },
        { "10.0.0.0/255.0.255.0", "is not an address" },
        { "10.0.0.2-10.0.0.1", "is not an address" },
        { "10.0.0.1-::1", "is not an address" },
        { "[10.0.0.1", "is not an address" },
        { "[10.0.0.1,,10.0.0.2]", "an empty item" },
        { "!any", "leaves nothing" },
        { "$HTTP_PORTS", "set vars.address-groups.HTTP_PORTS" },
        { "$LOOP", "refers to itself" },
        { "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[any]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]", "32 deep" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        struct nidsd_error err;
        struct nidsd_ranges ranges;
        assert_false(parse(&ranges, NIDSD_RANGE_ADDRESSES, cases[i][0], &err));
        if (!strstr(err.text, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], err.text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ports),
        cmocka_unit_test(test_addresses),
        cmocka_unit_test(test_bad_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
