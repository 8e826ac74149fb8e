/* content, pcre, the byte keywords and base64, on one datagram. */
#include "tests/ruleset/cases.h"

static const char header[] = "alert udp any any -> any any";

static void test_content(void **state)
{
    static const struct rule_case cases[] = {
        { "content:\"ab\";", BYTES("xaby"), HIT },
        { "content:\"ab\";", BYTES("xAby"), MISS },
        { "content:\"ab\"; nocase;", BYTES("xABy"), HIT },
        { "content:\"[\"; nocase;", BYTES("{"), MISS },
        { "content:\"|00 61|b|3b|\";", BYTES("\0ab;"), HIT },
        { "content:\"a\\;b\\:c\\\"d\\\\e\";", BYTES("a;b:c\"d\\e"), HIT },
        { "content:!\"ab\";", BYTES("ba"), HIT },
        { "content:!\"ab\";", BYTES("ab"), MISS },
        { "CONTENT: ! \"ab\"; NoCase;", BYTES("AB"), MISS },
        { "content:\"abc\"; fast_pattern:1,2; rawbytes; prefilter;", BYTES("xbc"), MISS },
        { "content:\"abc\"; fast_pattern:only;", BYTES("abc"), HIT },
    };
    RUN_CASES(header, send_datagram, cases);
}

static void test_content_places(void **state)
{
    static const struct rule_case cases[] = {
        { "content:\"ab\"; offset:2;", BYTES("abab"), HIT },
        { "content:\"ab\"; offset:2;", BYTES("xab"), MISS },
        { "content:\"ab\"; depth:3;", BYTES("xab"), HIT },
        { "content:\"ab\"; depth:3;", BYTES("xxab"), MISS },
        { "content:\"ab\"; offset:1; depth:3;", BYTES("xxab"), HIT },
        { "content:\"ab\"; offset:1; depth:3;", BYTES("xxxab"), MISS },
        { "content:\"ab\"; depth:\"2\";", BYTES("ab"), HIT },
        { "content:\"ab\"; startswith;", BYTES("abx"), HIT },
        { "content:\"ab\"; startswith;", BYTES("xab"), MISS },
        { "content:\"ab\"; endswith;", BYTES("abxab"), HIT },
        { "content:\"ab\"; endswith;", BYTES("abx"), MISS },
        { "content:\"ab\"; startswith; endswith;", BYTES("abab"), MISS },
        { "content:\"a\"; content:\"b\"; distance:1;", BYTES("axb"), HIT },
        { "content:\"a\"; content:\"b\"; distance:1;", BYTES("ab"), MISS },
        { "content:\"a\"; content:\"b\"; distance:1; within:1;", BYTES("axb"), HIT },
        { "content:\"a\"; content:\"b\"; distance:1; within:1;", BYTES("axxb"), MISS },
        { "content:\"a\"; content:\"b\"; within:1;", BYTES("axaxab"), HIT },
        { "content:\"c\"; content:\"a\"; distance:-3; within:1;", BYTES("abc"), HIT },
        { "content:\"c\"; content:\"a\"; distance:-3; within:1;", BYTES("abbc"), MISS },
        { "content:\"b\"; content:\"a\"; distance:-9;", BYTES("ab"), HIT },
        { "content:\"a\"; content:\"b\";", BYTES("ba"), HIT },
        { "content:\"a\"; content:!\"b\"; within:1;", BYTES("abax"), HIT },
        { "content:\"a\"; content:!\"b\"; within:1;", BYTES("abab"), MISS },
        { "content:\"a\"; content:!\"x\"; within:1; content:\"b\"; within:1;", BYTES("ab"), HIT },
        { "content:!\"b\"; endswith;", BYTES("ba"), HIT },
        { "content:!\"b\"; endswith;", BYTES("bab"), MISS },
    };
    RUN_CASES(header, send_datagram, cases);
}

