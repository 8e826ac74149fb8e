#include "tests/fuzz/protocol.h"
#include "tests/quic/builder.h"

/* No mutation gets past a packet's tag, so these bytes are taken for frames, and protected. */
static void send_protected(struct protocol_rig *rig, const struct fuzz_step *step)
{
    static const uint32_t versions[] = { 1, 0xff00001d, 0x6b3343cf, 0x51303530 };
    struct quic_initial initial = {
        .version = versions[step->degree % NIDSD_COUNT_OF(versions)],
        .from_server = step->direction,
        .key_id = step->degree < NIDSD_COUNT_OF(versions) ? "first id" : "other id",
    };
    struct quic_bytes datagram = { 0 };
    quic_put_initial(&datagram, initial, nidsd_slice_first(step->bytes, sizeof(datagram.data) / 2));
    protocol_rig_send(rig, step->direction, quic_slice(&datagram));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_protocol(&nidsd_protocol_quic, send_protected, nidsd_slice_of(data, size));
    return 0;
}
