/* Rule files and the files beside them: what loads, and what is said about the rest. */
#include <stdio.h>

#include "datasets/datasets.h"
#include "ruleset/keyword.h"
#include "tests/ruleset/cases.h"

#define HEADER "alert ip any any -> any any "

struct fault {
    const char *text;
    const char *cause; /* a part of the message */
};

static struct nidsd_settings *settings;
static struct nidsd_rules rules;
static size_t report_count;
static enum nidsd_load_outcome last_outcome;
static char last_message[1024];

static void on_report(void *user, enum nidsd_load_outcome outcome, const char *message)
{
    report_count++;
    last_outcome = outcome;
    snprintf(last_message, sizeof(last_message), "%s", message);
}

/* Every list is empty, but for one of categories. */
static bool read_list(void *user, enum nidsd_data_place place, const char *name,
                      const char *rules_name, nidsd_data_sink *sink, void *sink_user,
                      struct nidsd_error *err)
{
    return place != NIDSD_DATA_OF_SETTINGS || sink(sink_user, "1,CnC", strlen("1,CnC"));
}

static bool find_country(void *user, const uint8_t *address, size_t length, char country[2])
{
    country[0] = country[1] = 'A';
    return true;
}

static void offer_lists(void)
{
    struct nidsd_error err;
    assert_true(nidsd_settings_set(settings, "reputation-categories-file", "categories", &err));
    rules.datasets = nidsd_datasets_new(settings, 0, NULL, NULL);
    rules.datasets->reader = read_list;
    rules.datasets->find_country = find_country;
    assert_true(nidsd_datasets_start(rules.datasets, &err));
}

static void start(void)
{
    struct nidsd_error err;
    nidsd_datasets_free(rules.datasets);
    nidsd_rules_destroy(&rules);
    settings = settings ? settings : nidsd_settings_new();
    assert_true(nidsd_rules_init(&rules, settings, on_report, NULL, &err));
    offer_lists();
    report_count = 0;
    last_outcome = NIDSD_LOAD_OK;
    *last_message = '\0';
}

static void add_bytes(enum nidsd_text_kind kind, struct nidsd_slice text)
{
    struct nidsd_error err;
    assert_true(nidsd_rules_add(&rules, kind, "file", text, &err));
}

static void add(enum nidsd_text_kind kind, const char *text)
{
    add_bytes(kind, nidsd_slice_text(text));
}

/* The head, then the piece many times over, then the tail. */
static void add_repeated(enum nidsd_text_kind kind, const char *head, const char *piece,
                         size_t times, const char *tail)
{
    char *text = test_malloc(strlen(head) + times * strlen(piece) + strlen(tail) + 1);
    char *end = stpcpy(text, head);
    for (size_t i = 0; i < times; i++)
        end = stpcpy(end, piece);
    stpcpy(end, tail);
    add(kind, text);
    test_free(text);
}

static void expect_report(const char *text, enum nidsd_load_outcome outcome, const char *cause)
{
    if (report_count != 1 || last_outcome != outcome || !strstr(last_message, cause))
        fail_msg("%s: %zu reports; outcome %d: %s", text, report_count, last_outcome, last_message);
}

static void expect_fault(enum nidsd_text_kind kind, struct fault fault,
                         enum nidsd_load_outcome outcome)
{
    start();
    add(kind, fault.text);
    expect_report(fault.text, outcome, fault.cause);
    assert_int_equal(nidsd_rules_count(&rules), 0);
}

static void expect_option_fault(struct fault fault, enum nidsd_load_outcome outcome)
{
    char rule[512];
    snprintf(rule, sizeof(rule), HEADER "(sid:1; %s)", fault.text);
    expect_fault(NIDSD_TEXT_RULES, (struct fault){ rule, fault.cause }, outcome);
}

static bool loads_between(const char *before, const char *example, const char *after)
{
    char rule[512];
    snprintf(rule, sizeof(rule), HEADER "(%s %s %s %s)", before, example, after,
             strncmp(example, "sid:", 4) != 0 ? "sid:1;" : "");
    start();
    add(NIDSD_TEXT_RULES, rule);
    return nidsd_rules_count(&rules) == 1;
}

static void test_every_example_loads(void **state)
{
    static const char content[] = "content:\"a\";";
    for (const struct nidsd_keyword_list *list = nidsd_keyword_lists; list->title; list++) {
        for (const struct nidsd_keyword *keyword = list->keywords; keyword->names; keyword++) {
            const char *example = keyword->example;
            assert_true(*keyword->help);
            if (keyword == nidsd_keywords_lua) /* it cannot load without its file */
                continue;
            if (!loads_between(content, example, "") && !loads_between("", example, content) &&
                !loads_between("base64_decode;", example, content) &&
                !loads_between("dns.opcode:0;", example, "") &&
                !loads_between("http.uri;", example, content))
                fail_msg("%s: %s", example, last_message);
        }
    }
}