static void test_isdataat_and_dsize(void **state)
{
    static const struct rule_case cases[] = {
        { "isdataat:2;", BYTES("abc"), HIT },
        { "isdataat:2;", BYTES("ab"), MISS },
        { "isdataat:!2;", BYTES("ab"), HIT },
        { "content:\"a\"; isdataat:2,relative;", BYTES("abc"), HIT },
        { "content:\"a\"; isdataat:2,relative;", BYTES("xab"), MISS },
        { "content:\"a\"; isdataat:!1,relative;", BYTES("aba"), HIT },
        { "content:\"a\"; isdataat:!1,relative;", BYTES("ab"), MISS },
        /* After a negated content, this is the older way to write endswith. */
        { "content:!\"b\"; isdataat:!1,relative;", BYTES("ba"), HIT },
        { "content:!\"b\"; isdataat:!1,relative;", BYTES("ab"), MISS },
        { "dsize:0;", BYTES(""), HIT },
        { "dsize:1<>3;", BYTES("ab"), HIT },
        { "dsize:1<>3;", BYTES("abc"), MISS },
        { "dsize:>=2;", BYTES("ab"), HIT },
        { "dsize:<2;", BYTES("ab"), MISS },
        { "dsize:!2;", BYTES("a"), HIT },
        { "dsize:!2;", BYTES(""), MISS },
        { "dsize:!1-4;", BYTES(""), HIT },
        { "dsize:!1-4;", BYTES("ab"), MISS },
        { "dsize:&1=1;", BYTES("abc"), HIT },
        { "dsize:&1=1;", BYTES("ab"), MISS },
    };
    RUN_CASES(header, send_datagram, cases);
}

static void test_pcre(void **state)
{
    static const struct rule_case cases[] = {
        { "pcre:\"/a.c/\";", BYTES("abc"), HIT },
        { "pcre:\"/a.c/\";", BYTES("a\nc"), MISS },
        { "pcre:\"/a.C/is\";", BYTES("a\nc"), HIT },
        { "pcre:\"/^b$/m\";", BYTES("a\nb\nc"), HIT },
        { "pcre:\"/b$/\";", BYTES("ab\n"), HIT },
        { "pcre:\"/b$/E\";", BYTES("ab\n"), MISS },
        { "pcre:\"/a b/x\";", BYTES("ab"), HIT },
        { "pcre:\"/b/A\";", BYTES("ab"), MISS },
        { "pcre:\"/^a+/G\"; content:\"a\"; within:1;", BYTES("aa"), HIT },
        { "pcre:\"/^a+/\"; content:\"a\"; within:1;", BYTES("aa"), MISS },
        { "pcre:!\"/a/\";", BYTES("b"), HIT },
        { "pcre:!\"/a/\";", BYTES("a"), MISS },
        { "pcre:\"m/a\\;b/BO\";", BYTES("a;b"), HIT },
        { "pcre:\"/(a)\\1/\";", BYTES("aa"), HIT },
        { "pcre:\"/^a{,2}b/\";", BYTES("aab"), HIT },
        { "pcre:\"/^a{,2}b/\";", BYTES("aaab"), MISS },
        { "content:\"a\"; pcre:\"/^b/R\";", BYTES("axab"), HIT },
        { "content:\"a\"; pcre:\"/^b/R\";", BYTES("baxb"), MISS },
        { "content:\"a\"; pcre:!\"/^b/R\";", BYTES("abax"), HIT },
        { "pcre:\"/a./\"; content:\"c\"; within:1;", BYTES("abxabc"), HIT },
        /* Expressions are shared only where their flags are the same. */
        { "pcre:\"/a/i\"; pcre:!\"/a/\";", BYTES("A"), HIT },
        { "pcre:\"/u=(\\w+)/,pkt:user\";", BYTES("u=root"), HIT },
    };
    RUN_CASES(header, send_datagram, cases);
}

