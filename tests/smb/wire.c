#include "tests/smb/wire.h"

#include "tests/support/test.h"

struct protocol_rig wire_rig;
size_t wire_cut;
void (*wire_sink)(enum nidsd_direction direction, struct nidsd_slice bytes);

static uint16_t message_id;

void wire_number(struct wire *wire, uint64_t value, size_t size)
{
    assert_true(wire->length + size <= WIRE_SIZE);
    for (size_t i = 0; i < size; i++, value >>= 8)
        wire->data[wire->length++] = value & 0xff;
}

void wire_bytes(struct wire *wire, struct nidsd_slice bytes)
{
    for (size_t i = 0; i < bytes.length; i++)
        wire_number(wire, bytes.data[i], 1);
}

void wire_utf16(struct wire *wire, const char *text)
{
    for (; *text; text++)
        wire_number(wire, (uint8_t)*text, 2);
}

struct nidsd_slice wire_record(const struct wire *message)
{
    static struct wire record;
    record.length = 0;
    wire_number(&record, __builtin_bswap32(message->length), 4);
    wire_bytes(&record, wire_slice(message));
    return wire_slice(&record);
}

void wire_smb1(struct wire *wire, enum nidsd_direction direction, uint8_t command, uint32_t status)
{
    message_id += direction == NIDSD_TO_SERVER;
    wire->length = 0;
    wire_bytes(wire, BYTES("\xffSMB"));
    wire_number(wire, command, 1);
    wire_number(wire, status, 4);
    wire_number(wire, direction == NIDSD_TO_CLIENT ? 0x80 : 0, 1);
    wire_number(wire, 0x4000, 14);
    wire_number(wire, WIRE_TREE, 4);
    wire_number(wire, WIRE_SESSION, 2);
    wire_number(wire, message_id, 2);
}

void wire_smb2(struct wire *wire, enum nidsd_direction direction, uint8_t command, uint32_t status)
{
    message_id += direction == NIDSD_TO_SERVER;
    wire->length = 0;
    wire_bytes(wire, BYTES("\xfeSMB\x40\0\0\0"));
    wire_number(wire, status, 4);
    wire_number(wire, command, 4);
    wire_number(wire, direction == NIDSD_TO_CLIENT, 8);
    wire_number(wire, message_id, 12);
    wire_number(wire, WIRE_TREE, 4);
    wire_number(wire, WIRE_SESSION, 24);
}

void wire_compound(struct wire *wire, size_t last, const struct wire *next)
{
    wire_number(wire, 0, -wire->length % 8);
    size_t start = wire->length;
    wire->data[last + 20] = (start - last) & 0xff;
    wire->data[last + 21] = (start - last) >> 8;
    wire_bytes(wire, wire_slice(next));
    wire->data[start + 16] |= 4;
}

static void add_file(struct wire *wire, uint64_t file)
{
    wire_number(wire, file, 8);
    wire_number(wire, file == UINT64_MAX ? file : 0, 8);
}

void wire_create(struct wire *wire, const char *name)
{
    wire_smb2(wire, NIDSD_TO_SERVER, NIDSD_SMB2_CREATE, 0);
    wire_number(wire, 57, 36);
    wire_number(wire, 1, 8); /* FILE_OPEN, and no options */
    wire_number(wire, 120, 2);
    wire_number(wire, 2 * strlen(name), 10);
    wire_utf16(wire, name);
}

void wire_created(struct wire *wire, uint64_t file)
{
    wire_smb2(wire, NIDSD_TO_CLIENT, NIDSD_SMB2_CREATE, 0);
    wire_number(wire, 89, 8);
    for (uint64_t i = 0; i < 4; i++)
        wire_number(wire, 131000000000000000 + i * 10000000, 8);
    wire_number(wire, 4096, 8);
    wire_number(wire, 12, 16);
    add_file(wire, file);
    wire_number(wire, 0, 8);
}

