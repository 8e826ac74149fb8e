/* Which segments with a wrong checksum their receiver still gets. */
#include "decode/decode.h"
#include "flow/tcp_internal.h"

enum {
    LARGEST_PLAIN_PAYLOAD = 1460
};

/*
 * A sender whose card fills in checksums shows wrong ones, and merged segments keep a stale
 * one. Any other wrong checksum is damage, or an attempt to feed the sensor what the host discards.
 */
static bool is_offloaded(const struct nidsd_tcp_step *step, enum nidsd_checksum checksum)
{
    enum {
        ENOUGH_TO_JUDGE = 100,
        ONE_IN = 10
    };
    const struct nidsd_tcp *tcp = step->flow->tcp;
    const uint64_t *counters = step->tracker->counters;
    /* No card merges fragments. */
    if (step->packet->payload.length > LARGEST_PLAIN_PAYLOAD &&
        !(step->packet->flags & NIDSD_PACKET_REASSEMBLED))
        return true;
    if (tcp && (tcp->sides[step->direction].flags & NIDSD_SIDE_CHECKSUMS))
        return false;
    if (checksum == NIDSD_CHECKSUM_PARTIAL || !step->tracker->wary_of_checksums)
        return true;
    uint64_t wrong =
        counters[NIDSD_COUNTER_TCP_BAD_CHECKSUM] + counters[NIDSD_COUNTER_TCP_OFFLOADED];
    return wrong > ENOUGH_TO_JUDGE && wrong > counters[NIDSD_COUNTER_TCP] / ONE_IN;
}

/* Neither a card nor the kernel checks fragments, or knows every tunnel. */
static bool is_vouched_for(const struct nidsd_packet *packet)
{
    return packet->frame && (packet->frame->hints & NIDSD_HINT_CHECKSUM_GOOD) && !packet->parent &&
           !(packet->flags & NIDSD_PACKET_REASSEMBLED);
}

static bool has_damaged_ip_header(const struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    return tcp && (tcp->sides[step->direction].flags & NIDSD_SIDE_IP_CHECKSUMS) &&
           !(step->packet->flags & NIDSD_PACKET_NO_LENGTH) &&
           !nidsd_ipv4_checksum_valid(step->packet);
}

bool nidsd_tcp_checksum_passes(struct nidsd_tcp_step *step, bool *is_right)
{
    uint64_t *counters = step->tracker->counters;
    if (is_vouched_for(step->packet))
        return true;
    enum nidsd_checksum checksum = nidsd_transport_checksum(step->packet);
    *is_right = checksum == NIDSD_CHECKSUM_VALID;
    if (*is_right && !has_damaged_ip_header(step))
        return true;
    if (!*is_right && step->tracker->checksums == NIDSD_AUTO && is_offloaded(step, checksum)) {
        counters[NIDSD_COUNTER_TCP_OFFLOADED]++;
        counters[NIDSD_COUNTER_TCP_MERGED] +=
            step->packet->payload.length > LARGEST_PLAIN_PAYLOAD &&
            !(step->packet->flags & NIDSD_PACKET_NO_LENGTH);
        return true;
    }
    counters[NIDSD_COUNTER_TCP_BAD_CHECKSUM]++;
    nidsd_packet_skip(step->packet, NIDSD_SKIP_BAD_CHECKSUM);
    return false;
}

/*
 * One unfinished checksum in 65,536 is right by chance, and a long connection is sure to have one.
 * So only a side's first segment counts, and any SYN: a host accepts no connection without one.
 */
void nidsd_tcp_note_right_checksum(const struct nidsd_tcp_step *step)
{
    struct nidsd_tcp_side *side = &step->flow->tcp->sides[step->direction];
    bool opens = (step->packet->tcp.flags & NIDSD_TCP_SYN) || !(side->flags & NIDSD_SIDE_SPOKE);
    if (!opens || step->packet->skipped == NIDSD_SKIP_TRUNCATED)
        return;
    side->flags |= NIDSD_SIDE_CHECKSUMS;
    if (step->packet->tuple.ip_version == 4 && nidsd_ipv4_checksum_valid(step->packet))
        side->flags |= NIDSD_SIDE_IP_CHECKSUMS;
}
