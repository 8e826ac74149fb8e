/* Seeds for the decoder and for fragments. */
#include "base/hash.h"
#include "decode/decode.h"
#include "flow/defrag/defrag.h"
#include "tests/fuzz/seeds/seed.h"

SEED_WRAP(nidsd_decode_frame);
SEED_WRAP(nidsd_defrag_add);
SEED_WRAP(nidsd_defrag_free);

static struct seed fragments;

/* Frames are very many, so one of each shape is kept. */
static uint64_t shape_of(const struct nidsd_packet *packet)
{
    const uint32_t traits[] = {
        packet->frame->link_type,
        packet->tuple.ip_version,
        packet->tuple.protocol,
        packet->flags,
        packet->tunnel,
        packet->layers,
        packet->ip_header.length,
        packet->inner.length % 8,
        packet->transport_header_length,
    };
    uint64_t shape = nidsd_hash_bytes(0, nidsd_slice_of(traits, sizeof(traits)));
    return nidsd_hash_bytes(shape, nidsd_slice_of(packet->events, packet->event_count));
}

static void save_frame(const struct nidsd_packet *packet)
{
    struct seed seed;
    seed.length = 0;
    seed_add_number(&seed, packet->frame->link_type, 2);
    seed_add_number(&seed, 0, 1);
    seed_add(&seed, nidsd_slice_of(packet->frame->data, packet->frame->captured));
    seed_save_as("decode", shape_of(packet), seed_slice(&seed));
}

void wrap_nidsd_decode_frame(const struct nidsd_decoder *decoder, const struct nidsd_frame *frame,
                             struct nidsd_packet *packet, uint64_t *counters)
{
    real_nidsd_decode_frame(decoder, frame, packet, counters);
    if (seeds_are_wanted())
        save_frame(packet);
}

bool wrap_nidsd_defrag_add(struct nidsd_defrag *defrag, struct nidsd_packet *fragment,
                           struct nidsd_slice *datagram)
{
    enum {
        LONGEST = 200,
        FIRST_POLICY_AND_MOST_MEMORY = 11,
    };
    if (seeds_lock()) {
        if (fragments.length == 0)
            seed_add_number(&fragments, FIRST_POLICY_AND_MOST_MEMORY, 2);
        if (fragments.length < LONGEST) {
            bool more = fragment->flags & NIDSD_PACKET_MORE_FRAGMENTS;
            seed_add_number(&fragments, more | (fragment->tuple.ip_version == 6) << 1, 1);
            seed_add_number(&fragments, __builtin_bswap16(fragment->fragment_offset), 2);
            seed_add_number(&fragments, __builtin_bswap16(fragment->transport.length), 2);
        }
        seeds_unlock();
    }
    return real_nidsd_defrag_add(defrag, fragment, datagram);
}

void wrap_nidsd_defrag_free(struct nidsd_defrag *defrag)
{
    if (seeds_lock()) {
        seed_save("defrag", seed_slice(&fragments));
        fragments.length = 0;
        seeds_unlock();
    }
    real_nidsd_defrag_free(defrag);
}
