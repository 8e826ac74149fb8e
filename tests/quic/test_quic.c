#include "engine/worker.h"
#include "proto/quic/quic.h"
#include "tests/quic/builder.h"
#include "tests/support/engine_rig.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

#define BYTES(text) nidsd_slice_of(text, sizeof(text) - 1)
#define RULE(protocol, options, sid) \
    "alert " protocol " any any -> any any (" options " sid:" #sid ";)\n"
#define RANDOM "0123456789abcdef0123456789abcdef"

/* clang-format off */
/* A GREASE cipher and extension, the name a.b, the protocol h3, and TLS 1.3. */
#define CLIENT_HELLO \
    BYTES("\1\0\0\x4d\3\3" RANDOM "\0\0\4\x4a\x4a\x13\1\1\0\0\x20" "\x1a\x1a\0\0" \
          "\0\0\0\x08\0\6\0\0\3a.b" "\0\x10\0\5\0\3\2h3" "\0\x2b\0\3\2\3\4")
#define SERVER_HELLO BYTES("\2\0\0\x2e\3\3" RANDOM "\0\x13\1\0\0\6\0\x2b\0\2\3\4")
#define CHLO "CHLO\3\0\0\0" "PAD\0\2\0\0\0" "SNI\0\5\0\0\0" "UAID\7\0\0\0" "--g.hua"
#define GOOGLE_HASH "hhhhhhhhhhhh"
#define Q046_START "\xc3Q046\x50" "first id" "\0\0\0\1" GOOGLE_HASH
/* clang-format on */

static const enum nidsd_direction CLIENT = NIDSD_TO_SERVER;
static const enum nidsd_direction SERVER = NIDSD_TO_CLIENT;
static const struct quic_initial client = { 1, false, "first id" };
static const struct quic_initial server = { 1, true, "first id", "src" };

static struct protocol_rig rig;
static struct engine_rig engine;

static int open_rig(void **state)
{
    protocol_rig_open(&rig, &nidsd_protocol_quic, IPPROTO_UDP);
    return 0;
}

static int close_rig(void **state)
{
    protocol_rig_close(&rig);
    return 0;
}

/* The result lasts until the next call. */
static struct nidsd_slice packet_with(struct quic_initial initial, uint32_t offset,
                                      struct nidsd_slice piece)
{
    static struct quic_bytes datagram;
    struct quic_bytes frames = { 0 };
    quic_put_crypto(&frames, offset, piece);
    datagram.length = 0;
    quic_put_initial(&datagram, initial, quic_slice(&frames));
    return quic_slice(&datagram);
}

static void send_piece(struct quic_initial initial, uint32_t offset, struct nidsd_slice piece)
{
    protocol_rig_send(&rig, initial.from_server, packet_with(initial, offset, piece));
}

static void send_frames(struct quic_initial initial, struct nidsd_slice frames)
{
    struct quic_bytes datagram = { 0 };
    quic_put_initial(&datagram, initial, frames);
    protocol_rig_send(&rig, initial.from_server, quic_slice(&datagram));
}

/* These are of the latest transaction. */

static const char *field(const char *name)
{
    enum nidsd_direction direction = rig.app.last->absent & 1 << CLIENT ? SERVER : CLIENT;
    const char *value = protocol_rig_field(&rig, rig.app.last->id, direction, name, 0);
    return value ? value : "(none)";
}

static const char *record(void)
{
    return protocol_rig_describe(&rig, rig.app.last->id, NULL);
}

static bool has_event(const char *name)
{
    return protocol_rig_has_event(&rig, rig.app.last->id, name);
}

static void the_builder_has_the_key_of_rfc_9001(void **state)
{
    uint8_t key[32];
    quic_initial_key((struct quic_initial){ 1, false, "\x83\x94\xc8\xf0\x3e\x51\x57\x08" }, key);
    assert_memory_equal(key, "\x1f\x36\x96\x13\xdd\x76\xd5\x46\x77\x30\xef\xcb\xe3\xb1\xa2\x2d",
                        16);
}

