/* The TLS keywords that are no plain field, each run as a rule's check on a parsed handshake. */
#include <stdio.h>

#include "engine/ruleset.h"
#include "ruleset/match.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"
#include "tests/tls/builder.h"

#define FINGERPRINT "AD:6e:2D:B7:DB:DD:31:2B:D1:e8:93:65:9C:A5:e4:6D:D6:9f:Ae:A5"

enum outcome {
    FAILS,
    MATCHES,
    MALFORMED
};

enum {
    HANDSHAKE = 22
};

static struct protocol_rig rig;

/* TLS 1.2, with a certificate for example.com that is valid from 2020 to 2050. */
static int shake_hands(void **state)
{
    protocol_rig_open(&rig, &nidsd_protocol_tls, IPPROTO_TCP);
    protocol_rig_send(&rig, NIDSD_TO_SERVER,
                      tls_record(HANDSHAKE, tls_client_hello("", BYTES(""))));
    protocol_rig_send(
        &rig, NIDSD_TO_CLIENT,
        tls_record(HANDSHAKE, JOIN(tls_server_hello("", BYTES("")), tls_chain("example.com"))));
    return 0;
}

static int hang_up(void **state)
{
    protocol_rig_close(&rig);
    return tls_builder_release(state);
}

static enum outcome run_at(const char *option, uint64_t seconds)
{
    static struct nidsd_match match;
    char rule[256];
    int length = snprintf(rule, sizeof(rule), "alert tls any any -> any any (%s; sid:1;)", option);
    struct nidsd_error err;
    struct nidsd_ruleset *ruleset = nidsd_ruleset_new(rig.settings, NULL, NULL, &err);
    assert_non_null(ruleset);
    assert_true(nidsd_ruleset_add(ruleset, NIDSD_TEXT_RULES, "test", rule, length, &err));
    assert_true(nidsd_ruleset_compile(ruleset, &err));
    enum outcome outcome = MALFORMED;
    if (nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK)) {
        static struct nidsd_packet packet;
        packet.time_ns = seconds * 1000000000;
        match.packet = &packet;
        match.direction = NIDSD_TO_CLIENT;
        match.parser = &rig.parser;
        const struct nidsd_check *check = nidsd_rules_at(&ruleset->rules, 0)->checks;
        outcome = check->match(check->data, &match) ? MATCHES : FAILS;
    }
    nidsd_ruleset_free(ruleset);
    return outcome;
}

static void values(void **state)
{
    const struct {
        const char *option;
        enum outcome outcome;
    } cases[] = {
        { "tls.version:1.2", MATCHES },
        { "tls.version:1.3", FAILS },
        { "tls.version:0x0303", MATCHES },
        { "tls.version:1.4", MALFORMED },
        { "ssl_version:sslv3, tls1.2", MATCHES },
        { "ssl_version:!tls1.2", FAILS },
        { "ssl_version:!sslv2", MATCHES },
        { "ssl_version:tls2", MALFORMED },
        { "ssl_state:client_keyx|server_hello", MATCHES },
        { "ssl_state:client_hello", FAILS },
        { "ssl_state:!client_hello", MATCHES },
        { "tls_cert_notbefore:2020-01", MATCHES },
        { "tls_cert_notbefore:1577836800", MATCHES },
        { "tls_cert_notbefore:>2020-01-01", MATCHES },
        { "tls_cert_notbefore:>2020-01-01T00:00:01", FAILS },
        { "tls_cert_notafter:2049-12-31 23 <> 2050-01-01", MATCHES },
        { "tls_cert_notafter:<2049-12-31", FAILS },
        { "tls_cert_notafter:2051-01<>2050-01", MALFORMED },
        { "tls_cert_notafter:2050-13", MALFORMED },
        { "tls.subject:\"=example\"", MATCHES },
        { "tls.subject:\"=Example\"", FAILS },
        { "tls.issuerdn:!\"Test CA\"", FAILS },
        { "tls.issuerdn:Test", MALFORMED },
        { "tls.fingerprint:\"" FINGERPRINT "\"", MATCHES },
        { "tls.fingerprint:\"6f:25\"", MALFORMED },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        if (run_at(cases[i].option, 0) != cases[i].outcome)
            fail_msg("%s", cases[i].option);
    }
}

static void validity_follows_packet_time(void **state)
{
    const uint64_t start = 1577836800, end = 2524608000;
    assert_int_equal(run_at("tls_cert_valid", start - 1), FAILS);
    assert_int_equal(run_at("tls_cert_valid", start), MATCHES);
    assert_int_equal(run_at("tls_cert_valid", end + 1), FAILS);
    assert_int_equal(run_at("tls_cert_expired", end), FAILS);
    assert_int_equal(run_at("tls_cert_expired", end + 1), MATCHES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values),
        cmocka_unit_test(validity_follows_packet_time),
    };
    return cmocka_run_group_tests(tests, shake_hands, hang_up);
}
