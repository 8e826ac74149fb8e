#include <stdlib.h>

#include "proto/tls/tls.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"
#include "tests/tls/builder.h"

#define CHANGE_CIPHER BYTES("\x14\3\3\0\1\1")
#define DATA BYTES("\x17\3\3\0\4text")
#define NOTHING BYTES("")

enum {
    HANDSHAKE = 22,
    HEARTBEAT = 24,
    STOPPING =
        NIDSD_PARSER_ENCRYPTED | NIDSD_PARSER_BYPASS | NIDSD_PARSER_DONE | NIDSD_PARSER_FAILED,
};

static struct protocol_rig rig;

static void open_rig(void)
{
    protocol_rig_open(&rig, &nidsd_protocol_tls, IPPROTO_TCP);
}

static void set(const char *key, const char *value)
{
    struct nidsd_error err;
    assert_true(nidsd_settings_set(rig.settings, key, value, &err));
}

static void client(struct nidsd_slice bytes)
{
    protocol_rig_send(&rig, NIDSD_TO_SERVER, bytes);
}

static void server(struct nidsd_slice bytes)
{
    protocol_rig_send(&rig, NIDSD_TO_CLIENT, bytes);
}

static void assert_field(enum nidsd_direction direction, const char *name, uint32_t index,
                         const char *expected)
{
    const char *value = protocol_rig_field(&rig, 0, direction, name, index);
    assert_string_equal(value ? value : "(absent)", expected);
}

static const char *describe(void)
{
    struct nidsd_error err;
    void *options = nidsd_protocol_tls.log_options(rig.settings, "log.", &err);
    assert_non_null(options);
    const char *record = protocol_rig_describe(&rig, 0, options);
    free(options);
    return record ? record : "(none)";
}

static struct nidsd_slice client_flight(void)
{
    return tls_client_hello(
        "", JOIN(tls_extension(0x1a1a, NOTHING), tls_server_name("Example.com"),
                 tls_extension(NIDSD_TLS_GROUPS, BYTES("\0\6\x2a\x2a\0\x1d\0\x17")),
                 tls_extension(NIDSD_TLS_POINT_FORMATS, BYTES("\1\0")),
                 tls_extension(NIDSD_TLS_SIGNATURE_ALGORITHMS, BYTES("\0\4\x08\4\4\3")),
                 tls_extension(NIDSD_TLS_ALPN, BYTES("\0\x0c\2h2\x08http/1.1"))));
}

static struct nidsd_slice server_flight(void)
{
    return JOIN(tls_server_hello("", tls_extension(NIDSD_TLS_ALPN, BYTES("\0\3\2h2"))),
                tls_chain("example.com"), tls_message(14, NOTHING));
}

static void shake_hands(void)
{
    open_rig();
    client(tls_record(HANDSHAKE, client_flight()));
    server(tls_record(HANDSHAKE, server_flight()));
}

/* The digests were computed apart from this code. */
static void assert_handshake(void)
{
    assert_field(NIDSD_TO_SERVER, "tls.sni", 0, "Example.com");
    assert_field(NIDSD_TO_SERVER, "tls.alpn", 1, "http/1.1");
    assert_field(NIDSD_TO_SERVER, "tls.alpn", 0, "h2");
    assert_field(NIDSD_TO_SERVER, "tls.alpn", 2, "(absent)");
    assert_field(NIDSD_TO_SERVER, "tls.random_time", 0, "time");
    assert_field(NIDSD_TO_SERVER, "ja3.string", 0, "771,4865-47,0-10-11-13-16,29-23,0");
    assert_field(NIDSD_TO_SERVER, "ja3.hash", 0, "85e1ffdd59ee8e4fe5433d1c3c62478a");
    assert_field(NIDSD_TO_SERVER, "ja4.hash", 0, "t12d0205h2_84cdcbea686c_9961062ea0e4");
    assert_field(NIDSD_TO_SERVER, "tls.cert_subject", 0, "(absent)");
    assert_field(NIDSD_TO_CLIENT, "tls.random_bytes", 0, "server-random-server-random-");
    assert_field(NIDSD_TO_CLIENT, "ja3s.string", 0, "771,47,16");
    assert_field(NIDSD_TO_CLIENT, "ja3s.hash", 0, "c0d4dabecd8735fd75be6e3e28be3982");
    assert_field(NIDSD_TO_CLIENT, "tls.cert_subject", 0, "CN=example.com");
    assert_field(NIDSD_TO_CLIENT, "tls.cert_issuer", 0, "CN=Test CA");
    assert_field(NIDSD_TO_CLIENT, "tls.cert_serial", 0, "00:AB");
    assert_field(NIDSD_TO_CLIENT, "tls.cert_fingerprint", 0,
                 "ad:6e:2d:b7:db:dd:31:2b:d1:e8:93:65:9c:a5:e4:6d:d6:9f:ae:a5");
    assert_field(NIDSD_TO_CLIENT, "tls.subjectaltname", 0, "example.com");
    assert_field(NIDSD_TO_CLIENT, "tls.certs", 1, "more");
    assert_int_equal(rig.app.first->events[0], 0);
}