static void the_hellos_have_their_records(void **state)
{
    send_piece(client, 0, CLIENT_HELLO);
    assert_string_equal(
        record(),
        "\"quic\":{\"version\":\"1\",\"sni\":\"a.b\",\"ja3\":{\"hash\":"
        "\"18c159760755319c1031c7949ea44b9b\","
        "\"string\":\"771,19018-4865,64250-0-16-43,,\"},"
        "\"ja4\":\"q13d0103h3_0f2cb44170f4_9b00d4eb1ff0\",\"extensions\":[{\"type\":64250},"
        "{\"name\":\"server_name\",\"type\":0,\"values\":[\"a.b\"]},"
        "{\"name\":\"alpn\",\"type\":16,\"values\":[\"h3\"]},"
        "{\"name\":\"supported_versions\",\"type\":43,\"values\":[\"Tls13\"]}]}");
    send_piece(server, 0, SERVER_HELLO);
    assert_string_equal(field("ja3s.string"), "771,4865,43");
    assert_string_equal(field("ja3s.hash"), "cce84e7a8b742462e40afb585a3e3ccc");
}

static void ja4_has_the_highest_version(void **state)
{
    send_piece(client, 0,
               BYTES("\1\0\0\x34\3\3" RANDOM "\0\0\2\x13\1\1\0\0\x09\0\x2b\0\5\4\3\4\x7f\x1c"));
    assert_memory_equal(field("ja4.hash"), "q00i010100_", 11);
}

static void nothing_after_a_hello_is_a_transaction(void **state)
{
    send_piece(client, 0, CLIENT_HELLO);
    send_piece(client, 0, CLIENT_HELLO);
    send_piece(server, 0, SERVER_HELLO);
    send_frames((struct quic_initial){ 1, false, "first id", "server's", 1 }, BYTES("\1"));
    protocol_rig_send(&rig, CLIENT, BYTES("\xe0\0\0\0\1\0\0\4data"));
    protocol_rig_send(&rig, SERVER, BYTES("\x40short header"));
    assert_int_equal(rig.app.next_id, 2);
}

static void each_version_has_its_own_keys(void **state)
{
    send_piece((struct quic_initial){ 0xff00001d, false, "first id" }, 0, CLIENT_HELLO);
    assert_non_null(strstr(record(), "\"ff00001d\",\"sni\":\"a.b\""));
    send_piece((struct quic_initial){ 0x6b3343cf, false, "first id" }, 0, CLIENT_HELLO);
    assert_non_null(strstr(record(), "\"v2\",\"sni\":\"a.b\""));
    /* A server may answer in a compatible version. */
    send_piece(server, 0, SERVER_HELLO);
    assert_string_equal(field("ja3s.string"), "771,4865,43");
}

static void pieces_join_in_any_order(void **state)
{
    for (size_t size = 1; size < CLIENT_HELLO.length; size++) {
        struct quic_initial initial = client;
        initial.key_id = size % 2 ? "first id" : "other id";
        for (size_t end = CLIENT_HELLO.length; end; end -= nidsd_min(size, end)) {
            size_t start = end - nidsd_min(size, end);
            send_piece(initial, start,
                       nidsd_slice_after(nidsd_slice_first(CLIENT_HELLO, end + 1), start));
            assert_string_equal(field("quic.sni"), start ? "(none)" : "a.b");
            initial.number += 100; /* more than its one byte can say */
        }
    }
}

static void the_first_copy_of_a_byte_counts(void **state)
{
    send_piece(client, 62, BYTES("x"));
    send_piece(client, 0, CLIENT_HELLO);
    assert_string_equal(field("quic.sni"), "x.b");
}

static void other_frames_are_passed_over(void **state)
{
    struct quic_bytes frames = { 0 };
    quic_put(&frames, BYTES("\0\0\1"
                            "\3\5\0\1\0\0\0\1\1\1"
                            "\x1c\0\0\2no"));
    quic_put_crypto(&frames, 0, CLIENT_HELLO);
    send_frames(client, quic_slice(&frames));
    assert_string_equal(field("quic.sni"), "a.b");
    assert_int_equal(rig.app.last->events[0], 0);
}