static void test_a_bad_line_is_named_and_the_rest_load(void **state)
{
    start();
    add(NIDSD_TEXT_RULES, "# a comment \\\n" HEADER "(sid:1; \\\n rev:1;)\n\n" HEADER
                          "(ttl:300; \\\n sid:2;)\n" HEADER "(sid:3;)");
    assert_string_equal(last_message, "file:5: ttl: '300' goes above 255");
    assert_int_equal(nidsd_rules_count(&rules), 2);
    assert_int_equal(rules.malformed, 1);
}

static void test_files_as_editors_save_them(void **state)
{
    static const char *const texts[] = {
        "#\r\n" HEADER "(sid:1; \\\r\n)\r\n\t" HEADER "(sid:2)  \r\n",
        "#\r" HEADER "(sid:1;)\r" HEADER "(sid:2;)\r",
        "\xef\xbb\xbf" HEADER "(sid:1;)\n\xef\xbb\xbf" HEADER "(sid:2;)",
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(texts); i++) {
        start();
        add(NIDSD_TEXT_RULES, texts[i]);
        assert_string_equal(last_message, "");
        assert_int_equal(nidsd_rules_count(&rules), 2);
    }
    start();
    add_bytes(NIDSD_TEXT_RULES, (struct nidsd_slice)BYTES("\xff\xfe#\0\n\0a\0\n\0a\0"));
    expect_report("UTF-16", NIDSD_LOAD_MALFORMED, "file:1: the file is in UTF-16");
}

static void test_labels(void **state)
{
    start();
    add(NIDSD_TEXT_CLASSIFICATIONS, "config classification: Ours, Our own class, 2");
    add(NIDSD_TEXT_REFERENCES, "config reference: Wiki https://wiki.example/");
    add(NIDSD_TEXT_RULES,
        HEADER "(msg:\"a\\;b \\\"ttl:\\\"\"; classtype:oURS; reference:wiki,x; reference:New,y; "
               "reference:url,https://a.example; metadata:a b; metadata:c d; target:src_ip; "
               "gid:3; sid:4; rev:5;)\n" HEADER "(priority:9; classtype:ours; sid:5;)");
    assert_string_equal(last_message, "");
    const struct nidsd_rule_info *info = &nidsd_rules_at(&rules, 0)->info;
    assert_string_equal(info->message, "a;b \"ttl:\"");
    assert_string_equal(info->category, "Our own class");
    assert_string_equal(info->references, "https://wiki.example/x\nnew:y\nhttps://a.example\n");
    assert_string_equal(info->metadata, "a b, c d");
    assert_int_equal(info->target, NIDSD_TARGET_SOURCE);
    assert_true(info->gid == 3 && info->sid == 4 && info->rev == 5 && info->priority == 2);
    assert_int_equal(nidsd_rules_at(&rules, 1)->info.priority, 9);
}

static void test_the_highest_revision_stays(void **state)
{
    start();
    add(NIDSD_TEXT_RULES,
        HEADER "(sid:1; rev:1;)\n" HEADER "(sid:1; rev:3;)\n" HEADER "(sid:1; rev:2;)");
    expect_report("revisions", NIDSD_LOAD_WARNING, "file:2: sid 1 is given twice");
    assert_int_equal(nidsd_rules_count(&rules), 1);
    assert_int_equal(nidsd_rules_at(&rules, 0)->info.rev, 3);
    add(NIDSD_TEXT_RULES, HEADER "(sid:1; rev:3; ttl:1;)");
    assert_int_equal(rules.malformed, 1);
}

