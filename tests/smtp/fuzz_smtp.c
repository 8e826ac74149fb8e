/* A variant is a message after the first byte, and must read the same whole and in pieces. */
#include "tests/fuzz/profiles.h"
#include "tests/fuzz/protocol.h"

static void add_values(struct protocol_rig *rig, const char *name, struct nidsd_json *summary)
{
    const char *value;
    for (uint32_t i = 0; (value = protocol_rig_field(rig, 0, NIDSD_TO_SERVER, name, i)); i++)
        nidsd_json_text(summary, name, value);
}

static struct nidsd_json summarise(struct nidsd_slice message, size_t piece_size)
{
    struct protocol_rig rig;
    struct nidsd_json summary = { 0 };
    protocol_rig_open_with(&rig, &nidsd_protocol_smtp, IPPROTO_TCP, fuzz_settings(FUZZ_STOCK));
    protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_text("DATA\r\n"));
    for (; message.length; message = nidsd_slice_after(message, piece_size))
        protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_first(message, piece_size));
    protocol_rig_finish(&rig, NIDSD_TO_SERVER);
    nidsd_json_text(&summary, "record", protocol_rig_describe(&rig, 0, NULL));
    nidsd_json_number(&summary, "events", rig.app.first->events[0]);
    add_values(&rig, "file.data", &summary);
    add_values(&rig, "smtp.part", &summary);
    protocol_rig_close(&rig);
    return summary;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct nidsd_slice input = nidsd_slice_of(data, size);
    if (size == 0 || !(data[0] & FUZZ_VARIANT)) {
        fuzz_protocol(&nidsd_protocol_smtp, NULL, input);
        return 0;
    }
    struct nidsd_json whole = summarise(nidsd_slice_after(input, 1), size);
    struct nidsd_json cut = summarise(nidsd_slice_after(input, 1), 1 + data[0] % 8);
    if (!nidsd_slice_equal(nidsd_slice_of(whole.data, whole.length),
                           nidsd_slice_of(cut.data, cut.length)))
        abort();
    nidsd_json_release(&whole);
    nidsd_json_release(&cut);
    return 0;
}
