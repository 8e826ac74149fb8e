#include "tests/smb/wire.h"
#include "tests/support/test.h"

#define NO_CHAIN "\xff\0\0\0"

static const size_t cuts[] = { 1, 7, WIRE_SIZE };
static struct wire wire;
static struct wire words;

/* Adds a command to the message, with the words that have been gathered. */
static void add_block(struct nidsd_slice bytes)
{
    wire_number(&wire, words.length / 2, 1);
    wire_bytes(&wire, wire_slice(&words));
    wire_number(&wire, bytes.length, 2);
    wire_bytes(&wire, bytes);
    words.length = 0;
}

/* Chains the next block to the one at this offset, and returns where it starts. */
static size_t chain(size_t block, uint8_t command)
{
    wire.data[block + 1] = command;
    wire.data[block + 3] = wire.length & 0xff;
    wire.data[block + 4] = wire.length >> 8;
    return wire.length;
}

static void say(enum nidsd_direction direction, uint8_t command, struct nidsd_slice bytes)
{
    wire_smb1(&wire, direction, command, 0);
    add_block(bytes);
    wire_send(direction, &wire);
}

static void connect_tree(struct nidsd_slice service)
{
    wire_bytes(&words, BYTES(NO_CHAIN "\0\0\1\0"));
    say(NIDSD_TO_SERVER, NIDSD_SMB1_TREE_CONNECT_ANDX, BYTES("\0\\\\s\\docs\0A:\0"));
    wire_bytes(&words, BYTES(NO_CHAIN "\0\0"));
    say(NIDSD_TO_CLIENT, NIDSD_SMB1_TREE_CONNECT_ANDX, service);
}

static void add_create(void)
{
    wire_number(&words, 0xff, 35);
    wire_number(&words, 2, 4);
    wire_number(&words, 0x1000, 9);
    add_block(BYTES("\\a.txt\0"));
}

static void open_file(void)
{
    wire_smb1(&wire, NIDSD_TO_SERVER, NIDSD_SMB1_NT_CREATE_ANDX, 0);
    add_create();
    wire_send(NIDSD_TO_SERVER, &wire);
    wire_number(&words, 0xff, 5);
    wire_number(&words, 0x4001, 42);
    wire_number(&words, 4096, 21);
    say(NIDSD_TO_CLIENT, NIDSD_SMB1_NT_CREATE_ANDX, BYTES(""));
}

static void add_write(uint16_t fid, uint32_t offset, struct nidsd_slice data)
{
    wire_number(&words, 0xff, 4);
    wire_number(&words, fid, 2);
    wire_number(&words, offset, 14);
    wire_number(&words, data.length, 2);
    wire_number(&words, wire.length + 31, 6);
    add_block(data);
}

static void add_close(uint16_t fid)
{
    wire_number(&words, fid, 6);
    add_block(BYTES(""));
}

static void expect_file(uint64_t id, enum nidsd_direction direction, const char *data)
{
    const char *found = protocol_rig_field(&wire_rig, id, direction, "file.data", 0);
    assert_string_equal(found ? found : "(none)", data);
    assert_int_equal(nidsd_file_at(protocol_rig_tx(&wire_rig, id), direction, 0)->state,
                     NIDSD_FILE_CLOSED);
}

static void negotiate(void)
{
    say(NIDSD_TO_SERVER, NIDSD_SMB1_NEGOTIATE, BYTES("\2LANMAN1.0\0\2NT LM 0.12\0"));
    wire_number(&words, 1, 34);
    say(NIDSD_TO_CLIENT, NIDSD_SMB1_NEGOTIATE, BYTES("0123456789abcdef"));
}

