#include "base/cursor.h"
#include "tests/quic/builder.h"
#include "tests/support/fuzz.h"
#include "tests/support/protocol_rig.h"

/* No mutation gets past a packet's tag, so the input is also taken for frames, and protected. */
static void fuzz_frames(struct nidsd_slice input)
{
    static const uint32_t versions[] = { 1, 1, 0x6b3343cf, 0x51303530 };
    struct protocol_rig rig;
    protocol_rig_open(&rig, &nidsd_protocol_quic, IPPROTO_UDP);
    struct nidsd_cursor cursor = nidsd_cursor_of(input);
    for (size_t count = 0; cursor.left && count < 8; count++) {
        uint8_t choice = nidsd_cursor_u8(&cursor);
        size_t length = nidsd_cursor_u8(&cursor);
        struct quic_initial initial = {
            .version = versions[choice >> 2 & 3],
            .from_server = choice & 1,
            .key_id = choice & 2 ? "first id" : "other id",
        };
        struct quic_bytes datagram = { 0 };
        quic_put_initial(&datagram, initial,
                         nidsd_cursor_take(&cursor, nidsd_min(length, cursor.left)));
        protocol_rig_send(&rig, initial.from_server, quic_slice(&datagram));
    }
    for (const struct nidsd_tx *tx = rig.app.first; tx; tx = tx->next)
        protocol_rig_describe(&rig, tx->id, NULL);
    protocol_rig_close(&rig);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    protocol_rig_fuzz(&nidsd_protocol_quic, nidsd_slice_of(data, size));
    fuzz_frames(nidsd_slice_of(data, size));
    return 0;
}
