/* Frames: the stretches of a stream or datagram that a parser names, for "frame:" rules. */
#pragma once

#include "proto/protocol.h"

#define NIDSD_FRAME_OPEN UINT64_MAX

struct nidsd_app_frame {
    uint64_t start; /* stream offsets */
    uint64_t end;   /* NIDSD_FRAME_OPEN until it is known */
    uint64_t inspected;
    uint64_t tx_id; /* UINT64_MAX for none */
    uint32_t type;  /* a position in the protocol's list; one past its end is "stream" */
};

void nidsd_frame_add(struct nidsd_parser *parser, unsigned type, uint64_t start, uint64_t end,
                     const struct nidsd_tx *tx);

/* The end may lie ahead of the input, or be NIDSD_FRAME_OPEN. The transaction may be NULL. */
static inline void nidsd_frame_mark(struct nidsd_parser *parser, unsigned type, uint64_t start,
                                    uint64_t end, const struct nidsd_tx *tx)
{
    if (parser->wanted.frames >> type & 1)
        nidsd_frame_add(parser, type, start, end, tx);
}

/* Ends the open frame of this type, if there is one. */
void nidsd_frame_close(struct nidsd_parser *parser, unsigned type, uint64_t end);

static inline struct nidsd_app_frame *nidsd_frames_of(const struct nidsd_bytes *list, size_t *count)
{
    *count = list->length / sizeof(struct nidsd_app_frame);
    return (struct nidsd_app_frame *)list->data;
}