static void a_session_reads_the_same_however_it_is_cut(void **state)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(cuts); i++) {
        wire_open(cuts[i]);
        wire_sink(NIDSD_TO_SERVER, BYTES("\x81\0\0\4name"));
        wire_sink(NIDSD_TO_CLIENT, BYTES("\x82\0\0\0"));
        negotiate();
        connect_tree(BYTES("A:\0NTFS\0"));
        open_file();
        wire_smb1(&wire, NIDSD_TO_SERVER, NIDSD_SMB1_WRITE_ANDX, 0);
        add_write(0x4001, 0, BYTES("more than a head has of the data"));
        wire_send(NIDSD_TO_SERVER, &wire);
        wire_bytes(&words, BYTES(NO_CHAIN "\1\x40"));
        wire_number(&words, 0, 18);
        say(NIDSD_TO_SERVER, NIDSD_SMB1_READ_ANDX, BYTES(""));
        wire_number(&words, 0xff, 10);
        wire_number(&words, 27, 2);
        wire_number(&words, 59, 12);
        say(NIDSD_TO_CLIENT, NIDSD_SMB1_READ_ANDX, BYTES("what was read from the file"));
        wire_number(&words, 0x4001, 6);
        say(NIDSD_TO_SERVER, NIDSD_SMB1_CLOSE, BYTES(""));

        wire_expect(0, "'dialect':'NT LM 0.12','command':'SMB1_COMMAND_NEGOTIATE_PROTOCOL'");
        wire_expect(0, "'client_dialects':['LANMAN1.0','NT LM 0.12'],'server_guid':'33323130-");
        wire_expect(
            1, "'tree_id':5,'share':'\\\\s\\\\docs','service':{'request':'A:','response':'A:'}");
        wire_expect(
            2, "'filename':'\\\\a.txt','disposition':'FILE_CREATE','access':'delete on close'");
        wire_expect(2, "'size':4096,'fuid':'4001'");
        wire_expect(3,
                    "'SMB1_COMMAND_WRITE_ANDX','session_id':0,'tree_id':0,'filename':'\\\\a.txt',"
                    "'share':'\\\\s\\\\docs','fuid':'4001'}");
        expect_file(3, NIDSD_TO_SERVER, "more than a head has of the data");
        expect_file(4, NIDSD_TO_CLIENT, "what was read from the file");
        protocol_rig_close(&wire_rig);
    }
}

static void unicode_strings_are_aligned(void **state)
{
    struct wire bytes = { .length = 0 };
    wire_open(WIRE_SIZE);
    wire_ntlmssp(&bytes, "OFFICE", "ann");
    wire_number(&words, 0xff, 14);
    wire_number(&words, bytes.length, 10);
    wire_bytes(&bytes, BYTES("\xffU\0n\0i\0x\0\0\0S\0a\0m\0b\0a\0\0\0"));
    wire_smb1(&wire, NIDSD_TO_SERVER, NIDSD_SMB1_SESSION_SETUP_ANDX, 0);
    wire.data[11] |= 0x80;
    add_block(wire_slice(&bytes));
    wire_send(NIDSD_TO_SERVER, &wire);
    wire_bytes(&words, BYTES(NO_CHAIN "\0\0\2\0"));
    say(NIDSD_TO_CLIENT, NIDSD_SMB1_SESSION_SETUP_ANDX, BYTES("okOS\0LM\0"));
    wire_expect(0, "'user':'ann'");
    wire_expect(0, "'request':{'native_os':'Unix','native_lm':'Samba'},"
                   "'response':{'native_os':'OS','native_lm':'LM'}");
    protocol_rig_close(&wire_rig);
}

static void a_chain_creates_writes_and_closes(void **state)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(cuts); i++) {
        wire_open(cuts[i]);
        wire_smb1(&wire, NIDSD_TO_SERVER, NIDSD_SMB1_NT_CREATE_ANDX, 0);
        add_create();
        size_t block = chain(NIDSD_SMB1_HEADER_SIZE, NIDSD_SMB1_WRITE_ANDX);
        add_write(0xffff, 0, BYTES("one "));
        block = chain(block, NIDSD_SMB1_WRITE_ANDX);
        add_write(0, 4, BYTES("two"));
        chain(block, NIDSD_SMB1_CLOSE);
        add_close(0);
        wire_send(NIDSD_TO_SERVER, &wire);
        wire_expect(1, "'filename':'\\\\a.txt'");
        expect_file(1, NIDSD_TO_SERVER, "one two");
        wire_expect(2, "'SMB1_COMMAND_CLOSE'");
        protocol_rig_close(&wire_rig);
    }
}