static void test_rules_that_load_with_a_remark(void **state)
{
    static const struct fault remarks[] = {
        { HEADER "(classtype:new; sid:1;)", "the classtype new is not defined" },
        { HEADER "(sid:1; detection_filter:track by_src, count 1, seconds 1 reference:url,a;)",
          "after a threshold is ignored" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(remarks); i++) {
        start();
        add(NIDSD_TEXT_RULES, remarks[i].text);
        expect_report(remarks[i].text, NIDSD_LOAD_WARNING, remarks[i].cause);
        assert_int_equal(nidsd_rules_count(&rules), 1);
    }
}

static void test_requirements_that_are_met(void **state)
{
    assert_true(loads_between("", "requires:version >= 7.0.4 < 8 | >= 8.0.3;", ""));
    assert_true(loads_between("", "requires:feature ja3, keyword http.uri;", ""));
}

static void test_limits(void **state)
{
    static const struct fault pieces[] = {
        { "isdataat:1;", "more than 512 tests" },
        { "metadata:a;", "more than 16384 bytes" },
        { "byte_extract:1,0,n;", "more than 32 values" },
        { "http.request_header; bsize:1;", "more than 64 buffers" },
        { "to_lowercase;", "more than 16 transforms" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(pieces); i++) {
        start();
        add_repeated(NIDSD_TEXT_RULES, HEADER "(sid:1; http.uri; bsize:1;", pieces[i].text, 9000,
                     ")");
        expect_report(pieces[i].text, NIDSD_LOAD_UNSUPPORTED, pieces[i].cause);
    }
    start();
    add_repeated(NIDSD_TEXT_RULES, "", "aaaaaaaa\\\n", 200000, "a\n" HEADER "(sid:1;)");
    expect_report("a long line", NIDSD_LOAD_MALFORMED, "file:1: the line is longer than");
    assert_int_equal(nidsd_rules_count(&rules), 1);
    start();
    add_repeated(NIDSD_TEXT_THRESHOLDS, "", "suppress gen_id 1, sig_id 0\n", 1001, "");
    expect_report("wide lines", NIDSD_LOAD_UNSUPPORTED, "file:1001: more than 1000 lines");
}

static void test_malformed_lines(void **state)
{
    static const struct fault faults[] = {
        { "alert ip any any -> any any", "options in parentheses" },
        { "alert ip any any -> any any (msg:\"a\";)", "no sid" },
        { "alarm ip any any -> any any (sid:1;)", "'alarm' is not an action" },
        { "alert\xc2\xa0ip any any -> any any (sid:1;)", "has a no-break space" },
        { HEADER "(msg:\xe2\x80\x9cx\xe2\x80\x9d; sid:1;)", "has a curly quote" },
        { "alert tpc any any -> any any (sid:1;)", "'tpc' is not a protocol" },
        { "alert ip any any <- any any (sid:1;)", "the header is not of the form" },
        { "alert ip $NOWHERE any -> any any (sid:1;)", "$NOWHERE is not defined" },
        { "alert ip any 70000 -> any any (sid:1;)", "'70000' is not a port" },
        { "alert ip any any => any any (content:\"a\"; sid:1;)", "both directions" },
        { "alert tls any any -> any any (http.uri; content:\"a\"; sid:1;)", "another protocol" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(faults); i++)
        expect_fault(NIDSD_TEXT_RULES, faults[i], NIDSD_LOAD_MALFORMED);
}

static void test_unsupported_lines(void **state)
{
    static const struct fault faults[] = {
        { "accept ip any any -> any any (sid:1;)", "the action accept" },
        { "alert mqtt any any -> any any (sid:1;)", "the protocol mqtt" },
        { "alert tcp:pre_stream any any -> any any (sid:1;)", "the hook tcp:pre_stream" },
        { "alert gopher (sid:1;)", "the service gopher is not recognised" },
        { "alert (gid:116; sid:1;)", "built into Snort" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(faults); i++)
        expect_fault(NIDSD_TEXT_RULES, faults[i], NIDSD_LOAD_UNSUPPORTED);
}

static void test_malformed_options(void **state)
{
    static const struct fault faults[] = {
        { "contnet:\"a\";", "did you mean content?" },
        { "file.dta;", "did you mean file.data?" },
        { "sid:2;", "sid: is given twice" },
        { "content;", "needs a value" },
        { "nocase:1;", "takes no value" },
        { "msg:\"a\" content:\"b\";", "a semicolon is missing" },
        { "content:a;", "straight double quotes" },
        { "content:\"|6|\";", "pairs of hexadecimal digits" },
        { "content:\"a|61\";", "a bar is not closed" },
        { "content:\"a\\b\";", "a backslash escapes only" },
        { "content:\"\";", "from 1 to 65535 bytes" },
        { "depth:1;", "must follow a content" },
        { "content:\"a\"; http.uri; nocase; content:\"b\";", "must follow a content" },
        { "content:\"abc\"; depth:2;", "less than the content's 3 bytes" },
        { "content:\"a\"; offset:1; within:1;", "cannot be mixed" },
        { "content:\"a\"; distance:n;", "nor an extracted value" },
        { "pcre:\"/(/\";", "missing closing parenthesis" },
        { "pcre:\"/a/q\";", "'q' is not a flag" },
        { "pcre:\"/a/UH\";", "two buffers" },
        { "pcre:\"/a/,flow:x\";", "more variables than groups" },
        { "byte_test:1,=,1;", "and an offset" },
        { "byte_test:9,=,1,0;", "at most 8 bytes" },
        { "byte_test:2,=,1,0,dec;", "need the option string" },
        { "byte_test:1,=,1,0,multiplier 2;", "are for byte_jump and byte_extract" },
        { "byte_extract:1,0,n,post_offset 1;", "are for byte_jump" },
        { "byte_jump:1,0,from_beginning,from_end;", "exclude each other" },
        { "byte_math:bytes 1,oper +,rvalue 1,result n;", "an example is" },
        { "bsize:1;", "for the payload, use dsize" },
        { "to_md5; content:\"a\";", "must follow a sticky buffer" },
        { "http.uri;", "nothing is tested in http.uri" },
        { "http.uri; absent:or_else;", "needs a test" },
        { "http.uri; absent; content:\"a\";", "must be absent" },
        { "http.uri; content:\"a\"; flow:to_client;", "do not share a direction" },
        { "base64_data; content:\"a\";", "must follow base64_decode" },
        { "dsize:5<>2;", "is not valid" },
        { "flags:X;", "is not valid" },
        { "flow:to_server,to_client;", "can never hold" },
        { "flow.age:1,0;", "is not valid" },
        { "flowint:n,+,-1;", "is not valid" },
        { "xbits:set,a,track nothing;", "is not valid" },
        { "threshold:type limit,track by_src,count 1;", "lacks a part" },
        { "threshold:type backoff,track by_flow,count 1,multiplier 1;", "at least 2" },
        { "detection_filter:type limit,track by_src,count 1,seconds 1;",
          "'type limit' is not valid" },
        { "requires:version 8;", "is not valid" },
        { "content:\"a\",nocsae;", "'nocsae' is not a modifier" },
        { "content:\"abc\",depth 2;", "less than the content's 3 bytes" },
        { "http_uri; content:\"a\"; nocase;", "nocase follows its content after a comma" },
        { "http_uri:port,path; content:\"a\";", "'path' is not valid" },
        { "md5:\"|00|\",length 1;", "the digest has 16 bytes" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(faults); i++)
        expect_option_fault(faults[i], NIDSD_LOAD_MALFORMED);
}

static void test_unsupported_options(void **state)
{
    static const struct fault faults[] = {
        { "cvs:invalid-entry;", "the keyword cvs is not supported" },
        { "content:\"a\"; replace:\"b\";", "the keyword replace" },
        { "mdns.queries.rrname; content:\"a\";", "the keyword mdns.queries.rrname" },
        { "js_data; content:\"a\";", "the keyword js_data" },
        { "content:\"a\",width 16;", "the modifier width" },
        { "file_data; content:\"a\"; service:imap;", "not supported for the rule's services" },
        { "http_raw_body; content:\"a\";", "needs flow:to_server or" },
        { "novelty; requires:version >= 9;", "for version >= 9" },
        { "requires:keyword novelty;", "is not met" },
        { "pcre:\"/(*UTF)a/\";", "UTF mode" },
        { "pcre:\"!/a/\";", "before the quotes" },
        { "byte_extract:1,0,n; http.uri; content:\"a\"; depth:n;", "n would be read before" },
        { "file.data; byte_extract:1,0,n; http.stat_msg; isdataat:n;", "n would be read before" },
        { "content:\"a\"; byte_extract:1,0,n; depth:n;", "n would be read before" },
        { "flowbits:isset,any,group;", "groups of bits" },
        { "ip_proto:vines;", "give its number" },
        { "http.uri; content:\"a\"; to_lowercase;", "must come before" },
        { "threshold:type limit,track by_src,count 1,seconds 1 content:\"a\";",
          "semicolon is missing" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(faults); i++)
        expect_option_fault(faults[i], NIDSD_LOAD_UNSUPPORTED);
}

static void test_malformed_thresholds(void **state)
{
    static const struct fault faults[] = {
        { "supress gen_id 1, sig_id 1", "did you mean suppress?" },
        { "suppress sig_id 1", "lacks a part" },
        { "suppress gen_id 0, sig_id 1", "gen_id 0 needs sig_id 0" },
        { "suppress gen_id 1, sig_id 1, track by_src, ip 10.0.0", "is not an address" },
        { "suppress gen_id 1, sig_id 1, type limit, track by_src, count 1, seconds 1",
          "is not valid" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(faults); i++)
        expect_fault(NIDSD_TEXT_THRESHOLDS, faults[i], NIDSD_LOAD_MALFORMED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_example_loads),
        cmocka_unit_test(test_a_bad_line_is_named_and_the_rest_load),
        cmocka_unit_test(test_files_as_editors_save_them),
        cmocka_unit_test(test_labels),
        cmocka_unit_test(test_the_highest_revision_stays),
        cmocka_unit_test(test_rules_that_load_with_a_remark),
        cmocka_unit_test(test_requirements_that_are_met),
        cmocka_unit_test(test_limits),
        cmocka_unit_test(test_malformed_lines),
        cmocka_unit_test(test_unsupported_lines),
        cmocka_unit_test(test_malformed_options),
        cmocka_unit_test(test_unsupported_options),
        cmocka_unit_test(test_malformed_thresholds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
