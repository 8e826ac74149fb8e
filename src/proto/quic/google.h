/* The frames and the hello of Google's QUIC, from before the standard. */
#pragma once

#include "base/arena.h"
#include "proto/quic/packet.h"

/* The frames of an Initial packet that is not encrypted. Empty if it is too short for any. */
struct nidsd_slice nidsd_gquic_clear_frames(const struct nidsd_quic_packet *packet);
/*
 * Steps to the next frame with bytes of the handshake. False at the end, or at a frame that does
 * not belong in an Initial packet; the cursor has failed if a frame is cut short.
 */
bool nidsd_gquic_next_piece(struct nidsd_cursor *frames, const struct nidsd_quic_packet *packet,
                            uint64_t *offset, struct nidsd_slice *piece);

/* The whole and sound CHLO message that the bytes start with; empty if there is none. */
struct nidsd_slice nidsd_gquic_hello(struct nidsd_slice bytes);
/* These take such a message. */
bool nidsd_gquic_tag_value(struct nidsd_slice hello, const char *tag, struct nidsd_slice *value);
/* The text that CYU is the digest of: "46,PAD-SNI-VER". False for want of memory. */
bool nidsd_gquic_cyu_string(struct nidsd_slice hello, unsigned version, struct nidsd_arena *arena,
                            struct nidsd_slice *text);