static void test_byte_test(void **state)
{
    static const struct rule_case cases[] = {
        { "byte_test:2,=,258,0;", BYTES("\1\2"), HIT },
        { "byte_test:2,=,513,0,little;", BYTES("\1\2"), HIT },
        { "byte_test:2,=,258,1;", BYTES("\1\1"), MISS },
        { "byte_test:8,=,0xffffffffffffffff,0;", BYTES("\377\377\377\377\377\377\377\377"), HIT },
        { "byte_test:1,<,97,0;", BYTES("a"), MISS },
        { "byte_test:1,<=,97,0;", BYTES("a"), HIT },
        { "byte_test:1,!>,97,0;", BYTES("a"), HIT },
        { "byte_test:1,>=,0141,0;", BYTES("a"), HIT },
        { "byte_test:1,!,97,0;", BYTES("a"), MISS },
        { "byte_test:1,&,0x80,0;", BYTES("a"), MISS },
        { "byte_test:1,^,97,0;", BYTES("b"), HIT },
        { "byte_test:1,=,6,0,bitmask 0xf0;", BYTES("a"), HIT },
        { "content:\"b\"; byte_test:1,=,97,-2,relative;", BYTES("xbab"), HIT },
        { "byte_test:1,=,97,-1,relative;", BYTES("a"), MISS },
        { "byte_test:3,=,12,0,string,dec;", BYTES(" 12"), HIT },
        { "byte_test:0,=,31,0,string;", BYTES("0x1f z"), HIT },
        { "byte_test:3,=,15,0,string,oct;", BYTES("017"), HIT },
        { "byte_test:2,=,255,0,string,hex;", BYTES("fF"), HIT },
        { "byte_test:2,=,0,0,string,dec;", BYTES("xy"), MISS },
        /* A negative length is a very large one to whoever reads it unsigned. */
        { "byte_test:2,>,1000,0,string,dec;", BYTES("-5"), HIT },
    };
    RUN_CASES(header, send_datagram, cases);
}

static void test_byte_jump(void **state)
{
    static const struct rule_case cases[] = {
        { "byte_jump:1,0; content:\"c\"; within:1;", BYTES("\2xxc"), HIT },
        { "byte_jump:1,0; content:\"c\"; within:1;", BYTES("\1xxc"), MISS },
        { "byte_jump:1,0;", BYTES("\11xx"), MISS },
        { "byte_jump:1,0,multiplier 2; content:\"c\"; within:1;", BYTES("\1xxc"), HIT },
        { "byte_jump:1,0,align; content:\"c\"; within:1;", BYTES("\1xxxxc"), HIT },
        { "byte_jump:1,1,from_beginning; content:\"c\"; within:1;", BYTES("x\3xc"), HIT },
        { "byte_jump:0,0,from_end,post_offset -1; content:\"c\"; within:1;", BYTES("abc"), HIT },
        { "byte_jump:4,0,string,dec,post_offset 1; content:\"c\"; within:1;", BYTES("2 xxc"), HIT },
        { "byte_jump:1,0,bitmask 0x06; content:\"c\"; within:1;", BYTES("\13xc"), HIT },
        { "content:\"a\"; byte_jump:1,0,relative; content:\"c\"; within:1;", BYTES("a\0xa\1xc"),
          HIT },
    };
    RUN_CASES(header, send_datagram, cases);
}