static void a_chain_that_loops_ends(void **state)
{
    wire_open(WIRE_SIZE);
    wire_smb1(&wire, NIDSD_TO_SERVER, NIDSD_SMB1_LOGOFF_ANDX, 0);
    wire_bytes(&words, BYTES("\x74\0\x20\0"));
    add_block(BYTES(""));
    wire_send(NIDSD_TO_SERVER, &wire);
    assert_int_equal(wire_rig.app.next_id, 32);
    assert_true(protocol_rig_has_event(&wire_rig, 31, "malformed_data"));
    protocol_rig_close(&wire_rig);
}

static void the_older_commands_carry_files_too(void **state)
{
    wire_open(WIRE_SIZE);
    wire_number(&words, 0xff, 30);
    say(NIDSD_TO_SERVER, NIDSD_SMB1_OPEN_ANDX, BYTES("old.txt\0"));
    wire_number(&words, 0xff, 4);
    wire_number(&words, 7, 26);
    say(NIDSD_TO_CLIENT, NIDSD_SMB1_OPEN_ANDX, BYTES(""));
    wire_bytes(&words, BYTES("\7\0\3\0\0\0\0\0\0\0"));
    say(NIDSD_TO_SERVER, NIDSD_SMB1_READ, BYTES(""));
    wire_number(&words, 3, 10);
    say(NIDSD_TO_CLIENT, NIDSD_SMB1_READ, BYTES("\1\3\0xyz"));
    wire_bytes(&words, BYTES("\7\0\3\0\0\0\0\0\0\0"));
    say(NIDSD_TO_SERVER, NIDSD_SMB1_WRITE, BYTES("\1\3\0abc"));
    wire_bytes(&words, BYTES("\7\0\2\0\3\0\0\0\0\0\0\0"));
    say(NIDSD_TO_SERVER, NIDSD_SMB1_WRITE_AND_CLOSE, BYTES("\0de"));
    expect_file(2, NIDSD_TO_CLIENT, "xyz");
    expect_file(3, NIDSD_TO_SERVER, "abcde");
    wire_expect(3, "'filename':'old.txt'");
    protocol_rig_close(&wire_rig);
}

static void transact(uint8_t command, struct nidsd_slice setup, struct nidsd_slice parameters,
                     struct nidsd_slice data)
{
    struct wire bytes = { .length = 0 };
    size_t start = NIDSD_SMB1_HEADER_SIZE + 31 + setup.length;
    wire_number(&words, 0, 18);
    wire_number(&words, parameters.length | start << 16, 4);
    wire_number(&words, data.length | (start + parameters.length) << 16, 4);
    wire_number(&words, setup.length / 2, 2);
    wire_bytes(&words, setup);
    wire_bytes(&bytes, parameters);
    wire_bytes(&bytes, data);
    say(NIDSD_TO_SERVER, command, wire_slice(&bytes));
}

static void renames_and_deletions_are_logged(void **state)
{
    wire_open(WIRE_SIZE);
    open_file();
    wire_number(&words, 0, 2);
    say(NIDSD_TO_SERVER, NIDSD_SMB1_RENAME, BYTES("\4old\0\4new\0"));
    transact(NIDSD_SMB1_TRANS2, BYTES("\x08\0"), BYTES("\1\x40\xf5\3\0\0"), BYTES("\1"));
    transact(NIDSD_SMB1_TRANS2, BYTES("\6\0"), BYTES("\xf2\3\0\0\0\0p\0"),
             BYTES("\1\0\0\0\0\0\0\0\2\0\0\0q\0"));
    wire_smb1(&wire, NIDSD_TO_CLIENT, NIDSD_SMB1_TRANS2, 0x5b0002);
    wire.data[11] = 0; /* not an NTSTATUS */
    add_block(BYTES(""));
    wire_send(NIDSD_TO_CLIENT, &wire);
    wire_expect(1, "'rename':{'from':'old','to':'new'},'fuid':''");
    wire_expect(2, "'filename':'\\\\a.txt','access':'delete on close','subcmd':'SET_FILE_INFO'");
    wire_expect(3, "'status':'SRV_BADUID','status_code':'0x005b'");
    wire_expect(3, "'rename':{'from':'p','to':'q'}");
    protocol_rig_close(&wire_rig);
}

