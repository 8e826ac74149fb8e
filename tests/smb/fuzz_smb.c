#include "base/cursor.h"
#include "proto/smb/message.h"
#include "tests/support/fuzz.h"
#include "tests/support/protocol_rig.h"

enum {
    MAX_BODY = 255,
    STEP_HEADER_SIZE = 3,
    RECORD_HEADER_SIZE = 4,
    MAX_SCRIPT = 32 << 10,
};

/* One step of protocol_rig_fuzz(): a record with a sound header around the body. */
static size_t add_message(uint8_t *step, uint8_t control, uint8_t command, struct nidsd_slice body)
{
    bool is_response = control & 1;
    bool is_smb1 = control & 2;
    uint8_t message_id = control >> 2 & 3;
    size_t header_size = is_smb1 ? NIDSD_SMB1_HEADER_SIZE : NIDSD_SMB2_HEADER_SIZE;
    size_t length = header_size + body.length;
    size_t total = RECORD_HEADER_SIZE + length;
    uint8_t *record = step + STEP_HEADER_SIZE;
    uint8_t *header = record + RECORD_HEADER_SIZE;
    memset(step, 0, STEP_HEADER_SIZE + total);
    memcpy(step, (uint8_t[]){ is_response, total >> 8, total & 0xff }, STEP_HEADER_SIZE);
    memcpy(record + 2, (uint8_t[]){ length >> 8, length & 0xff, 0xfe + is_smb1, 'S', 'M', 'B' }, 6);
    if (is_smb1) {
        header[4] = command;
        header[9] = is_response << 7;
        header[11] = control & 0xc0; /* Unicode and NTSTATUS */
        header[30] = message_id;
    } else {
        header[12] = command % 20;
        header[16] = is_response | (control >> 4 & 6);
        header[24] = message_id;
    }
    if (body.length)
        memcpy(header + header_size, body.data, body.length);
    return STEP_HEADER_SIZE + total;
}

/* The input is parsed as it is, and then as a list of message bodies, which gets further. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t script[MAX_SCRIPT + 2 * MAX_BODY];
    protocol_rig_fuzz(&nidsd_protocol_smb, nidsd_slice_of(data, size));

    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_of(data, size));
    size_t length = 1;
    while (cursor.left && length < MAX_SCRIPT) {
        uint8_t control = nidsd_cursor_u8(&cursor);
        uint8_t command = nidsd_cursor_u8(&cursor);
        size_t body_size = nidsd_cursor_u8(&cursor);
        length += add_message(script + length, control, command,
                              nidsd_cursor_take(&cursor, nidsd_min(body_size, cursor.left)));
    }
    protocol_rig_fuzz(&nidsd_protocol_smb, nidsd_slice_of(script, length));
    return 0;
}