static void test_byte_extract_and_math(void **state)
{
    static const struct rule_case cases[] = {
        { "byte_extract:1,0,n; content:\"c\"; distance:n; within:1;", BYTES("\2xxc"), HIT },
        { "byte_extract:1,0,n; content:\"c\"; distance:n; within:1;", BYTES("\1xxc"), MISS },
        { "byte_extract:1,0,n; content:\"c\"; offset:n; depth:1;", BYTES("\2xc"), HIT },
        { "byte_extract:1,0,n; content:\"c\"; within:n;", BYTES("\1xc"), MISS },
        { "byte_extract:1,0,n,multiplier 2; isdataat:n,relative;", BYTES("\2xxx"), MISS },
        { "byte_extract:1,0,n,align 2; isdataat:!n;", BYTES("\3xxx"), HIT },
        { "byte_extract:2,0,n,string,hex; byte_test:1,=,n,2;", BYTES("7az"), HIT },
        { "byte_extract:1,0,n; byte_extract:1,1,n; byte_test:1,=,n,0;", BYTES("xy"), HIT },
        { "byte_extract:8,0,n; content:\"c\"; distance:n;",
          BYTES("\377\377\377\377\377\377\377\377c"), MISS },
        { "byte_math:bytes 1,offset 0,oper +,rvalue 96,result n; byte_test:1,=,n,1;", BYTES("\1a"),
          HIT },
        { "byte_math:bytes 1,offset 0,oper -,rvalue 1,result n; byte_test:1,=,n,1;", BYTES("ba"),
          HIT },
        { "byte_math:bytes 1,offset 0,oper *,rvalue 49,result n; byte_test:1,=,n,1;", BYTES("\2b"),
          HIT },
        { "byte_math:bytes 1,offset 0,oper <<,rvalue 1,result n; byte_test:1,=,n,1;", BYTES("1b"),
          HIT },
        { "byte_math:bytes 1,offset 0,oper >>,rvalue 99,result n; byte_test:1,=,n,1;", BYTES("1\0"),
          HIT },
        { "byte_math:bytes 2,offset 0,oper /,rvalue 2,result n,string dec; "
          "byte_test:1,=,n,2;",
          BYTES("10\5"), HIT },
        { "byte_math:bytes 1,offset 0,oper /,rvalue 0,result n;", BYTES("a"), MISS },
    };
    RUN_CASES(header, send_datagram, cases);
}

static void test_base64(void **state)
{
    static const struct rule_case cases[] = {
        { "content:\"k=\"; base64_decode:relative; base64_data; content:\"hello\";",
          BYTES("k=aGVsbG8="), HIT },
        { "content:\"k=\"; base64_decode:relative; base64_data; content:\"hello\";",
          BYTES("k=aGVsbG8"), HIT },
        { "content:\"k=\"; base64_decode:relative; base64_data; content:\"hello\";",
          BYTES("k=aGVs bG8="), MISS },
        { "base64_decode:bytes 4,offset 1; base64_data; content:\"hel\"; endswith;",
          BYTES("xaGVsbG8="), HIT },
        { "base64_decode; base64_data; content:\"hello\";", BYTES("k=aGVsbG8="), MISS },
        { "base64_decode; base64_data; content:!\"x\";", BYTES("!!!!"), MISS },
        { "base64_decode; base64_data; content:\"hel\"; pkt_data; content:\"!\";", BYTES("aGVs!"),
          HIT },
        { "base64_decode; base64_data; content:\"hel\"; pkt_data; content:\"!\";", BYTES("aGVs?"),
          MISS },
    };
    RUN_CASES(header, send_datagram, cases);
}

static void test_entropy(void **state)
{
    static const struct rule_case cases[] = {
        { "entropy:value 0;", BYTES("aaaa"), HIT },
        { "entropy:value >1.5;", BYTES("abcd"), HIT },
        { "entropy:value >1.5;", BYTES("abab"), MISS },
        { "entropy:value 0.5-2;", BYTES("abab"), HIT },
        { "entropy:value 0.5<>2;", BYTES("abcd"), MISS },
        { "entropy:offset 2,bytes 2,value <=0;", BYTES("abccd"), HIT },
        { "entropy:bytes 9,value <8;", BYTES("abcd"), MISS },
    };
    RUN_CASES(header, send_datagram, cases);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_content),
        cmocka_unit_test(test_content_places),
        cmocka_unit_test(test_isdataat_and_dsize),
        cmocka_unit_test(test_pcre),
        cmocka_unit_test(test_byte_test),
        cmocka_unit_test(test_byte_jump),
        cmocka_unit_test(test_byte_extract_and_math),
        cmocka_unit_test(test_base64),
        cmocka_unit_test(test_entropy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
