/* Which segments with a wrong checksum their receiver still gets. */
#include "base/hash.h"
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

/*
 * One unfinished checksum in 65,536 is right by chance, and a long connection is sure to have one.
 * So only a side's first segment counts, and any SYN: a host accepts no connection without one.
 */
static bool opens_side(const struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    return (step->packet->tcp.flags & NIDSD_TCP_SYN) || !tcp ||
           !(tcp->sides[step->direction].flags & NIDSD_SIDE_SPOKE);
}

bool nidsd_tcp_checksum_passes(struct nidsd_tcp_step *step, bool *is_right)
{
    uint64_t *counters = step->tracker->counters;
    if (is_vouched_for(step->packet)) {
        /* Or the segments that the card then finds wrong would pass for offload. */
        *is_right =
            opens_side(step) && nidsd_transport_checksum(step->packet) == NIDSD_CHECKSUM_VALID;
        return true;
    }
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

static struct nidsd_offloader *offloader_place(struct nidsd_tcp_tracker *tracker,
                                               const struct nidsd_address *sender,
                                               const struct nidsd_address *receiver)
{
    uint64_t hash = nidsd_hash_word(nidsd_hash_word(0, sender->words[1]), receiver->words[1]);
    return &tracker->offloaders[hash % NIDSD_TCP_OFFLOADERS];
}

/*
 * The checksum of a SYN can be right by chance too, but an attacker can make it look so. No
 * attacker can make a host answer a wrong one, so each such answer excuses one right SYN to that
 * host.
 */
void nidsd_tcp_note_offloaders(const struct nidsd_tcp_step *step)
{
    const unsigned telling = NIDSD_SIDE_CONFIRMED | NIDSD_SIDE_CHECKSUMS | NIDSD_SIDE_EXCUSED;
    const struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_address *hosts = step->flow->tuple.addresses;
    if (step->tracker->checksums != NIDSD_AUTO || tcp->midstream)
        return;
    for (size_t side = 0; side < 2; side++) {
        if ((tcp->sides[side].flags & telling) == NIDSD_SIDE_CONFIRMED)
            *offloader_place(step->tracker, &hosts[side], &hosts[!side]) =
                (struct nidsd_offloader){ hosts[side], hosts[!side] };
    }
}

static bool spend_excuse(const struct nidsd_tcp_step *step)
{
    const struct nidsd_address *hosts = step->packet->tuple.addresses;
    struct nidsd_offloader *known = offloader_place(step->tracker, &hosts[0], &hosts[1]);
    if (!nidsd_address_equal(&known->sender, &hosts[0]) ||
        !nidsd_address_equal(&known->receiver, &hosts[1]))
        return false;
    *known = (struct nidsd_offloader){ 0 };
    return true;
}

void nidsd_tcp_note_right_checksum(const struct nidsd_tcp_step *step)
{
    struct nidsd_tcp_side *side = &step->flow->tcp->sides[step->direction];
    if (!opens_side(step) || step->packet->skipped == NIDSD_SKIP_TRUNCATED)
        return;
    side->flags |= spend_excuse(step) ? NIDSD_SIDE_EXCUSED : NIDSD_SIDE_CHECKSUMS;
    if (step->packet->tuple.ip_version == 4 && nidsd_ipv4_checksum_valid(step->packet))
        side->flags |= NIDSD_SIDE_IP_CHECKSUMS;
}
