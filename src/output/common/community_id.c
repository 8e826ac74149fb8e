#include "output/common/community_id.h"

#include "base/base64.h"
#include "base/digest.h"

/* The ICMP type that answers this one, or that it answers; -1 if it goes one way only. */
static int counterpart(uint8_t protocol, uint8_t type)
{
    static const struct {
        uint8_t protocol, request, reply;
    } pairs[] = {
        { IPPROTO_ICMP, 8, 0 },       { IPPROTO_ICMP, 10, 9 },      { IPPROTO_ICMP, 13, 14 },
        { IPPROTO_ICMP, 15, 16 },     { IPPROTO_ICMP, 17, 18 },     { IPPROTO_ICMPV6, 128, 129 },
        { IPPROTO_ICMPV6, 130, 131 }, { IPPROTO_ICMPV6, 133, 134 }, { IPPROTO_ICMPV6, 135, 136 },
        { IPPROTO_ICMPV6, 139, 140 }, { IPPROTO_ICMPV6, 144, 145 },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(pairs); i++) {
        if (pairs[i].protocol == protocol && (pairs[i].request == type || pairs[i].reply == type))
            return pairs[i].request == type ? pairs[i].reply : pairs[i].request;
    }
    return -1;
}

static uint8_t *put_be16(uint8_t *out, uint16_t number)
{
    out[0] = number >> 8;
    out[1] = number & 0xff;
    return out + 2;
}

/* Returns the end of what is hashed after the seed. */
static uint8_t *put_tuple(uint8_t *out, const struct nidsd_tuple *tuple, uint8_t icmp_type,
                          uint8_t icmp_code)
{
    uint8_t protocol = tuple->protocol;
    bool has_ports = protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_SCTP;
    uint16_t ports[2] = { tuple->ports[0], tuple->ports[1] };
    bool one_way = false;
    if (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6) {
        int answer = counterpart(protocol, icmp_type);
        has_ports = true;
        one_way = answer < 0;
        ports[0] = icmp_type;
        ports[1] = one_way ? icmp_code : answer;
    }

    int order = memcmp(&tuple->addresses[0], &tuple->addresses[1], sizeof(tuple->addresses[0]));
    unsigned first = !one_way && (order > 0 || (order == 0 && ports[0] > ports[1]));
    size_t skipped = tuple->ip_version == 4 ? 12 : 0;
    out = mempcpy(out, tuple->addresses[first].bytes + skipped, 16 - skipped);
    out = mempcpy(out, tuple->addresses[!first].bytes + skipped, 16 - skipped);
    *out++ = protocol;
    *out++ = 0;
    return has_ports ? put_be16(put_be16(out, ports[first]), ports[!first]) : out;
}

static void hash_tuple(uint16_t seed, const struct nidsd_tuple *tuple, uint8_t icmp_type,
                       uint8_t icmp_code, char out[NIDSD_COMMUNITY_ID_LENGTH])
{
    uint8_t input[40];
    uint8_t digest[NIDSD_SHA1_SIZE];
    const uint8_t *end = put_tuple(put_be16(input, seed), tuple, icmp_type, icmp_code);
    nidsd_digest(NIDSD_SHA1, nidsd_slice_of(input, end - input), digest);
    out[0] = '1';
    out[1] = ':';
    nidsd_base64_encode(out + 2, nidsd_slice_of(digest, sizeof(digest)));
}

void nidsd_community_id_text(uint16_t seed, const struct nidsd_flow *flow,
                             char out[NIDSD_COMMUNITY_ID_LENGTH])
{
    hash_tuple(seed, &flow->tuple, flow->icmp_type[0], flow->icmp_code[0], out);
}

void nidsd_community_id_of_packet(uint16_t seed, const struct nidsd_flow *flow,
                                  const struct nidsd_packet *packet,
                                  char out[NIDSD_COMMUNITY_ID_LENGTH])
{
    if (!nidsd_packet_is_icmp(packet) || (packet->flags & NIDSD_PACKET_ICMP_ERROR))
        nidsd_community_id_text(seed, flow, out);
    else
        hash_tuple(seed, &packet->tuple, packet->icmp.type, packet->icmp.code, out);
}
