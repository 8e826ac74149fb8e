#include <stdlib.h>

#include "proto/smb/names.h"
#include "tests/smb/wire.h"
#include "tests/support/test.h"

static const size_t cuts[] = { 1, 7, 100, WIRE_SIZE };
static struct wire wire;
static struct wire more;

static void set(const char *key, const char *value)
{
    struct nidsd_error err;
    assert_true(nidsd_settings_set(wire_rig.settings, key, value, &err));
}

static const struct nidsd_file *file_of(uint64_t id, enum nidsd_direction direction)
{
    assert_non_null(protocol_rig_tx(&wire_rig, id));
    const struct nidsd_file *file = nidsd_file_at(protocol_rig_tx(&wire_rig, id), direction, 0);
    assert_non_null(file);
    return file;
}

static void expect_data(uint64_t id, enum nidsd_direction direction, uint32_t index,
                        const char *data)
{
    const char *found = protocol_rig_field(&wire_rig, id, direction, "file.data", index);
    assert_string_equal(found ? found : "(none)", data);
}

static void negotiate(uint32_t max_size)
{
    wire_smb2(&wire, NIDSD_TO_SERVER, NIDSD_SMB2_NEGOTIATE, 0);
    wire_bytes(&wire,
               BYTES("\x24\0\2\0\0\0\0\0\0\0\0\0\1\2\3\4\5\6\7\x08\x09\x0a\x0b\x0c\x0d\x0e"));
    wire_number(&wire, 0x100f, 10);
    wire_number(&wire, 0x03110202, 4);
    wire_send(NIDSD_TO_SERVER, &wire);
    wire_smb2(&wire, NIDSD_TO_CLIENT, NIDSD_SMB2_NEGOTIATE, 0);
    wire_number(&wire, 65, 4);
    wire_number(&wire, 0x311, 28);
    wire_number(&wire, max_size, 4);
    wire_number(&wire, max_size, 28);
    wire_send(NIDSD_TO_CLIENT, &wire);
}

static void echo(void)
{
    wire_smb2(&wire, NIDSD_TO_SERVER, NIDSD_SMB2_ECHO, 0);
    wire_number(&wire, 4, 4);
    wire_send(NIDSD_TO_SERVER, &wire);
}

static void a_session_reads_the_same_however_it_is_cut(void **state)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(cuts); i++) {
        wire_open(cuts[i]);
        negotiate(65536);
        wire_connect_tree("\\\\s\\docs", WIRE_FILE_SHARE);
        wire_open_file("a.txt", 9);
        wire_send_write(9, 0, BYTES("more than a head has of it, "));
        wire_send_write(9, 28, BYTES("and the rest"));
        wire_send_read(9, 0, BYTES("what was read from the file"));
        wire_close_file(9);
        wire_expect(0, "'tx_id':0,'smb':{'id':1,'dialect':'3.11','command':"
                       "'SMB2_COMMAND_NEGOTIATE_PROTOCOL','status':'STATUS_SUCCESS','status_code':"
                       "'0x0','session_id':0,'tree_id':0,'client_dialects':['2.02','3.11'],"
                       "'client_guid':'04030201-0605-0807-0a09-0c0b100f0e0d'");
        wire_expect(1,
                    "'session_id':77,'tree_id':5,'share':'\\\\\\\\s\\\\docs','share_type':'FILE'");
        wire_expect(2,
                    "'filename':'a.txt','disposition':'FILE_OPEN','access':'normal','created':"
                    "1455526400,'accessed':1455526401,'modified':1455526402,'changed':1455526403,"
                    "'size':12,'fuid':'00000009-0000-0000-0000-000000000000'}");
        wire_expect(3, "'SMB2_COMMAND_WRITE','status':'STATUS_SUCCESS'");
        wire_expect(4, "'filename':'a.txt','share':'\\\\\\\\s\\\\docs'");
        wire_expect(5, "'SMB2_COMMAND_CLOSE','status':'STATUS_SUCCESS'");
        expect_data(3, NIDSD_TO_SERVER, 0, "more than a head has of it, and the rest");
        expect_data(4, NIDSD_TO_CLIENT, 0, "what was read from the file");
        assert_int_equal(file_of(3, NIDSD_TO_SERVER)->state, NIDSD_FILE_CLOSED);
        assert_int_equal(file_of(4, NIDSD_TO_CLIENT)->state, NIDSD_FILE_CLOSED);
        protocol_rig_close(&wire_rig);
    }
}