static void a_call_may_span_the_parts_of_a_transaction(void **state)
{
    struct wire pdu = { .length = 0 };
    wire_open(WIRE_SIZE);
    connect_tree(BYTES("IPC\0"));
    wire_fragment(&pdu, NIDSD_DCERPC_REQUEST, 3, BYTES("arguments"));
    transact(NIDSD_SMB1_TRANS, BYTES("\x26\0\1\x40"), BYTES(""),
             nidsd_slice_first(wire_slice(&pdu), 28));
    uint8_t multiplex_id = wire.data[30];
    say(NIDSD_TO_CLIENT, NIDSD_SMB1_TRANS, BYTES(""));

    pdu.length = 0;
    wire_fragment(&pdu, NIDSD_DCERPC_RESPONSE, 3, BYTES("results"));
    wire_number(&words, pdu.length << 16, 12);
    wire_number(&words, pdu.length | 55 << 16, 8);
    wire_smb1(&wire, NIDSD_TO_CLIENT, NIDSD_SMB1_TRANS, 0);
    add_block(wire_slice(&pdu));
    struct wire response = wire;

    wire_number(&words, 0, 10);
    wire_number(&words, 5 | 51 << 16, 6);
    wire_smb1(&wire, NIDSD_TO_SERVER, NIDSD_SMB1_TRANS_SECONDARY, 0);
    wire.data[30] = multiplex_id;
    add_block(BYTES("ments"));
    wire_send(NIDSD_TO_SERVER, &wire);
    wire_send(NIDSD_TO_CLIENT, &response);
    wire_expect(0, "'named_pipe':");
    wire_expect(1, "'SMB1_COMMAND_TRANS','status':'STATUS_SUCCESS'");
    assert_string_equal(protocol_rig_field(&wire_rig, 1, NIDSD_TO_SERVER, "dce_stub_data", 0),
                        "arguments");
    assert_string_equal(protocol_rig_field(&wire_rig, 1, NIDSD_TO_CLIENT, "dce_stub_data", 0),
                        "results");
    protocol_rig_close(&wire_rig);
}

static void odd_messages_raise_events(void **state)
{
    wire_open(WIRE_SIZE);
    say(NIDSD_TO_SERVER, NIDSD_SMB1_NEGOTIATE, BYTES("\2A\0\2\0"));
    assert_true(protocol_rig_has_event(&wire_rig, 0, "negotiate_malformed_dialects"));
    say(NIDSD_TO_SERVER, NIDSD_SMB1_NEGOTIATE, BYTES("\2A\0"));
    assert_true(protocol_rig_has_event(&wire_rig, 0, "duplicate_negotiate"));
    say(NIDSD_TO_SERVER, NIDSD_SMB1_NT_CREATE_ANDX, BYTES(""));
    assert_true(protocol_rig_has_event(&wire_rig, 1, "malformed_data"));
    wire_expect(1, "'SMB1_COMMAND_NT_CREATE_ANDX'");

    wire_smb1(&wire, NIDSD_TO_SERVER, NIDSD_SMB1_LOCKING_ANDX, 0);
    add_block(BYTES(""));
    wire_send(NIDSD_TO_CLIENT, &wire);
    assert_false(protocol_rig_has_event(&wire_rig, 1, "request_to_client"));
    wire.data[4] = NIDSD_SMB1_LOGOFF_ANDX;
    wire_send(NIDSD_TO_CLIENT, &wire);
    assert_true(protocol_rig_has_event(&wire_rig, 1, "request_to_client"));
    wire.data[9] = 0x80;
    wire_send(NIDSD_TO_SERVER, &wire);
    assert_true(protocol_rig_has_event(&wire_rig, 1, "response_to_server"));
    wire_expect(2, "'SMB1_COMMAND_LOGOFF_ANDX'");
    protocol_rig_close(&wire_rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_session_reads_the_same_however_it_is_cut),
        cmocka_unit_test(unicode_strings_are_aligned),
        cmocka_unit_test(a_chain_creates_writes_and_closes),
        cmocka_unit_test(a_chain_that_loops_ends),
        cmocka_unit_test(the_older_commands_carry_files_too),
        cmocka_unit_test(renames_and_deletions_are_logged),
        cmocka_unit_test(a_call_may_span_the_parts_of_a_transaction),
        cmocka_unit_test(odd_messages_raise_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
