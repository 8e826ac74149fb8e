/* The prefilter must never hide a match: compare with each rule evaluated on each payload. */
#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/worker.h"
#include "tests/support/engine_rig.h"
#include "tests/support/random.h"

enum {
    RULES = 400,
    PAYLOADS = 1500,
    LONGEST_PAYLOAD = 90
};

static const uint8_t alphabet[] = { 'a', 'A', 0, 0xe9 };
static struct engine_rig rig;

static void write_content(FILE *out, uint64_t *seed)
{
    unsigned length = 1 + random_below(seed, random_below(seed, 4) ? 5 : 9);
    fprintf(out, "content:%s\"|", random_below(seed, 8) ? "" : "!");
    for (unsigned i = 0; i < length; i++)
        fprintf(out, "%02x", alphabet[random_below(seed, sizeof(alphabet))]);
    fprintf(out, "|\";%s", random_below(seed, 2) ? "nocase;" : "");
    unsigned kind = random_below(seed, 7);
    unsigned place = random_below(seed, 70);
    unsigned span = length + random_below(seed, 2);
    if (kind == 0)
        fprintf(out, "offset:%u; depth:%u;", place, span);
    else if (kind < 3)
        fprintf(out, "distance:%d; within:%u;", (int)place % 7 - 2, span);
    else if (kind < 6)
        fputs((const char *[]){ "endswith;", "isdataat:!1,relative;", "startswith;" }[kind - 3],
              out);
}

static char *make_rules(uint64_t *seed)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (unsigned sid = 1; sid <= RULES; sid++) {
        fputs("alert udp any any -> any any (", out);
        for (unsigned count = 1 + random_below(seed, 3); count; count--)
            write_content(out, seed);
        fprintf(out, "sid:%u;)\n", sid);
    }
    fclose(out);
    return text;
}

static void test_indexes_lose_no_match(void **state)
{
    uint64_t seed = 7;
    char *rules = make_rules(&seed);
    engine_rig_open(&rig, rules, "packet-alert-max=1000", NULL);
    free(rules);
    const struct nidsd_rules *loaded = &rig.ruleset->rules;
    assert_in_range(nidsd_rules_count(loaded), RULES * 3 / 4, RULES);
    size_t total = 0;
    for (size_t round = 0; round < PAYLOADS; round++) {
        uint8_t bytes[LONGEST_PAYLOAD];
        struct nidsd_view view = { nidsd_slice_of(bytes,
                                                  1 + random_below(&seed, LONGEST_PAYLOAD)) };
        for (size_t i = 0; i < view.bytes.length; i++)
            bytes[i] = alphabet[random_below(&seed, sizeof(alphabet))];
        rig.alert_count = 0;
        engine_rig_udp(&rig, NIDSD_TO_SERVER, view.bytes);
        size_t next = 0;
        for (size_t i = 0; i < nidsd_rules_count(loaded); i++) {
            const struct nidsd_rule *rule = nidsd_rules_at(loaded, i);
            if (!nidsd_section_match(rule->sections, &rig.worker->detector->match, &view))
                continue;
            assert_in_range(next + 1, 1, rig.alert_count);
            assert_int_equal(rig.sids[next++], rule->info.sid);
        }
        assert_int_equal(next, rig.alert_count);
        total += next;
    }
    assert_in_range(total, PAYLOADS, SIZE_MAX);
    engine_rig_close(&rig);
}

static void test_the_rare_literal_is_chosen(void **state)
{
    engine_rig_open(&rig,
                    "alert udp any any -> any any (content:\"|00 00 00 00 00 00 00 00 00 00 00 "
                    "00|\"; content:\"Xq7k\"; sid:1;)\n"
                    "alert udp any any -> any any (content:\"Content-Type: text/html\"; "
                    "content:\"Zk9w\"; sid:2;)\n",
                    NULL, NULL);
    static const char payload[64] = "Content-Type: text/html";
    engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_of(payload, sizeof(payload)));
    assert_int_equal(engine_rig_counter(&rig, "detect.rules_evaluated"), 0);
    engine_rig_close(&rig);
}

static void test_nothing_is_scanned_for_a_flow_that_no_rule_fits(void **state)
{
    engine_rig_open(&rig, "alert udp any any -> any 53 (content:\"Xq7k\"; sid:1;)\n", NULL, NULL);
    engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_text("Xq7k"));
    assert_int_equal(engine_rig_counter(&rig, "detect.bytes_scanned"), 0);
    engine_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_indexes_lose_no_match),
        cmocka_unit_test(test_the_rare_literal_is_chosen),
        cmocka_unit_test(test_nothing_is_scanned_for_a_flow_that_no_rule_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
