/* FTP's rules and data channels, through the whole engine. */
#include <stdio.h>

#include "flow/expectations.h"
#include "tests/support/engine_rig.h"
#include "tests/support/test.h"

#define CLIENT NIDSD_TO_SERVER
#define SERVER NIDSD_TO_CLIENT
#define RULE(protocol, options) "alert " protocol " any any -> any any (" options ")\n"
#define FILE_RULES \
    RULE("ftp-data", "file.data; content:\"secret\"; sid:1;") \
    RULE("ftp-data", "file.name; content:\"a.bin\"; sid:2;") \
    RULE("http", "http.uri; content:\"/secret\"; sid:3;")

enum connection {
    CONTROL,
    DATA
};

static struct engine_rig rig;
static struct engine_rig_end ends[2][2];
static struct nidsd_worker *workers[2];
static enum connection current;

static void turn_to(enum connection connection)
{
    memcpy(ends[current], rig.ends, sizeof(rig.ends));
    current = connection;
    memcpy(rig.ends, ends[current], sizeof(rig.ends));
    rig.worker = workers[current];
}

static void exchange(const char *command, const char *reply)
{
    turn_to(CONTROL);
    engine_rig_say(&rig, CLIENT, command);
    engine_rig_say(&rig, SERVER, reply);
}

static void log_in(const char *rules, const char *settings)
{
    engine_rig_open(&rig, rules, settings, NULL);
    assert_string_equal(rig.messages, "");
    workers[CONTROL] = workers[DATA] = rig.worker;
    current = CONTROL;
    rig.ends[SERVER].port = 21;
    engine_rig_connect(&rig);
    exchange("", "220 Hello\r\n");
    exchange("USER a\r\n", "230 Welcome\r\n");
}

/* Makes it the current connection. In the rig, its client is the end that connects. */
static void connect_data(enum nidsd_direction listener, uint16_t port)
{
    turn_to(CONTROL);
    ends[DATA][SERVER] = rig.ends[listener];
    ends[DATA][CLIENT] = rig.ends[!listener];
    ends[DATA][SERVER].port = port;
    ends[DATA][CLIENT].port = 40001 + rig.time_ns / 1000000 % 1000;
    turn_to(DATA);
    engine_rig_connect(&rig);
}

static void enter_passive_mode(void)
{
    exchange("PASV\r\n", "227 Ok (198,51,100,1,8,0)\r\n");
    connect_data(SERVER, 2048);
}

static void transfer(enum nidsd_direction direction, const char *bytes)
{
    turn_to(DATA);
    engine_rig_say(&rig, direction, bytes);
    engine_rig_disconnect(&rig);
}

static void assert_ends_with(const char *sids)
{
    assert_string_equal(engine_rig_finish(&rig), sids);
    engine_rig_close(&rig);
}

static void keywords_of_the_control_connection(void **state)
{
    log_in(
        RULE("ftp", "ftp.command; content:\"CWD\"; ftp.command_data; content:\"etc\"; sid:1;")
            RULE("ftp", "ftp.completion_code; content:\"550\"; ftp.reply; content:\"No\"; sid:2;")
                RULE("ftp", "flow:to_server; ftp.mode:active; ftp.dynamic_port:1025; sid:3;")
                    RULE("ftp", "flow:to_client; ftp.mode:passive; ftp.dynamic_port:>5000; sid:4;")
                        RULE("ftp", "ftp.reply_received:no; sid:5;"),
        NULL);
    exchange("CWD /tmp\r\n", "250 No problem\r\n");
    exchange("CWD /etc\r\n", "550 No\r\n");
    exchange("PORT 10,0,0,1,4,1\r\n", "200 Ok\r\n");
    exchange("EPSV\r\n", "229 (|||6000|)\r\n");
    exchange("QUIT\r\n", "");
    assert_ends_with("1 2 3 4 5");
}

static void bounces_in_each_dialect(void **state)
{
    static const char *const cases[][2] = {
        { RULE("ftp", "ftpbounce; sid:1;"), "rule-dialect=suricata" },
        { RULE("tcp", "content:\"PORT\"; nocase; ftpbounce; sid:1;"), "rule-dialect=suricata" },
        { RULE("tcp", "content:\"PORT\"; nocase; ftpbounce; sid:1;"), "rule-dialect=snort2" },
        { RULE("tcp", "content:\"PORT\",nocase; ftpbounce; service:ftp; sid:1;"), NULL },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        log_in(cases[i][0], cases[i][1]);
        exchange("PORT 10,0,0,1,4,1\r\n", "200 Ok\r\n");
        assert_ends_with("");
        log_in(cases[i][0], cases[i][1]);
        exchange("PORT 10,0,0,2,0,25\r\n", "200 Ok\r\n");
        assert_ends_with("1");
    }
}