static void wrap(struct wire *token, uint8_t tag, struct nidsd_slice before)
{
    struct wire inside = *token;
    token->length = 0;
    wire_number(token, tag, 1);
    wire_number(token, 0x82, 1);
    wire_number(token, __builtin_bswap16(before.length + inside.length), 2);
    wire_bytes(token, before);
    wire_bytes(token, wire_slice(&inside));
}

static void wrap_all(struct wire *token, struct nidsd_slice tags)
{
    for (size_t i = 0; i < tags.length; i++)
        wrap(token, tags.data[i], BYTES(""));
}

static void log_on(void)
{
    wire_session_setup(&wire, wire_slice(&more));
    wire_send(NIDSD_TO_SERVER, &wire);
}

static void ntlmssp_is_read_bare_or_in_spnego(void **state)
{
    wire_open(WIRE_SIZE);
    more.length = 0;
    wire_ntlmssp(&more, "OFFICE", "ren\xe9");
    log_on();
    struct wire bare = more;
    wrap_all(&more, BYTES("\x04\xa2\x30\xa1"));
    log_on();
    for (uint64_t id = 0; id < 2; id++)
        wire_expect(id, "'ntlmssp':{'domain':'OFFICE','user':'ren\xef\xbf\xbd','host':'DESK',"
                        "'version':'6.1 build 7601 rev 15'}");
    more = bare;
    more.data[32] += 2; /* the domain now starts after the user */
    more.data[40] = 72;
    log_on();
    assert_true(protocol_rig_has_event(&wire_rig, 2, "unusual_ntlmssp_order"));
    more.length--;
    log_on();
    assert_true(protocol_rig_has_event(&wire_rig, 3, "malformed_ntlmssp_request"));
    assert_null(protocol_rig_field(&wire_rig, 3, NIDSD_TO_SERVER, "smb.ntlmssp_user", 0));
    protocol_rig_close(&wire_rig);
}

static void a_kerberos_ticket_names_its_service(void **state)
{
    wire_open(WIRE_SIZE);
    more.length = 0;
    wire_bytes(&more, BYTES("\xa0\3\2\1\5\xa1\4\x1b\2EX\xa2\x16\x30\x14\xa0\3\2\1\2\xa1\x0d\x30\x0b"
                            "\x1b\4cifs\x1b\3fs1\xa3\x0c\x30\x0a\xa0\3\2\1\x12\xa2\3\4\1x"));
    wrap_all(&more, BYTES("\x30\x61\xa3"));
    wrap(&more, 0x30, BYTES("\xa0\3\2\1\5\xa1\3\2\1\x0e\xa2\7\3\5\0\0\0\0\0"));
    wrap(&more, 0x6e, BYTES(""));
    wrap(&more, 0x60, BYTES("\6\x09\x2a\x86\x48\x86\xf7\x12\1\2\2\1\0"));
    wrap_all(&more, BYTES("\x04\xa2\x30\xa0"));
    wrap(&more, 0x60, BYTES("\6\6\x2b\6\1\5\5\2"));
    log_on();
    wire_expect(0, "'kerberos':{'realm':'EX','snames':['cifs','fs1']}");
    protocol_rig_close(&wire_rig);
}

static void set_info(uint8_t level, struct nidsd_slice info)
{
    wire_smb2(&wire, NIDSD_TO_SERVER, NIDSD_SMB2_SET_INFO, 0);
    wire_number(&wire, 0x010021 | (uint32_t)level << 24, 4);
    wire_number(&wire, info.length, 4);
    wire_number(&wire, 96, 8);
    wire_number(&wire, 9, 16);
    wire_bytes(&wire, info);
    wire_send(NIDSD_TO_SERVER, &wire);
}

