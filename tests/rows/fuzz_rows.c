/* One conversation through the makers of the protocols' rows. */
#include "base/cursor.h"
#include "tests/rows/row_reader.h"
#include "tests/support/engine_rig.h"
#include "tests/support/fuzz.h"

static const struct {
    uint16_t port;
    bool is_tcp;
    const char *opening; /* by which the protocol is recognised */
} services[] = {
    { 53, false },
    { 137, false },
    { 5353, false },
    { 80, true, "GET " },
    { 80, true, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" },
    { 443, true, "\x16\x03\x03" },
    { 21, true, "USER " },
    { 22, true, "SSH-2.0-" },
    { 25, true, "EHLO a\r\nDATA\r\n" },
    { 67, false },
    { 88, false },
    { 135, true, "\x05" },
    { 445, true, "" },
};

/* A byte chooses the service. Then each piece has a byte for its direction, and one of length. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct engine_rig rig;
    if (!rig.worker) {
        engine_rig_open(&rig, "", NULL, NULL);
        row_reader_want(rig.worker, UINT32_MAX);
    }
    struct nidsd_cursor input = nidsd_cursor_of(nidsd_slice_of(data, size));
    size_t service = nidsd_cursor_u8(&input) % NIDSD_COUNT_OF(services);
    rig.ends[1].port = services[service].port;
    if (services[service].is_tcp) {
        engine_rig_connect(&rig);
        engine_rig_say(&rig, NIDSD_TO_SERVER, services[service].opening);
    }
    while (input.left) {
        enum nidsd_direction direction = nidsd_cursor_u8(&input) & 1;
        size_t length = nidsd_cursor_u8(&input);
        struct nidsd_slice piece = nidsd_cursor_take(&input, nidsd_min(length, input.left));
        if (services[service].is_tcp)
            engine_rig_send(&rig, direction, piece, UINT8_MAX);
        else
            engine_rig_udp(&rig, direction, piece);
    }
    engine_rig_finish(&rig);
    return 0;
}