void wire_write(struct wire *wire, uint64_t file, uint64_t offset, struct nidsd_slice data)
{
    wire_smb2(wire, NIDSD_TO_SERVER, NIDSD_SMB2_WRITE, 0);
    wire_bytes(wire, BYTES("\x31\0\x70\0"));
    wire_number(wire, data.length, 4);
    wire_number(wire, offset, 8);
    add_file(wire, file);
    wire_number(wire, 0, 16);
    wire_bytes(wire, data);
}

void wire_read(struct wire *wire, uint64_t file, uint64_t offset, uint32_t length)
{
    wire_smb2(wire, NIDSD_TO_SERVER, NIDSD_SMB2_READ, 0);
    wire_number(wire, 49, 4);
    wire_number(wire, length, 4);
    wire_number(wire, offset, 8);
    add_file(wire, file);
    wire_number(wire, 0, 17);
}

void wire_read_data(struct wire *wire, struct nidsd_slice data, uint32_t status)
{
    wire_smb2(wire, NIDSD_TO_CLIENT, NIDSD_SMB2_READ, status);
    wire_bytes(wire, BYTES("\x11\0\x50\0"));
    wire_number(wire, data.length, 12);
    wire_bytes(wire, data);
}

void wire_close(struct wire *wire, uint64_t file)
{
    wire_smb2(wire, NIDSD_TO_SERVER, NIDSD_SMB2_CLOSE, 0);
    wire_number(wire, 24, 8);
    add_file(wire, file);
}

void wire_ioctl(struct wire *wire, enum nidsd_direction direction, uint32_t function, uint64_t file,
                struct nidsd_slice data)
{
    bool is_request = direction == NIDSD_TO_SERVER;
    wire_smb2(wire, direction, NIDSD_SMB2_IOCTL, 0);
    wire_number(wire, is_request ? 57 : 49, 4);
    wire_number(wire, function, 4);
    add_file(wire, file);
    wire_number(wire, 0, is_request ? 0 : 8);
    wire_number(wire, is_request ? 120 : 112, 4);
    wire_number(wire, data.length, is_request ? 28 : 12);
    wire_bytes(wire, data);
}

void wire_session_setup(struct wire *wire, struct nidsd_slice token)
{
    wire_smb2(wire, NIDSD_TO_SERVER, NIDSD_SMB2_SESSION_SETUP, 0);
    wire_number(wire, 25, 12);
    wire_number(wire, 88, 2);
    wire_number(wire, token.length, 10);
    wire_bytes(wire, token);
}

void wire_ntlmssp(struct wire *wire, const char *domain, const char *user)
{
    const char *const texts[] = { "", "", domain, user, "DESK", "" };
    size_t offset = 72;
    wire_bytes(wire, BYTES("NTLMSSP\0\3\0\0\0"));
    for (size_t i = 0; i < NIDSD_COUNT_OF(texts); i++) {
        wire_number(wire, 2 * strlen(texts[i]), 4);
        wire_number(wire, offset, 4);
        offset += 2 * strlen(texts[i]);
    }
    wire_bytes(wire, BYTES("\1\0\0\2\6\1\xb1\x1d\0\0\0\x0f")); /* the flags and the version */
    for (size_t i = 0; i < NIDSD_COUNT_OF(texts); i++)
        wire_utf16(wire, texts[i]);
}

static void add_pdu_header(struct wire *wire, uint8_t type, uint8_t flags, size_t body_size)
{
    wire_number(wire, 5, 2);
    wire_number(wire, type, 1);
    wire_number(wire, flags, 1);
    wire_number(wire, 0x10, 4);
    wire_number(wire, NIDSD_DCERPC_HEADER_SIZE + body_size, 4);
    wire_number(wire, 2, 4);
}

void wire_bind(struct wire *wire, uint8_t other)
{
    add_pdu_header(wire, NIDSD_DCERPC_BIND, 3, 56);
    wire_number(wire, 0, 8);
    wire_number(wire, 1, 6);
    wire_number(wire, 1, 2);
    for (unsigned i = 0; i < NIDSD_DCERPC_UUID_SIZE; i++)
        wire_number(wire, i ? i : other, 1);
    wire_number(wire, 2, 24);
}

