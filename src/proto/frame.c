#include "proto/frame.h"

enum {
    MAX_FRAMES = 1024
};

void nidsd_frame_add(struct nidsd_parser *parser, unsigned type, uint64_t start, uint64_t end,
                     const struct nidsd_tx *tx)
{
    struct nidsd_app_frame frame = {
        .start = start,
        .end = end,
        .inspected = start,
        .tx_id = tx ? tx->id : UINT64_MAX,
        .type = type,
    };
    if (parser->frames->length >= MAX_FRAMES * sizeof(frame))
        parser->counters[NIDSD_COUNTER_APP_FRAME_LIMIT]++;
    else
        nidsd_parser_append(parser, parser->frames, nidsd_slice_of(&frame, sizeof(frame)));
}

void nidsd_frame_close(struct nidsd_parser *parser, unsigned type, uint64_t end)
{
    size_t count;
    struct nidsd_app_frame *frames = nidsd_frames_of(parser->frames, &count);
    while (count--) {
        if (frames[count].type == type && frames[count].end == NIDSD_FRAME_OPEN) {
            frames[count].end = nidsd_max(end, frames[count].start);
            return;
        }
    }
}