static void renames_deletions_and_controls_are_logged(void **state)
{
    wire_open(WIRE_SIZE);
    wire_open_file("old", 9);
    set_info(10, BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\6\0\0\0n\0e\0w\0"));
    set_info(20, BYTES("\0\0\0\0\0\0\0\0"));
    set_info(13, BYTES("\1"));
    wire_ioctl(&wire, NIDSD_TO_SERVER, 0x60194, 9, BYTES(""));
    wire_send(NIDSD_TO_SERVER, &wire);
    wire_smb2(&wire, NIDSD_TO_CLIENT, NIDSD_SMB2_IOCTL, NIDSD_SMB_STATUS_PENDING);
    wire_send(NIDSD_TO_CLIENT, &wire);
    assert_int_equal(protocol_rig_tx(&wire_rig, 3)->stage[NIDSD_TO_CLIENT], 0);
    wire_smb2(&wire, NIDSD_TO_CLIENT, NIDSD_SMB2_IOCTL, 0xc0000225);
    wire_send(NIDSD_TO_CLIENT, &wire);
    wire_expect(1, "'rename':{'from':'old','to':'new'}");
    wire_expect(2, "'filename':'old','access':'delete on close'");
    wire_expect(3, "'status':'STATUS_NOT_FOUND','status_code':'0xc0000225'");
    wire_expect(3, "'function':'FSCTL_DFS_GET_REFERRALS'");

    struct nidsd_error err;
    set("smb.types", "[rename, ioctl]");
    void *options = nidsd_smb_log_options(wire_rig.settings, "smb.", &err);
    for (uint64_t id = 0; id < 4; id++)
        assert_int_equal(protocol_rig_describe(&wire_rig, id, options) != NULL, id % 2);
    free(options);
    set("smb.types", "renaming");
    assert_null(nidsd_smb_log_options(wire_rig.settings, "smb.", &err));
    protocol_rig_close(&wire_rig);
}

static void chunks_are_put_in_order(void **state)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(cuts); i++) {
        wire_open(cuts[i]);
        wire_send_write(9, 30, BYTES("three"));
        wire_send_write(9, 4, BYTES("two, which is a long one, "));
        wire_send_write(9, 0, BYTES("one "));
        assert_false(protocol_rig_has_event(&wire_rig, 0, "file_overlap"));
        wire_send_write(9, 32, BYTES("REE!"));
        assert_true(protocol_rig_has_event(&wire_rig, 0, "file_overlap"));
        expect_data(0, NIDSD_TO_SERVER, 0, "one two, which is a long one, three!");
        expect_data(0, NIDSD_TO_SERVER, 1, "threetwo, which is a long one, REE");
        protocol_rig_close(&wire_rig);
    }
}

static void the_queues_are_bounded(void **state)
{
    wire_open(WIRE_SIZE);
    set("app-layer.protocols.smb.max-write-queue-cnt", "2");
    set("app-layer.protocols.smb.max-read-queue-size", "4");
    wire_send_write(9, 1, BYTES("b"));
    wire_send_write(9, 2, BYTES("c"));
    assert_false(protocol_rig_has_event(&wire_rig, 0, "write_queue_cnt_exceeded"));
    wire_send_write(9, 3, BYTES("d"));
    assert_true(protocol_rig_has_event(&wire_rig, 0, "write_queue_cnt_exceeded"));
    wire_send_write(9, 0, BYTES("a"));
    expect_data(0, NIDSD_TO_SERVER, 0, "abc");
    expect_data(0, NIDSD_TO_SERVER, 1, "bcd");
    wire_send_read(9, 10, BYTES("1234"));
    assert_false(protocol_rig_has_event(&wire_rig, 1, "read_queue_size_exceeded"));
    wire_send_read(9, 20, BYTES("5"));
    assert_true(protocol_rig_has_event(&wire_rig, 1, "read_queue_size_exceeded"));
    protocol_rig_close(&wire_rig);
}

static void sizes_beyond_the_limits_raise_events(void **state)
{
    wire_open(WIRE_SIZE);
    set("app-layer.protocols.smb.max-write-size", "4");
    negotiate(8);
    assert_true(protocol_rig_has_event(&wire_rig, 0, "negotiate_max_write_size_too_large"));
    assert_false(protocol_rig_has_event(&wire_rig, 0, "negotiate_max_read_size_too_large"));
    wire_send_write(9, 0, BYTES("12345"));
    wire_send_read(9, 0, BYTES("123456789"));
    assert_true(protocol_rig_has_event(&wire_rig, 0, "write_request_too_large"));
    assert_true(protocol_rig_has_event(&wire_rig, 0, "read_request_too_large"));
    assert_true(protocol_rig_has_event(&wire_rig, 0, "read_response_too_large"));
    wire_send_write(9, 0, BYTES("1234"));
    expect_data(1, NIDSD_TO_SERVER, 0, "1234");
    protocol_rig_close(&wire_rig);
}