static void files_go_either_way_in_either_mode(void **state)
{
    for (size_t i = 0; i < 4; i++) {
        bool uploads = i & 1;
        bool active = i & 2;
        log_in(FILE_RULES RULE("ftp-data", "flow:to_server; ftpdata_command:stor; sid:4;"), NULL);
        if (active) {
            exchange("EPRT |1|10.0.0.1|2048|\r\n", "200 Ok\r\n");
            connect_data(CLIENT, 2048);
        } else {
            enter_passive_mode();
        }
        exchange(uploads ? "STOR a.bin\r\n" : "RETR a.bin\r\n", "150 Ok\r\n");
        transfer(uploads == active ? SERVER : CLIENT, "a secret");
        const char *sids = engine_rig_finish(&rig);
        assert_non_null(strchr(sids, '1'));
        assert_non_null(strchr(sids, '2'));
        assert_int_equal(strchr(sids, '4') != NULL, uploads);
        engine_rig_close(&rig);
    }
}

static void assert_file_was_seen(void)
{
    const char *sids = engine_rig_finish(&rig);
    assert_true(strcmp(sids, "1 2") == 0 || strcmp(sids, "2 1") == 0);
    engine_rig_close(&rig);
}

static void data_may_overtake_its_command(void **state)
{
    static uint8_t filler[100000];
    for (size_t length = 0; length <= sizeof(filler); length += sizeof(filler)) {
        log_in(FILE_RULES, NULL);
        enter_passive_mode();
        engine_rig_say(&rig, CLIENT, "a secret");
        engine_rig_send(&rig, CLIENT, nidsd_slice_of(filler, length), 1400);
        exchange("STOR a.bin\r\n", "150 Ok\r\n");
        transfer(CLIENT, "");
        assert_file_was_seen();
    }
}

static void data_may_overtake_its_announcement(void **state)
{
    log_in(FILE_RULES, NULL);
    connect_data(SERVER, 2048);
    engine_rig_say(&rig, CLIENT, "a secret");
    exchange("PASV\r\nSTOR a.bin\r\n", "227 Ok (198,51,100,1,8,0)\r\n150 Ok\r\n");
    transfer(CLIENT, "");
    assert_file_was_seen();
}

static void an_early_listing_is_no_file(void **state)
{
    log_in(FILE_RULES, NULL);
    enter_passive_mode();
    engine_rig_say(&rig, SERVER, "a secret");
    exchange("LIST\r\n", "150 Ok\r\n");
    transfer(SERVER, "");
    assert_int_equal(engine_rig_counter(&rig, "app_layer.flow.ftp-data"), 1);
    assert_ends_with("");
}

static void refused_commands_leave_the_channel_to_the_next(void **state)
{
    log_in(FILE_RULES, NULL);
    enter_passive_mode();
    exchange("RETR decoy\r\n", "550 No\r\n");
    exchange("PORT 10,0,0,1,9,0\r\n", "500 No\r\n");
    exchange("RETR a.bin\r\nRETR decoy\r\n", "150 Ok\r\n");
    transfer(SERVER, "a secret");
    assert_file_was_seen();
}

static void a_stray_byte_and_a_gap_hide_nothing(void **state)
{
    log_in(FILE_RULES, NULL);
    enter_passive_mode();
    exchange("RETR b.bin\r\n", "150 Ok\r\n");
    turn_to(DATA);
    engine_rig_say(&rig, CLIENT, "?");
    engine_rig_say(&rig, SERVER, "some bytes");
    rig.ends[SERVER].seq += 100;
    transfer(SERVER, "a secret");
    assert_ends_with("1");
}

static void the_channel_is_found_by_another_worker(void **state)
{
    struct nidsd_error err;
    log_in(FILE_RULES, NULL);
    workers[CONTROL] = nidsd_worker_new(rig.ruleset, 2, NULL, NULL, &err);
    turn_to(CONTROL);
    engine_rig_connect(&rig);
    exchange("", "220 Hello\r\n");
    enter_passive_mode();
    exchange("RETR a.bin\r\n", "150 Ok\r\n");
    transfer(SERVER, "a secret");
    nidsd_worker_free(workers[CONTROL]);
    assert_file_was_seen();
}