static void coalesced_packets_are_all_read(void **state)
{
    struct quic_bytes datagram = { 0 };
    quic_put(&datagram, packet_with(client, 0, nidsd_slice_first(CLIENT_HELLO, 9)));
    for (size_t i = 0; i < 500; i++)
        quic_put(&datagram, BYTES("\xd0\0\0\0\1\0\0\1x"));
    quic_put(&datagram, packet_with(client, 9, nidsd_slice_after(CLIENT_HELLO, 9)));
    protocol_rig_send(&rig, CLIENT, quic_slice(&datagram));
    assert_string_equal(field("quic.sni"), "a.b");
    assert_int_equal(rig.app.open, 32);
}

static void a_retry_counts_when_the_client_follows_it(void **state)
{
    send_piece(client, 0, nidsd_slice_first(CLIENT_HELLO, 9));
    protocol_rig_send(&rig, SERVER, BYTES("\xf0\0\0\0\1\0\x08new name token and tag......"));
    assert_string_equal(record(), "\"quic\":{\"version\":\"1\"}");
    send_piece((struct quic_initial){ 1, false, "new name" }, 0, CLIENT_HELLO);
    assert_string_equal(field("quic.sni"), "a.b");
    assert_false(has_event("failed_decrypt"));
    protocol_rig_send(&rig, SERVER, BYTES("\xf0\0\0\0\1\0\x08not true token and tag......"));
    send_piece((struct quic_initial){ 1, true, "new name", "src" }, 0, SERVER_HELLO);
    assert_string_equal(field("ja3s.string"), "771,4865,43");
}

static void giving_up_half_a_hello_is_an_event(void **state)
{
    send_piece(client, 0, nidsd_slice_first(CLIENT_HELLO, 9));
    send_piece((struct quic_initial){ 1, false, "other id" }, 0, CLIENT_HELLO);
    assert_true(has_event("failed_decrypt"));
    assert_string_equal(field("quic.sni"), "a.b");
}

static void faults_are_events_and_hide_nothing(void **state)
{
    send_piece((struct quic_initial){ 1, false, "wrong id", "first id" }, 0, CLIENT_HELLO);
    assert_true(has_event("failed_decrypt"));
    assert_string_equal(field("quic.sni"), "(none)");
    protocol_rig_send(&rig, CLIENT, BYTES("\xc0\0\0\0\1\0\0\0\2no"));
    assert_true(has_event("failed_decrypt"));
    send_frames(client, BYTES("\6\0\x7f\xff"));
    assert_true(has_event("error_on_data"));
    send_piece(client, 0, SERVER_HELLO);
    assert_true(has_event("error_on_data"));
    send_piece(client, 65535, BYTES("a"));
    assert_false(has_event("crypto_frag_too_long"));
    send_piece(client, 65535, BYTES("ab"));
    assert_true(has_event("crypto_frag_too_long"));
    send_piece(client, 0, BYTES("\1\2\0\0"));
    send_piece(client, 0, CLIENT_HELLO);
    assert_string_equal(field("quic.sni"), "a.b");
}

static void a_server_alone_shows_its_version(void **state)
{
    send_piece(server, 0, SERVER_HELLO);
    assert_string_equal(record(), "\"quic\":{\"version\":\"1\"}");
    assert_int_equal(rig.app.last->events[0], 0);
}

static void googles_hello_is_read_under_each_header(void **state)
{
    protocol_rig_send(&rig, CLIENT, BYTES(Q046_START "\xa0\1\0\x27" CHLO "\0\0"));
    assert_string_equal(record(), "\"quic\":{\"version\":\"Q046\",\"sni\":\"g.h\",\"ua\":\"ua\","
                                  "\"cyu\":[{\"hash\":\"bc252431df58411cd2ea00eba190964f\","
                                  "\"string\":\"46,PAD-SNI-UAID\"}]}");
    /* An ACK and a STOP_WAITING come first. */
    protocol_rig_send(&rig, CLIENT,
                      BYTES("\x0d"
                            "first idQ043\2" GOOGLE_HASH "\x60\3\0\0\1\1\1\1\1\0time\6\0"
                            "\x84\1\4\0" CHLO));
    assert_string_equal(field("quic.cyu.string"), "43,PAD-SNI-UAID");
    protocol_rig_send(&rig, CLIENT,
                      BYTES("\x0d"
                            "first idQ030\1" GOOGLE_HASH "\0\xa0\1\x27\0" CHLO));
    assert_string_equal(record(),
                        "\"quic\":{\"version\":\"51303330\",\"sni\":\"g.h\",\"ua\":\"ua\"}");
    struct quic_bytes frames = { 0 };
    quic_put(&frames, BYTES("\x08\4\x23"));
    quic_put(&frames, nidsd_slice_after(BYTES(CHLO), 4));
    quic_put(&frames, BYTES("\0\x08\0\4CHLO"));
    send_frames((struct quic_initial){ 0x51303530, false, "first id" }, quic_slice(&frames));
    assert_string_equal(field("quic.ua"), "ua");
}