static void a_file_that_is_read_again_is_a_new_one(void **state)
{
    wire_open(WIRE_SIZE);
    wire_send_read(9, 0, BYTES("first"));
    wire_send_read(9, 100, BYTES(""));
    assert_int_equal(file_of(0, NIDSD_TO_CLIENT)->state, NIDSD_FILE_OPEN);
    wire_send_read(9, 5, BYTES(""));
    assert_int_equal(file_of(0, NIDSD_TO_CLIENT)->state, NIDSD_FILE_CLOSED);
    wire_send_read(9, 0, BYTES("second"));
    expect_data(1, NIDSD_TO_CLIENT, 0, "second");
    protocol_rig_close(&wire_rig);
}

static void a_compound_opens_reads_and_closes(void **state)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(cuts); i++) {
        struct wire answers;
        wire_open(cuts[i]);
        wire_create(&wire, "quick.txt");
        wire_created(&answers, 9);
        wire_read(&more, UINT64_MAX, 0, 100);
        wire_compound(&wire, 0, &more);
        size_t last_request = wire.length - more.length;
        wire_read_data(&more, BYTES("all of it in one round trip"), 0);
        wire_compound(&answers, 0, &more);
        size_t last_answer = answers.length - more.length;
        wire_close(&more, UINT64_MAX);
        wire_compound(&wire, last_request, &more);
        wire_smb2(&more, NIDSD_TO_CLIENT, NIDSD_SMB2_CLOSE, 0);
        wire_compound(&answers, last_answer, &more);
        wire_send(NIDSD_TO_SERVER, &wire);
        wire_send(NIDSD_TO_CLIENT, &answers);
        wire_expect(2, "'filename':'quick.txt'");
        expect_data(2, NIDSD_TO_CLIENT, 0, "all of it in one round trip");
        assert_int_equal(file_of(2, NIDSD_TO_CLIENT)->state, NIDSD_FILE_CLOSED);
        protocol_rig_close(&wire_rig);
    }
}

static void data_is_not_buffered_and_outlasts_a_gap(void **state)
{
    wire_open(WIRE_SIZE);
    wire_write(&wire, 9, 0, BYTES("the part before it, [lost], the part after"));
    struct nidsd_slice record = wire_record(&wire);
    wire_sink(NIDSD_TO_SERVER, nidsd_slice_first(record, 136));
    assert_int_equal(wire_rig.unconsumed[NIDSD_TO_SERVER].length, 0);
    protocol_rig_gap(&wire_rig, NIDSD_TO_SERVER, 8);
    wire_sink(NIDSD_TO_SERVER, nidsd_slice_after(record, 144));
    wire_send_write(9, 42, BYTES("."));
    wire_close_file(9);
    expect_data(0, NIDSD_TO_SERVER, 0, "the part before it, the part after.");
    assert_int_equal(file_of(0, NIDSD_TO_SERVER)->size, 43);
    assert_int_equal(file_of(0, NIDSD_TO_SERVER)->state, NIDSD_FILE_TRUNCATED);
    protocol_rig_close(&wire_rig);
}

static void the_next_record_is_found_after_a_gap_or_rubbish(void **state)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(cuts); i++) {
        wire_open(cuts[i]);
        wire_sink(NIDSD_TO_SERVER, BYTES("the tail of an SMB record"));
        echo();
        protocol_rig_gap(&wire_rig, NIDSD_TO_SERVER, 1000);
        wire_sink(NIDSD_TO_SERVER, BYTES("\0\0\x10\0 another tail"));
        echo();
        wire_sink(NIDSD_TO_SERVER, BYTES("\x85\0\0\0"));
        wire.data[0] = 0xfd; /* encrypted */
        wire_send(NIDSD_TO_SERVER, &wire);
        assert_int_equal(wire_rig.app.first->events[0] | wire_rig.app.last->events[0], 0);
        wire_sink(NIDSD_TO_SERVER, BYTES("\0\xff\xff\xffjunk"));
        assert_true(protocol_rig_has_event(&wire_rig, 1, "malformed_data"));
        echo();
        assert_int_equal(wire_rig.app.next_id, 3);
        protocol_rig_close(&wire_rig);
    }
}