static void an_announcement_does_not_hide_http(void **state)
{
    static const char *const openings[] = { "", "some greeting\r\n" };
    for (size_t i = 0; i < 2 * NIDSD_COUNT_OF(openings); i++) {
        log_in(FILE_RULES, i % 2 ? "inline.enabled=yes" : NULL);
        enter_passive_mode();
        exchange("STOR b.bin\r\n", "150 Ok\r\n");
        turn_to(DATA);
        engine_rig_say(&rig, SERVER, openings[i / 2]);
        engine_rig_send(&rig, CLIENT, nidsd_slice_text("GET /secret HTTP/1.1\r\n\r\n"), 1);
        assert_ends_with("3");
    }
}

static void only_the_announced_connection_is_taken(void **state)
{
    log_in(FILE_RULES, NULL);
    exchange("PASV\r\n", "227 Ok (198,51,100,9,8,0)\r\n");
    exchange("RETR b.bin\r\n", "150 Ok\r\n");
    ends[CONTROL][SERVER].address[3] = rig.ends[SERVER].address[3] = 9; /* the host it named */
    connect_data(SERVER, 2048);
    transfer(SERVER, "a secret");
    assert_ends_with("");

    log_in(FILE_RULES, NULL);
    exchange("EPSV\r\nRETR b.bin\r\n", "229 Ok (|||80|)\r\n");
    connect_data(SERVER, 80);
    transfer(SERVER, "a secret");
    assert_ends_with("");

    log_in(FILE_RULES, NULL);
    exchange("EPSV\r\nRETR b.bin\r\n", "229 Ok (|||2048|)\r\n");
    for (size_t i = 0; i < 2; i++) {
        connect_data(SERVER, 2048);
        transfer(SERVER, "a secret");
    }
    assert_ends_with("1");
}

static void an_announcement_expires(void **state)
{
    log_in(FILE_RULES, NULL);
    exchange("EPSV\r\nRETR b.bin\r\n", "229 Ok (|||2048|)\r\n");
    rig.time_ns += NIDSD_EXPECTATION_SECONDS * NIDSD_NS_PER_SECOND;
    connect_data(SERVER, 2048);
    transfer(SERVER, "a secret");
    assert_ends_with("");
}

static void a_flood_of_announcements_costs_few_others(void **state)
{
    log_in(FILE_RULES, NULL);
    for (unsigned port = 2000; port < 2200; port++) {
        char reply[64];
        snprintf(reply, sizeof(reply), "229 Ok (|||%u|)\r\n", port);
        exchange("EPSV\r\n", reply);
    }
    assert_int_equal(engine_rig_counter(&rig, "app_layer.expectations_evicted"), 200 - 64);
    assert_ends_with("");
}

static void snort_3_finds_files_by_either_service(void **state)
{
    log_in("alert tcp any any -> any 9 (file_data; content:\"secret\"; service:ftp-data; sid:1;)\n"
           "alert tcp any any -> any 9 (file_data; content:\"secret\"; service:ftp; sid:2;)\n",
           NULL);
    enter_passive_mode();
    exchange("STOR secret\r\n", "150 Ok\r\n");
    transfer(CLIENT, "a secret");
    assert_ends_with("1 2");
}

static void inline_a_file_is_stopped_before_its_command(void **state)
{
    log_in("drop ftp-data any any -> any any (file.data; content:\"secret\"; sid:1;)\n",
           "inline.enabled=yes");
    enter_passive_mode();
    engine_rig_tcp(&rig, CLIENT, NIDSD_TCP_ACK, nidsd_slice_text("a secret"));
    assert_true(rig.dropped);
    assert_ends_with("1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keywords_of_the_control_connection),
        cmocka_unit_test(bounces_in_each_dialect),
        cmocka_unit_test(files_go_either_way_in_either_mode),
        cmocka_unit_test(data_may_overtake_its_command),
        cmocka_unit_test(data_may_overtake_its_announcement),
        cmocka_unit_test(an_early_listing_is_no_file),
        cmocka_unit_test(refused_commands_leave_the_channel_to_the_next),
        cmocka_unit_test(a_stray_byte_and_a_gap_hide_nothing),
        cmocka_unit_test(the_channel_is_found_by_another_worker),
        cmocka_unit_test(an_announcement_does_not_hide_http),
        cmocka_unit_test(only_the_announced_connection_is_taken),
        cmocka_unit_test(an_announcement_expires),
        cmocka_unit_test(a_flood_of_announcements_costs_few_others),
        cmocka_unit_test(snort_3_finds_files_by_either_service),
        cmocka_unit_test(inline_a_file_is_stopped_before_its_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
