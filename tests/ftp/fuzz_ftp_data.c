/* A control connection and its data channel, in any order of their steps. */
#include "base/cursor.h"
#include "tests/support/engine_rig.h"
#include "tests/support/fuzz.h"

enum {
    CONTROL,
    DATA,
    FIN = 0x01,
    RST = 0x04,
    ACK = 0x10,
};

static const char rules[] =
    "alert ftp-data any any -> any any (file.data; content:\"abc\"; sid:1;)\n"
    "alert ftp-data any any -> any any (file.name; content:\"a\"; ftpdata_command:stor; sid:2;)\n"
    "alert ftp any any -> any any (ftp.reply; content:\"ok\"; sid:3;)\n"
    "alert tcp any any -> any any (content:\"PORT\"; ftpbounce; sid:4;)\n";

static const char settings[] = "flow-timeouts.tcp.new=1\n"
                               "flow-timeouts.tcp.established=1\n"
                               "flow-timeouts.tcp.closed=1\n";

static const char *const lines[2][4] = {
    { "PASV\r\n", "STOR a\r\n", "LIST\r\n", "GET / HTTP/1.1\r\n\r\n" },
    { "227 (1,1,1,1,8,0)\r\n", "150 ok\r\n", "550 no\r\n", "SSH-2.0-a\r\n" },
};

static void take_step(struct engine_rig *rig, uint8_t control, struct nidsd_cursor *cursor)
{
    enum nidsd_direction direction = control >> 1 & 1;
    unsigned action = control >> 2 & 15;
    size_t length = action < 10 && action >= 4 ? nidsd_cursor_u8(cursor) : 0;
    if (action < 4)
        engine_rig_say(rig, direction, lines[direction][action]);
    else if (action < 9)
        engine_rig_tcp(rig, direction, ACK,
                       nidsd_cursor_take(cursor, nidsd_min(length, cursor->left)));
    else if (action == 9)
        rig->ends[direction].seq += length;
    else
        engine_rig_tcp(rig, direction, ACK | (action == 10 ? RST : 0) | (action == 11 ? FIN : 0),
                       nidsd_slice_of(NULL, 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct engine_rig rig;
    if (!rig.worker)
        engine_rig_open(&rig, rules, settings, NULL);
    /* The last input's flows time out, and what they announced is for another client. */
    rig.time_ns += 3 * NIDSD_NS_PER_SECOND;
    rig.ends[NIDSD_TO_SERVER].address[3]++;
    struct engine_rig_end ends[2][2];
    for (size_t connection = CONTROL; connection <= DATA; connection++) {
        rig.ends[NIDSD_TO_CLIENT].port = connection == CONTROL ? 21 : 2048;
        engine_rig_connect(&rig);
        if (connection == CONTROL)
            engine_rig_say(&rig, NIDSD_TO_CLIENT, "220 hello\r\n");
        memcpy(ends[connection], rig.ends, sizeof(rig.ends));
    }
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_of(data, size));
    while (cursor.left) {
        uint8_t control = nidsd_cursor_u8(&cursor);
        memcpy(rig.ends, ends[control & 1], sizeof(rig.ends));
        take_step(&rig, control, &cursor);
        memcpy(ends[control & 1], rig.ends, sizeof(rig.ends));
    }
    rig.alert_count = 0;
    return 0;
}