static void any_cutting_into_segments(void **state)
{
    struct nidsd_slice streams[] = { tls_record(HANDSHAKE, client_flight()),
                                     tls_record(HANDSHAKE, server_flight()) };
    for (size_t size = 1; size <= streams[NIDSD_TO_CLIENT].length; size++) {
        open_rig();
        for (int direction = 0; direction < 2; direction++) {
            struct nidsd_slice rest = streams[direction];
            for (; rest.length; rest = nidsd_slice_after(rest, size))
                protocol_rig_send(&rig, direction, nidsd_slice_first(rest, size));
        }
        assert_handshake();
        protocol_rig_close(&rig);
    }
}

static void any_cutting_into_records(void **state)
{
    struct nidsd_slice flights[] = { client_flight(), server_flight() };
    for (size_t size = 1; size <= flights[NIDSD_TO_CLIENT].length; size++) {
        open_rig();
        for (int direction = 0; direction < 2; direction++) {
            struct nidsd_slice rest = flights[direction];
            for (; rest.length; rest = nidsd_slice_after(rest, size))
                protocol_rig_send(&rig, direction,
                                  tls_record(HANDSHAKE, nidsd_slice_first(rest, size)));
        }
        assert_handshake();
        protocol_rig_close(&rig);
    }
}

static void records(void **state)
{
    shake_hands();
    assert_string_equal(describe(), "\"tls\":{\"subject\":\"CN=example.com\",\"issuerdn\":\"CN="
                                    "Test CA\",\"subjectaltname\":[\"example.com\"]}");
    set("log.extended", "yes");
    assert_non_null(strstr(describe(), "\"ja3s\":{\"hash\""));
    rig.parser.wanted = (struct nidsd_wanted){ .log = true };
    assert_null(strstr(describe(), "ja3"));
    assert_non_null(strstr(describe(), "\"ja4\":\"t12d"));
    set("app-layer.protocols.tls.ja4-fingerprints", "no");
    assert_null(strstr(describe(), "ja4"));
    set("log.custom", "[version, not_after, server_handshake]");
    assert_string_equal(
        describe(),
        "\"tls\":{\"notafter\":\"2050-01-01T00:00:00\",\"version\":\"TLS "
        "1.2\",\"server_handshake\":{\"version\":\"TLS 1.2\",\"cipher\":47,\"exts\":[16]}}");
    protocol_rig_close(&rig);
}

static void resumed_session(void **state)
{
    open_rig();
    client(tls_record(HANDSHAKE, tls_client_hello("again", NOTHING)));
    server(JOIN(tls_record(HANDSHAKE, tls_server_hello("again", NOTHING)), CHANGE_CIPHER));

    assert_string_equal(describe(), "\"tls\":{\"session_resumed\":true}");
    rig.json.length = 0;
    assert_true(nidsd_protocol_tls.describe(
        &rig.parser, rig.app.first, &(struct nidsd_describe){ .for_alert = true }, &rig.json));
    assert_null(memmem(rig.json.data, rig.json.length, "resumed", 7));
    set("log.session-resumption", "no");
    assert_string_equal(describe(), "(none)");
    protocol_rig_close(&rig);
}

static void client_certificate_is_awaited(void **state)
{
    open_rig();
    client(tls_record(HANDSHAKE, client_flight()));
    server(tls_record(HANDSHAKE, JOIN(server_flight(), tls_message(13, NOTHING))));
    assert_int_equal(rig.app.first->stage[NIDSD_TO_SERVER], NIDSD_TLS_CLIENT_HELLO_DONE);
    client(tls_record(HANDSHAKE, tls_chain("alice")));
    assert_int_equal(rig.app.first->stage[NIDSD_TO_SERVER], NIDSD_TLS_CLIENT_HANDSHAKE_DONE);
    assert_field(NIDSD_TO_SERVER, "tls.cert_subject", 0, "CN=alice");
    protocol_rig_close(&rig);
}

