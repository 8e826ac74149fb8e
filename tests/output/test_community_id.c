/* The expected values are those of the reference implementation, PyPI's communityid. */
#include "support/test.h"

#include "output/common/community_id.h"

struct vector {
    uint16_t seed;
    uint8_t protocol;
    const char *source, *destination;
    uint16_t port_or_type, port_or_code;
    const char *id;
};

/* clang-format off */
static const struct vector with_ports[] = {
    { 0, 6, "128.232.110.120", "66.35.250.204", 34855, 80, "1:LQU9qZlK+B5F3KDmev6m5PMibrg=" },
    { 1, 6, "128.232.110.120", "66.35.250.204", 34855, 80, "1:3V71V58M3Ksw/yuFALMcW0LAHvc=" },
    { 0, 17, "192.168.1.52", "8.8.8.8", 54585, 53, "1:d/FP5EW3wiY1vCndhwleRRKHowQ=" },
    { 0, 132, "192.168.170.8", "192.168.170.56", 7, 80, "1:jQgCxbku+pNGw8WPbEc/TS/uTpQ=" },
    { 0, 6, "10.0.0.1", "10.0.0.1", 443, 80, "1:ha3Gdb1ffmoH0pMumBteoAOl/+U=" },
    { 0, 6, "2001:470:e5bf:dead:4957:2174:e82c:4887", "2607:f8b0:400c:c03::1a", 63943, 25, "1:/qFaeAR+gFe1KYjMzVDsMv+wgU4=" },
};

static const struct vector without_ports[] = {
    { 0, 1, "192.168.0.89", "192.168.0.1", 8, 0, "1:X0snYXpgwiv9TZtqg64sgzUn6Dk=" },
    { 0, 1, "192.168.0.1", "192.168.0.89", 0, 0, "1:X0snYXpgwiv9TZtqg64sgzUn6Dk=" },
    { 0, 1, "192.168.0.89", "192.168.0.1", 3, 1, "1:LXCfhMUFbYXe+CEMrQuZCbiLY3o=" },
    { 0, 58, "fe80::200:86ff:fe05:80da", "fe80::260:97ff:fe07:69ea", 135, 0, "1:dGHyGvjMfljg6Bppwm3bg0LO8TY=" },
    { 0, 58, "3ffe:507:0:1:260:97ff:fe07:69ea", "3ffe:507:0:1:200:86ff:fe05:80da", 3, 0, "1:NdobDX8PQNJbAyfkWxhtL2Pqp5w=" },
    { 0, 46, "10.1.24.4", "10.1.12.1", 0, 0, "1:/nQI4Rh/TtY3mf0R2gJFBkVlgS4=" },
};
/* clang-format on */

static void check(const struct vector *vector, unsigned source_side)
{
    struct nidsd_flow flow = { .tuple.protocol = vector->protocol };
    struct nidsd_tuple *tuple = &flow.tuple;
    tuple->ip_version =
        nidsd_address_parse(nidsd_slice_text(vector->source), &tuple->addresses[source_side]);
    nidsd_address_parse(nidsd_slice_text(vector->destination), &tuple->addresses[!source_side]);
    tuple->ports[source_side] = vector->port_or_type;
    tuple->ports[!source_side] = vector->port_or_code;
    flow.icmp_type[0] = vector->port_or_type;
    flow.icmp_code[0] = vector->port_or_code;

    char text[NIDSD_COMMUNITY_ID_LENGTH + 1] = "";
    nidsd_community_id_text(vector->seed, &flow, text);
    assert_string_equal(text, vector->id);
}

static void either_side_may_be_the_client(void **state)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(with_ports); i++) {
        check(&with_ports[i], 0);
        check(&with_ports[i], 1);
    }
}

static void icmp_and_other_protocols(void **state)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(without_ports); i++)
        check(&without_ports[i], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(either_side_may_be_the_client),
        cmocka_unit_test(icmp_and_other_protocols),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
