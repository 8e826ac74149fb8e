/* The input is one frame, after a byte that picks its link type and how much was not captured. */
#include <assert.h>
#include <stdlib.h>

#include "output/sniffer/packet_text.h"
#include "tests/support/fuzz.h"

static const uint16_t link_types[4] = { NIDSD_LINK_ETHERNET, NIDSD_LINK_RAW, NIDSD_LINK_PPP,
                                        NIDSD_LINK_LINUX_SLL };

static const struct nidsd_decoder *stock_decoder(void)
{
    static struct nidsd_decoder decoder;
    if (!decoder.max_layers) {
        struct nidsd_error err;
        struct nidsd_settings *settings = nidsd_settings_new();
        if (!settings || !nidsd_decoder_init(&decoder, settings, &err))
            abort();
        nidsd_settings_free(settings);
    }
    return &decoder;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct nidsd_calendar calendar;
    if (size == 0)
        return 0;
    struct nidsd_frame frame = {
        .data = data + 1,
        .captured = size - 1,
        .length = size - 1 + (data[0] & 0xf8),
        .link_type = link_types[data[0] % 4],
    };
    struct nidsd_json text = { 0 };
    nidsd_packet_text(&text, stock_decoder(), &calendar, &frame, data[0] & 4);
    for (size_t i = 0; i < text.length; i++)
        assert(text.data[i] == '\n' || (text.data[i] >= ' ' && text.data[i] <= '~'));
    assert(memmem(text.data, text.length, "\n\n", 2) == text.data + text.length - 2);
    nidsd_json_release(&text);
    return 0;
}