static void encryption_handling(void **state)
{
    const struct {
        const char *setting;
        bool event_rules;
        unsigned requests;
    } cases[] = {
        { "track-only", true, NIDSD_PARSER_ENCRYPTED },
        { "track-only", false, NIDSD_PARSER_ENCRYPTED | NIDSD_PARSER_DONE },
        { "bypass", true, NIDSD_PARSER_ENCRYPTED | NIDSD_PARSER_BYPASS },
        { "full", false, 0 },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        shake_hands();
        set("app-layer.protocols.tls.encryption-handling", cases[i].setting);
        rig.parser.wanted =
            (struct nidsd_wanted){ .events = { ~0ULL }, .event_rules = cases[i].event_rules };
        client(JOIN(CHANGE_CIPHER, tls_record(HANDSHAKE, BYTES("ciphertext"))));
        assert_int_equal(rig.parser.requests & STOPPING, 0);
        client(nidsd_slice_first(DATA, 6));
        assert_int_equal(rig.parser.requests & STOPPING, cases[i].requests);
        assert_int_equal(rig.unconsumed[NIDSD_TO_SERVER].length, 0);
        protocol_rig_close(&rig);
    }
}

static void early_data_of_tls_1_3(void **state)
{
    open_rig();
    set("log.custom", "version");
    struct nidsd_slice extensions =
        JOIN(tls_extension(NIDSD_TLS_SUPPORTED_VERSIONS, BYTES("\4\x0a\x0a\3\4")),
             tls_extension(NIDSD_TLS_EARLY_DATA, NOTHING));
    client(JOIN(tls_record(HANDSHAKE, tls_client_hello("", extensions)), CHANGE_CIPHER, DATA));
    assert_int_equal(rig.parser.requests & STOPPING, 0);
    extensions = tls_extension(NIDSD_TLS_SUPPORTED_VERSIONS, BYTES("\3\4"));
    server(JOIN(tls_record(HANDSHAKE, tls_server_hello("", extensions)), CHANGE_CIPHER, DATA));
    assert_int_equal(rig.parser.requests & STOPPING, NIDSD_PARSER_ENCRYPTED);
    assert_string_equal(describe(), "\"tls\":{\"version\":\"TLS 1.3\"}");
    protocol_rig_close(&rig);
}

static void ends_when_both_directions_have(void **state)
{
    shake_hands();
    protocol_rig_finish(&rig, NIDSD_TO_CLIENT);
    assert_int_equal(rig.app.first->stage[NIDSD_TO_CLIENT], NIDSD_TLS_SERVER_HANDSHAKE_DONE);
    protocol_rig_finish(&rig, NIDSD_TO_SERVER);
    assert_int_equal(rig.app.first->stage[NIDSD_TO_CLIENT], NIDSD_TLS_SERVER_FINISHED);
    protocol_rig_close(&rig);
}

static void sslv2_hello_may_lead_to_tls(void **state)
{
    open_rig();
    client(BYTES("\x80\x0c\1\3\3\0\3\0\0\0\0\0\0\x2f"));
    assert_int_equal(nidsd_tls_session(&rig.parser)->step, NIDSD_TLS_STEP_CLIENT_HELLO);
    server(tls_record(HANDSHAKE, server_flight()));
    client(JOIN(CHANGE_CIPHER, DATA));
    assert_field(NIDSD_TO_CLIENT, "tls.cert_subject", 0, "CN=example.com");
    assert_int_equal(rig.parser.requests & STOPPING, NIDSD_PARSER_ENCRYPTED);
    protocol_rig_close(&rig);
}

static void bad_extension_does_not_hide_the_name(void **state)
{
    open_rig();
    client(
        tls_record(HANDSHAKE, tls_client_hello("", JOIN(tls_server_name("a"), BYTES("\0\5\7\7")))));
    assert_true(protocol_rig_has_event(&rig, 0, "HANDSHAKE_INVALID_LENGTH"));
    assert_field(NIDSD_TO_SERVER, "tls.sni", 0, "a");
    assert_field(NIDSD_TO_SERVER, "ja3.string", 0, "771,4865-47,0,,");
    protocol_rig_close(&rig);
}