static void full_tables_make_room(void **state)
{
    wire_open(WIRE_SIZE);
    set("app-layer.protocols.smb.max-tx", "3");
    set("app-layer.protocols.smb.max-guid-cache-size", "2");
    set("app-layer.protocols.smb.max-read-offset-cache-size", "1");
    wire_send_write(1, 0, BYTES("goes "));
    for (size_t i = 0; i < 4; i++)
        echo();
    assert_true(protocol_rig_has_event(&wire_rig, 3, "too_many_transactions"));
    assert_int_equal(wire_rig.counters[NIDSD_COUNTER_APP_TX_LIMIT], 3);
    wire_send_write(1, 5, BYTES("on"));
    expect_data(0, NIDSD_TO_SERVER, 0, "goes on");

    wire_open_file("b", 2);
    wire_open_file("c", 3);
    assert_int_equal(file_of(0, NIDSD_TO_SERVER)->state, NIDSD_FILE_TRUNCATED);
    wire_read(&wire, 3, 0, 10);
    wire_send(NIDSD_TO_SERVER, &wire);
    wire_read_data(&more, BYTES("still seen"), 0);
    wire_read(&wire, 3, 10, 10);
    wire_send(NIDSD_TO_SERVER, &wire);
    assert_int_equal(wire_rig.counters[NIDSD_COUNTER_SMB_FORGOTTEN], 2);
    wire_send(NIDSD_TO_CLIENT, &more);
    expect_data(7, NIDSD_TO_CLIENT, 0, "still seen");
    protocol_rig_close(&wire_rig);
}

static enum nidsd_probe_result probe(struct nidsd_slice data, uint16_t from, uint16_t to)
{
    struct nidsd_tuple tuple = { .ports = { from, to } };
    return nidsd_smb_probe(&(struct nidsd_probe){ data, &tuple, NIDSD_TO_SERVER });
}

static void the_probe_tells_who_sends(void **state)
{
    wire_close(&wire, 1);
    assert_int_equal(probe(wire_record(&wire), 4000, 80), NIDSD_PROBE_CLIENT);
    assert_int_equal(probe(nidsd_slice_first(wire_record(&wire), 6), 4000, 80), NIDSD_PROBE_MAYBE);
    wire_created(&wire, 1);
    assert_int_equal(probe(wire_record(&wire), 4000, 80), NIDSD_PROBE_SERVER);
    wire.data[0] = 0xfd;
    assert_int_equal(probe(wire_record(&wire), 4000, 80), NIDSD_PROBE_EITHER);
    assert_int_equal(probe(wire_record(&wire), 445, 4000), NIDSD_PROBE_SERVER);
    assert_int_equal(probe(BYTES("tail\0\0\0\x50\xfdSMB"), 4000, 445), NIDSD_PROBE_CLIENT);
    assert_int_equal(probe(BYTES("tail\0\0\0\x50\xfdSMB"), 4000, 80), NIDSD_PROBE_NO);
    assert_int_equal(probe(BYTES("\x81\0\0\x44"), 4000, 139), NIDSD_PROBE_CLIENT);
    assert_int_equal(probe(BYTES("\0\0\0\x50other SMB"), 4000, 445), NIDSD_PROBE_NO);
}

static void every_name_is_found(void **state)
{
    const struct nidsd_smb_names *const tables[] = {
        &nidsd_smb1_commands, &nidsd_smb2_commands,  &nidsd_smb2_dialects,     &nidsd_smb_functions,
        &nidsd_smb_statuses,  &nidsd_smb_dos_errors, &nidsd_smb_server_errors,
    };
    char digits[NIDSD_DECIMAL_SIZE];
    for (size_t i = 0; i < NIDSD_COUNT_OF(tables); i++) {
        for (size_t j = 0; j < tables[i]->count; j++)
            assert_ptr_equal(nidsd_smb_name(tables[i], tables[i]->codes[j].value, digits).data,
                             tables[i]->codes[j].name);
        assert_true(nidsd_slice_is(nidsd_smb_name(tables[i], 123456, digits), "123456"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_session_reads_the_same_however_it_is_cut),
        cmocka_unit_test(ntlmssp_is_read_bare_or_in_spnego),
        cmocka_unit_test(a_kerberos_ticket_names_its_service),
        cmocka_unit_test(renames_deletions_and_controls_are_logged),
        cmocka_unit_test(chunks_are_put_in_order),
        cmocka_unit_test(the_queues_are_bounded),
        cmocka_unit_test(sizes_beyond_the_limits_raise_events),
        cmocka_unit_test(a_file_that_is_read_again_is_a_new_one),
        cmocka_unit_test(a_compound_opens_reads_and_closes),
        cmocka_unit_test(data_is_not_buffered_and_outlasts_a_gap),
        cmocka_unit_test(the_next_record_is_found_after_a_gap_or_rubbish),
        cmocka_unit_test(full_tables_make_room),
        cmocka_unit_test(the_probe_tells_who_sends),
        cmocka_unit_test(every_name_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