static void a_cut_google_hello_is_none(void **state)
{
    struct nidsd_slice packet = BYTES(Q046_START "\x80\1" CHLO);
    for (size_t length = sizeof(Q046_START); length < packet.length; length++) {
        protocol_rig_send(&rig, CLIENT, nidsd_slice_first(packet, length));
        assert_string_equal(field("quic.sni"), "(none)");
    }
    protocol_rig_send(&rig, CLIENT, BYTES(Q046_START "\xa0\1\1\0" CHLO));
    assert_true(has_event("error_on_data"));
}

static enum nidsd_probe_result probe(uint16_t source, uint16_t destination, struct nidsd_slice data)
{
    struct nidsd_tuple tuple = { .ports = { source, destination } };
    return nidsd_protocol_quic.probe(&(struct nidsd_probe){ data, &tuple, CLIENT });
}

static void only_a_known_version_counts_on_other_ports(void **state)
{
    struct nidsd_slice initial = packet_with(client, 0, CLIENT_HELLO);
    assert_int_equal(probe(5000, 9000, initial), NIDSD_PROBE_EITHER);
    assert_int_equal(probe(443, 9000, initial), NIDSD_PROBE_SERVER);
    assert_int_equal(probe(5000, 9000, nidsd_slice_first(initial, 50)), NIDSD_PROBE_NO);
    assert_int_equal(probe(5000, 9000, BYTES("\xc0\x1a\x2a\x3a\x4a\0\0")), NIDSD_PROBE_NO);
    assert_int_equal(probe(5000, 443, BYTES("\xc0\x1a\x2a\x3a\x4a\0\0")), NIDSD_PROBE_EITHER);
    assert_int_equal(probe(5000, 9000, BYTES("\x40short")), NIDSD_PROBE_NO);
    assert_int_equal(probe(5000, 443, BYTES("\x40short")), NIDSD_PROBE_EITHER);
}

static void assert_handshake(const char *rules, const char *settings, const char *sids,
                             uint64_t transactions)
{
    engine_rig_open(&engine, rules, settings, NULL);
    engine_rig_udp(&engine, CLIENT, packet_with(client, 0, CLIENT_HELLO));
    engine_rig_udp(&engine, SERVER, packet_with(server, 0, SERVER_HELLO));
    engine_rig_udp(&engine, CLIENT, BYTES("\x40secret"));
    assert_string_equal(engine_rig_finish(&engine), sids);
    assert_int_equal(engine_rig_counter(&engine, "app_layer.flow.quic"), 1);
    assert_int_equal(engine_rig_counter(&engine, "app_layer.tx.quic"), transactions);
    engine_rig_close(&engine);
}

static void rules_see_each_packet_in_its_direction(void **state)
{
    assert_handshake(RULE("quic", "quic.version; content:\"|00 00 00 01|\";", 1), NULL, "1 1", 2);
    assert_handshake(RULE("quic", "quic.sni; content:\"a.b\";", 1), NULL, "1", 2);
    assert_handshake(RULE("ip", "ja3_hash; content:\"18C15976\";", 1), NULL, "1", 2);
    assert_handshake(RULE("udp", "ja3s.string; content:\"771,\";", 1), NULL, "1", 2);
    assert_handshake(RULE("quic", "ja4.hash; content:\"q13d\";", 1), NULL, "1", 2);
    assert_handshake(RULE("quic:response_complete", "", 1), NULL, "1", 2);
    assert_handshake(RULE("quic", "content:\"secret\";", 1), NULL, "1", 2);
}

