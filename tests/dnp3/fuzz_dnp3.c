#include "tests/dnp3/frames.h"
#include "tests/support/fuzz.h"
#include "tests/support/protocol_rig.h"

/* A fuzzer seldom finds a CRC, so the input is also read as segments, and put into sound frames. */
static void fuzz_segments(struct nidsd_slice input)
{
    struct protocol_rig rig;
    protocol_rig_open(&rig, &nidsd_protocol_dnp3, IPPROTO_TCP);
    for (struct nidsd_cursor cursor = nidsd_cursor_of(input); cursor.left;) {
        uint8_t control = nidsd_cursor_u8(&cursor);
        size_t length = nidsd_cursor_u8(&cursor);
        uint8_t frame[DNP3_MAX_FRAME];
        size_t size =
            dnp3_frame(frame, control & 2 ? DNP3_FROM_OUTSTATION : DNP3_FROM_MASTER, control >> 6,
                       nidsd_cursor_take(&cursor, nidsd_min(length, cursor.left)));
        protocol_rig_send(&rig, control & 1, nidsd_slice_of(frame, size));
        if (control == UINT8_MAX)
            protocol_rig_gap(&rig, NIDSD_TO_CLIENT, 1);
    }
    for (const struct nidsd_tx *tx = rig.app.first; tx; tx = tx->next)
        protocol_rig_describe(&rig, tx->id, NULL);
    protocol_rig_close(&rig);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    protocol_rig_fuzz(&nidsd_protocol_dnp3, nidsd_slice_of(data, size));
    fuzz_segments(nidsd_slice_of(data, size));
    return 0;
}