void wire_bind_ack(struct wire *wire)
{
    add_pdu_header(wire, NIDSD_DCERPC_BIND_ACK, 3, 40);
    wire_number(wire, 0, 12);
    wire_number(wire, 1, 28);
}

void wire_fragment(struct wire *wire, uint8_t type, uint8_t flags, struct nidsd_slice stub)
{
    add_pdu_header(wire, type, flags, 8 + stub.length);
    wire_number(wire, stub.length, 6);
    wire_number(wire, type == NIDSD_DCERPC_REQUEST ? 12 : 0, 2);
    wire_bytes(wire, stub);
}

static void send_to_rig(enum nidsd_direction direction, struct nidsd_slice bytes)
{
    for (; bytes.length; bytes = nidsd_slice_after(bytes, wire_cut))
        protocol_rig_send(&wire_rig, direction, nidsd_slice_first(bytes, wire_cut));
}

void wire_open(size_t cut)
{
    protocol_rig_open(&wire_rig, &nidsd_protocol_smb, IPPROTO_TCP);
    wire_cut = cut;
    wire_sink = send_to_rig;
}

void wire_send(enum nidsd_direction direction, const struct wire *message)
{
    wire_sink(direction, wire_record(message));
}

void wire_connect_tree(const char *path, uint8_t type)
{
    struct wire wire;
    wire_smb2(&wire, NIDSD_TO_SERVER, NIDSD_SMB2_TREE_CONNECT, 0);
    wire_number(&wire, 9, 4);
    wire_number(&wire, 72, 2);
    wire_number(&wire, 2 * strlen(path), 2);
    wire_utf16(&wire, path);
    wire_send(NIDSD_TO_SERVER, &wire);
    wire_smb2(&wire, NIDSD_TO_CLIENT, NIDSD_SMB2_TREE_CONNECT, 0);
    wire_number(&wire, 16, 2);
    wire_number(&wire, type, 14);
    wire_send(NIDSD_TO_CLIENT, &wire);
}

void wire_open_file(const char *name, uint64_t file)
{
    struct wire wire;
    wire_create(&wire, name);
    wire_send(NIDSD_TO_SERVER, &wire);
    wire_created(&wire, file);
    wire_send(NIDSD_TO_CLIENT, &wire);
}

void wire_send_write(uint64_t file, uint64_t offset, struct nidsd_slice data)
{
    struct wire wire;
    wire_write(&wire, file, offset, data);
    wire_send(NIDSD_TO_SERVER, &wire);
}

void wire_send_read(uint64_t file, uint64_t offset, struct nidsd_slice data)
{
    struct wire wire;
    wire_read(&wire, file, offset, data.length);
    wire_send(NIDSD_TO_SERVER, &wire);
    wire_read_data(&wire, data, data.length ? 0 : NIDSD_SMB_STATUS_END_OF_FILE);
    wire_send(NIDSD_TO_CLIENT, &wire);
}

void wire_close_file(uint64_t file)
{
    struct wire wire;
    wire_close(&wire, file);
    wire_send(NIDSD_TO_SERVER, &wire);
    wire_smb2(&wire, NIDSD_TO_CLIENT, NIDSD_SMB2_CLOSE, 0);
    wire_number(&wire, 60, 60);
    wire_send(NIDSD_TO_CLIENT, &wire);
}

void wire_expect(uint64_t id, const char *part)
{
    char *wanted = nidsd_arena_text(&wire_rig.scratch, nidsd_slice_text(part));
    for (char *quote; (quote = strchr(wanted, '\''));)
        *quote = '"';
    const char *record = protocol_rig_describe(&wire_rig, id, NULL);
    if (!record || !strstr(record, wanted))
        fail_msg("%s is not in %s", wanted, record ? record : "a missing record");
}