static void nothing_is_parsed_for_rules_of_other_protocols(void **state)
{
    assert_handshake(RULE("tls", "ja3.string; content:\"771\";", 1)
                         RULE("udp", "content:\"secret\";", 2),
                     NULL, "2", 0);
}

static void a_fingerprint_that_is_off_is_no_feature(void **state)
{
    static const char rules[] = RULE("quic", "requires: feature ja4; dsize:7;", 1)
        RULE("quic", "requires: feature ja3; dsize:7;", 2) RULE("quic", "ja4.hash; bsize:36;", 3);
    assert_handshake(rules, NULL, "3 1 2", 2);
    assert_handshake(rules, "app-layer.protocols.tls.ja4-fingerprints=no", "2", 2);
}

#define WITH_RIG(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)

static void an_offset_that_wraps_round_is_too_long(void **state)
{
    send_frames((struct quic_initial){ 0x51303530, false, "first id" },
                BYTES("\x9c\1\xff\xff\xff\xff\xff\xff\xff\xff"));
    assert_true(has_event("crypto_frag_too_long"));
}

static void note_row(void *user, const struct nidsd_row *row)
{
    static const char *const names[] = { "server_name", "version", "cipher", "ssl_history" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(names); i++) {
        int column = nidsd_row_column_find(row->kind, nidsd_slice_text(names[i]));
        quic_put(user, nidsd_row_has(row, column) ? row->cells[column].text : BYTES("-"));
        quic_put(user, BYTES(" "));
    }
}

static void each_handshake_has_one_ssl_row(void **state)
{
    struct quic_bytes rows = { 0 };
    engine_rig_open(&engine, "", NULL, NULL);
    nidsd_worker_want_rows(
        engine.worker, NIDSD_ROWS_FOR_OUTPUTS,
        &(struct nidsd_row_wishes){ .kinds = 1 << NIDSD_ROW_SSL, .sink = note_row, .user = &rows });
    struct quic_initial retried = { 1, false, "other id" };
    engine_rig_udp(&engine, CLIENT, packet_with(retried, 0, CLIENT_HELLO));
    engine_rig_udp(&engine, CLIENT, packet_with(client, 0, CLIENT_HELLO));
    engine_rig_udp(&engine, SERVER, packet_with(server, 0, SERVER_HELLO));
    engine.ends[CLIENT].port++;
    engine_rig_udp(&engine, CLIENT, packet_with(client, 0, CLIENT_HELLO));
    engine_rig_finish(&engine);
    assert_string_equal((char *)rows.data, "a.b TLSv13 TLS_AES_128_GCM_SHA256 Cs a.b - - C ");
    engine_rig_close(&engine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_builder_has_the_key_of_rfc_9001),
        WITH_RIG(the_hellos_have_their_records),
        WITH_RIG(ja4_has_the_highest_version),
        WITH_RIG(nothing_after_a_hello_is_a_transaction),
        WITH_RIG(each_version_has_its_own_keys),
        WITH_RIG(pieces_join_in_any_order),
        WITH_RIG(the_first_copy_of_a_byte_counts),
        WITH_RIG(other_frames_are_passed_over),
        WITH_RIG(coalesced_packets_are_all_read),
        WITH_RIG(a_retry_counts_when_the_client_follows_it),
        WITH_RIG(giving_up_half_a_hello_is_an_event),
        WITH_RIG(faults_are_events_and_hide_nothing),
        WITH_RIG(a_server_alone_shows_its_version),
        WITH_RIG(googles_hello_is_read_under_each_header),
        WITH_RIG(a_cut_google_hello_is_none),
        WITH_RIG(an_offset_that_wraps_round_is_too_long),
        cmocka_unit_test(only_a_known_version_counts_on_other_ports),
        cmocka_unit_test(rules_see_each_packet_in_its_direction),
        cmocka_unit_test(nothing_is_parsed_for_rules_of_other_protocols),
        cmocka_unit_test(a_fingerprint_that_is_off_is_no_feature),
        cmocka_unit_test(each_handshake_has_one_ssl_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