static void odd_records_raise_events(void **state)
{
    const struct {
        struct nidsd_slice bytes;
        const char *event;
        bool fatal;
    } cases[] = {
        { BYTES("\x19\3\3\0\1x"), "INVALID_RECORD_TYPE", true },
        { BYTES("\x16\4\4\0\1x"), "INVALID_RECORD_VERSION", true },
        { BYTES("\x17\3\3\x44\1"), "INVALID_RECORD_LENGTH", true },
        { BYTES("\x15\3\3\0\1\2"), "INVALID_ALERT_MESSAGE", true },
        { BYTES("\x80\0"), "INVALID_SSLV2_HEADER", true },
        { tls_record(HEARTBEAT, BYTES("\1\x40\0")), "OVERFLOW_HEARTBEAT_MESSAGE", true },
        { tls_record(HEARTBEAT, BYTES("\1\0\1x")), "INVALID_HEARTBEAT_MESSAGE", true },
        { tls_record(HANDSHAKE, tls_message(99, NOTHING)), "INVALID_HANDSHAKE_MESSAGE", false },
        { tls_record(HANDSHAKE, tls_client_hello("", tls_server_name(""))), "INVALID_SNI_LENGTH",
          false },
        { tls_record(HANDSHAKE, JOIN(client_flight(), client_flight())), "MULTIPLE_SNI_EXTENSIONS",
          false },
        { tls_record(HANDSHAKE, tls_message(11, BYTES("\0\0\4\0\0\2x"))), "INVALID_CERTIFICATE",
          false },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        open_rig();
        client(cases[i].bytes);
        assert_true(protocol_rig_has_event(&rig, 0, cases[i].event));
        assert_int_equal(rig.app.first->revised, 3);
        assert_int_equal(nidsd_tls_failed(&rig.parser), cases[i].fatal);
        protocol_rig_close(&rig);
    }
}

static void encrypted_heartbleed(void **state)
{
    shake_hands();
    client(JOIN(CHANGE_CIPHER, tls_record(HEARTBEAT, BYTES("short"))));
    server(tls_record(HEARTBEAT, BYTES("much longer")));
    assert_true(protocol_rig_has_event(&rig, 0, "DATALEAK_HEARTBEAT_MISMATCH"));
    protocol_rig_close(&rig);
}

static void frames_cover_a_record(void **state)
{
    open_rig();
    client(JOIN(CHANGE_CIPHER, nidsd_slice_first(DATA, 6)));
    size_t count;
    const struct nidsd_app_frame *frames = nidsd_frames_of(&rig.frames[NIDSD_TO_SERVER], &count);
    assert_int_equal(count, 6);
    assert_int_equal(frames[3].type, NIDSD_TLS_FRAME_PDU);
    assert_int_equal(frames[3].start, 6);
    assert_int_equal(frames[3].end, 15);
    assert_int_equal(frames[5].type, NIDSD_TLS_FRAME_DATA);
    assert_int_equal(frames[5].start, 11);
    protocol_rig_close(&rig);
}

static enum nidsd_probe_result probe(struct nidsd_slice data)
{
    struct nidsd_tuple tuple = { .protocol = IPPROTO_TCP, .ports = { 40000, 999 } };
    return nidsd_protocol_tls.probe(&(struct nidsd_probe){ .data = data, .tuple = &tuple });
}

static void found_on_any_port(void **state)
{
    assert_int_equal(probe(BYTES("\x16\3\1")), NIDSD_PROBE_EITHER);
    assert_int_equal(probe(BYTES("\x16\3")), NIDSD_PROBE_MAYBE);
    assert_int_equal(probe(BYTES("\x16\3\7")), NIDSD_PROBE_NO);
    assert_int_equal(probe(BYTES("\x80\x2e\1\0\2")), NIDSD_PROBE_CLIENT);
    assert_int_equal(probe(BYTES("\x80\x2e\1\7\7")), NIDSD_PROBE_NO);
    assert_int_equal(probe(BYTES("GET /")), NIDSD_PROBE_NO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_cutting_into_segments),
        cmocka_unit_test(any_cutting_into_records),
        cmocka_unit_test(records),
        cmocka_unit_test(resumed_session),
        cmocka_unit_test(client_certificate_is_awaited),
        cmocka_unit_test(encryption_handling),
        cmocka_unit_test(early_data_of_tls_1_3),
        cmocka_unit_test(ends_when_both_directions_have),
        cmocka_unit_test(sslv2_hello_may_lead_to_tls),
        cmocka_unit_test(bad_extension_does_not_hide_the_name),
        cmocka_unit_test(odd_records_raise_events),
        cmocka_unit_test(encrypted_heartbleed),
        cmocka_unit_test(frames_cover_a_record),
        cmocka_unit_test(found_on_any_port),
    };
    return cmocka_run_group_tests(tests, NULL, tls_builder_release);
}
