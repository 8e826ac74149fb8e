/* Which end of a flow its rows call the originator. */
#include "flow/tcp.h"
#include "rows/annex.h"
#include "rows/rows.h"

enum {
    IPV4_STARTS_AT = 12,
    FIRST_MULTICAST = 224,
};

/* The tracker has its own guess for ports below 1024, but only where it follows a connection. */
static const uint16_t tcp_services[] = {
    21,   22,   25,   53,   80,   81,   88,   110,  135,  139,  143,  389,   443,
    445,  465,  502,  587,  631,  636,  989,  990,  993,  995,  1080, 1883,  3128,
    3268, 3306, 3389, 5222, 5269, 5432, 6379, 6667, 8000, 8080, 8888, 20000,
};
static const uint16_t udp_services[] = {
    53,   67,   88,   123,  137,  161,  162,  389,  443,  514,
    1812, 3389, 3544, 4011, 4789, 5060, 5353, 5355, 6081, 20000,
};

static bool is_service(uint8_t protocol, uint16_t port)
{
    bool is_tcp = protocol == IPPROTO_TCP;
    const uint16_t *ports = is_tcp ? tcp_services : udp_services;
    size_t count = is_tcp ? NIDSD_COUNT_OF(tcp_services) : NIDSD_COUNT_OF(udp_services);
    if (port > ports[count - 1])
        return false;
    while (*ports < port)
        ports++;
    return *ports == port;
}

bool nidsd_goes_to_many(const struct nidsd_tuple *tuple)
{
    const uint8_t *to = tuple->addresses[1].bytes;
    return tuple->ip_version == 4 ? to[IPV4_STARTS_AT] >= FIRST_MULTICAST : to[0] == 0xff;
}

static bool looks_like_answer(const struct nidsd_packet *packet)
{
    const struct nidsd_tuple *tuple = &packet->tuple;
    if (tuple->protocol == IPPROTO_TCP && (packet->tcp.flags & NIDSD_TCP_SYN))
        return packet->tcp.flags & NIDSD_TCP_ACK;
    if (tuple->protocol != IPPROTO_TCP && tuple->protocol != IPPROTO_UDP)
        return false;
    return is_service(tuple->protocol, tuple->ports[0]) &&
           (tuple->ports[0] < tuple->ports[1] || !is_service(tuple->protocol, tuple->ports[1]));
}

void nidsd_annex_guess_roles(struct nidsd_annex *annex, const struct nidsd_packet *packet,
                             enum nidsd_direction direction)
{
    unsigned sender = nidsd_annex_end(annex, direction);
    annex->roles_fixed = nidsd_goes_to_many(&packet->tuple);
    /* The engine may know that a flow goes on with one that timed out. */
    bool answers = direction == NIDSD_TO_CLIENT || looks_like_answer(packet);
    annex->originator = sender ^ (answers && !annex->roles_fixed);
}

/* What the tracker or a probe has found counts for more than the first packet's ports. */
static bool engine_knows_roles(const struct nidsd_flow *flow)
{
    bool takes_either_way = flow->app_id == NIDSD_APP_DHCP || flow->app_id == NIDSD_APP_QUIC;
    return flow->annex->turned || (flow->app_id >= NIDSD_APP_FIRST && !takes_either_way);
}

/* For rules, whoever first sends TLS data in mid-stream is the server, whatever its port. */
static bool ports_know_better(const struct nidsd_flow *flow, enum nidsd_direction guess)
{
    return flow->app_id == NIDSD_APP_TLS && !flow->earlier_app_id && flow->tcp &&
           !flow->tcp->roles_known && is_service(IPPROTO_TCP, flow->tuple.ports[!guess]);
}

enum nidsd_direction nidsd_flow_originator(const struct nidsd_flow *flow)
{
    const struct nidsd_annex *annex = nidsd_annex_of(flow);
    if (!annex)
        return NIDSD_TO_SERVER;
    enum nidsd_direction guess = nidsd_annex_end(annex, annex->originator);
    if (guess == NIDSD_TO_SERVER || annex->roles_fixed || ports_know_better(flow, guess))
        return guess;
    return engine_knows_roles(flow) ? NIDSD_TO_SERVER : guess;
}
