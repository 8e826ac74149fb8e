#include "tests/ruleset/cases.h"

#define ZEROS_16 "0000000000000000"
#define ZEROS_64 ZEROS_16 ZEROS_16 ZEROS_16 ZEROS_16
#define ZEROS_255 ZEROS_64 ZEROS_64 ZEROS_64 ZEROS_16 ZEROS_16 ZEROS_16 "000000000000000"

static void overflows_and_lengths(void **state)
{
    static const struct rule_case cases[] = {
        { "asn1:bitstring_overflow;", BYTES("\3\2\x11\0"), HIT },
        { "asn1:bitstring_overflow;", BYTES("\3\2\x10\0"), MISS },
        { "asn1:bitstring_overflow;", BYTES("\x83\2\x11\0"), MISS },
        { "asn1:bitstring_overflow;", BYTES("\5\0\x30\7\2\1\5\3\2\xff\0"), HIT },
        { "asn1:bitstring_overflow;", BYTES("\x60\x80\xa1\4\3\2\xff\0\0\0"), HIT },
        { "asn1:bitstring_overflow;", BYTES("\4\4\3\2\xff\0"), MISS },
        { "asn1:bitstring_overflow;", BYTES("\x30\x10\3\2\xff\0"), MISS },
        { "asn1:double_overflow;", BYTES("\x09\x82\1\1\1" ZEROS_255 "0"), HIT },
        { "asn1:double_overflow;", BYTES("\x09\x82\1\0\1" ZEROS_255), MISS },
        { "asn1:double_overflow;", BYTES("\x09\x82\1\1\x81" ZEROS_255 "0"), MISS },
        { "asn1:oversize_length 2;", BYTES("\4\3xyz"), HIT },
        { "asn1:oversize_length 3;", BYTES("\4\3xyz"), MISS },
        { "asn1:oversize_length 2;", BYTES("\x1f\x81\1\x81\3xyz"), HIT },
        { "asn1:oversize_length 2;", BYTES("\4\4xyz"), MISS },
        { "asn1:oversize_length 2;", BYTES("\4\x89\1\0\0\0\0\0\0\0\3xyz"), MISS },
    };
    RUN_CASES("alert udp any any -> any any", send_datagram, cases);
}

static void offsets(void **state)
{
    static const struct rule_case cases[] = {
        { "asn1:bitstring_overflow absolute_offset 2;", BYTES("zz\3\2\xff\0"), HIT },
        { "asn1:bitstring_overflow, absolute_offset 9;", BYTES("zz\3\2\xff\0"), MISS },
        { "content:\"z\"; asn1:bitstring_overflow, relative_offset 0;", BYTES("zz\3\2\xff\0"),
          HIT },
        { "content:\"|02|\"; asn1:bitstring_overflow, relative_offset -2;", BYTES("z\3\2\xff\0"),
          HIT },
        { "content:\"|02|\"; asn1:bitstring_overflow, relative_offset -3;", BYTES("\3\2\xff\0"),
          MISS },
    };
    RUN_CASES("alert udp any any -> any any", send_datagram, cases);
}

static void snort_believes_a_length_that_exceeds_the_packet(void **state)
{
    static const struct rule_case cases[] = {
        { "asn1:oversize_length 1024; rem:\"Snort 3\";", BYTES("\x30\x82\4\1xyz"), HIT },
        { "asn1:oversize_length 1024; rem:\"Snort 3\";", BYTES("\x30\x82\4\0\5\0"), MISS },
        { "asn1:bitstring_overflow; rem:\"Snort 3\";", BYTES("\x30\x10\3\2\xff\0"), HIT },
    };
    RUN_CASES("alert udp any any -> any any", send_datagram, cases);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overflows_and_lengths),
        cmocka_unit_test(offsets),
        cmocka_unit_test(snort_believes_a_length_that_exceeds_the_packet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
