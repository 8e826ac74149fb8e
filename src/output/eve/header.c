/* The members that say which packet and flow a record is about. */
#include <stdio.h>

#include "base/hex.h"
#include "decode/decode.h"
#include "flow/tcp.h"
#include "output/common/community_id.h"
#include "output/common/names.h"
#include "output/eve/eve.h"
#include "rows/uid.h"

enum {
    MAC_LENGTH = 6
};

bool nidsd_eve_interfaces_init(struct nidsd_eve *eve, const struct nidsd_settings *settings)
{
    for (unsigned number = 1; number <= UINT8_MAX; number++) {
        char key[sizeof("capture.interfaces.255")];
        snprintf(key, sizeof(key), "capture.interfaces.%u", number);
        const char *name = nidsd_settings_lookup(settings, key);
        if (name)
            nidsd_json_text(&eve->interfaces, "in_iface", name);
        eve->interface_ends[number] = eve->interfaces.length;
    }
    return !eve->interfaces.failed;
}

void nidsd_eve_interface(const struct nidsd_eve *eve, uint8_t number, struct nidsd_json *json)
{
    if (number == 0)
        return;
    size_t start = eve->interface_ends[number - 1];
    if (eve->interface_ends[number] > start)
        nidsd_json_raw(json, eve->interfaces.data + start, eve->interface_ends[number] - start);
}

void nidsd_eve_ends_of(const struct nidsd_tuple *tuple, bool reversed, struct nidsd_eve_ends *ends)
{
    uint8_t protocol = tuple->protocol;
    ends->has_ports =
        protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_SCTP;
    ends->reversed = reversed;
    for (unsigned side = 0; side < 2; side++) {
        const struct nidsd_address *address = &tuple->addresses[side ^ reversed];
        ends->lengths[side] = nidsd_address_text(ends->addresses[side], address, tuple->ip_version);
        ends->ports[side] = tuple->ports[side ^ reversed];
    }
}

void nidsd_eve_addresses(const struct nidsd_eve_ends *ends, struct nidsd_json *json)
{
    nidsd_eve_plain(json, "src_ip", ends->addresses[0], ends->lengths[0]);
    if (ends->has_ports)
        nidsd_json_number(json, "src_port", ends->ports[0]);
    nidsd_eve_plain(json, "dest_ip", ends->addresses[1], ends->lengths[1]);
    if (ends->has_ports)
        nidsd_json_number(json, "dest_port", ends->ports[1]);
}

void nidsd_eve_protocol(uint8_t protocol, struct nidsd_json *json)
{
    const char *name = nidsd_ip_protocol_name(protocol);
    if (name) {
        nidsd_eve_word(json, "proto", name);
        return;
    }
    const char digits[] = { (char)('0' + protocol / 100), (char)('0' + protocol / 10 % 10),
                            (char)('0' + protocol % 10) };
    nidsd_eve_plain(json, "proto", digits, sizeof(digits));
}

void nidsd_eve_vlans(const uint16_t *vlans, size_t count, struct nidsd_json *json)
{
    if (count == 0)
        return;
    nidsd_json_array(json, "vlan");
    for (size_t i = 0; i < count; i++)
        nidsd_json_number(json, NULL, vlans[i]);
    nidsd_json_end_array(json);
}

void nidsd_eve_community_id(struct nidsd_eve *eve, const struct nidsd_flow *flow,
                            struct nidsd_json *json)
{
    if (!eve->community_id || !flow)
        return;
    char text[NIDSD_COMMUNITY_ID_LENGTH];
    nidsd_community_id_text(eve->community_seed, flow, text);
    nidsd_eve_plain(json, "community_id", text, sizeof(text));
}

void nidsd_eve_flow_ids(const struct nidsd_eve *eve, const struct nidsd_flow *flow,
                        struct nidsd_json *json)
{
    nidsd_json_number(json, "flow_id", nidsd_flow_id(flow));
    if (flow->tcp && flow->tcp->has_parent)
        nidsd_json_number(json, "parent_id", flow->tcp->parent_id);
    if (nidsd_worker_shows_uids(eve->worker)) {
        struct nidsd_uid uid = nidsd_flow_uid(flow);
        nidsd_eve_plain(json, "uid", uid.text, sizeof(uid.text));
    }
}

/* Whether the packet is a frame as it was captured. */
static bool is_from_wire(const struct nidsd_packet *packet)
{
    return !packet->parent && !(packet->flags & (NIDSD_PACKET_REASSEMBLED | NIDSD_PACKET_PSEUDO));
}

static const char *packet_source(const struct nidsd_packet *packet)
{
    const struct nidsd_packet *outer = packet->parent;
    if (packet->flags & NIDSD_PACKET_MID_FLOW)
        return "stream (detect/log)";
    if (packet->flags & NIDSD_PACKET_PSEUDO)
        return "stream (flow timeout)";
    if (packet->flags & NIDSD_PACKET_REASSEMBLED)
        return "defrag";
    if (!outer)
        return "wire/pcap";
    if (outer->tuple.protocol == IPPROTO_GRE)
        return "gre tunnel";
    if (outer->tuple.protocol != IPPROTO_UDP)
        return outer->tuple.ip_version == 4 ? "ipv4 tunnel" : "ipv6 tunnel";
    if (outer->tunnel == NIDSD_TUNNEL_TEREDO)
        return "teredo tunnel";
    return outer->flags & NIDSD_PACKET_GENEVE ? "geneve encapsulation" : "vxlan encapsulation";
}

static void write_mac(const char *key, const uint8_t *mac, struct nidsd_json *json)
{
    char text[3 * MAC_LENGTH];
    size_t length = nidsd_hex_encode(text, nidsd_slice_of(mac, MAC_LENGTH), NIDSD_HEX_COLONS);
    nidsd_eve_plain(json, key, text, length);
}

static void write_ethernet(const uint8_t *header, bool reversed, struct nidsd_json *json)
{
    const uint8_t *type = header + 2 * MAC_LENGTH;
    nidsd_json_object(json, "ether");
    nidsd_json_number(json, "ether_type", type[0] << 8 | type[1]);
    write_mac("src_mac", header + (reversed ? 0 : MAC_LENGTH), json);
    write_mac("dest_mac", header + (reversed ? MAC_LENGTH : 0), json);
    nidsd_json_end_object(json);
}

void nidsd_eve_header(struct nidsd_eve *eve, const struct nidsd_event *event, const char *type,
                      const struct nidsd_eve_ends *ends, struct nidsd_json *json)
{
    const struct nidsd_packet *packet = event->packet;
    nidsd_json_object(json, NULL);
    nidsd_eve_time(eve, "timestamp", event->time_ns, json);
    if (event->flow)
        nidsd_eve_flow_ids(eve, event->flow, json);
    if (packet->frame)
        nidsd_eve_interface(eve, packet->frame->interface, json);
    else if (event->flow)
        nidsd_eve_interface(eve, event->flow->interface, json);
    if (packet->frame && packet->frame->number && is_from_wire(packet))
        nidsd_json_number(json, "pcap_cnt", packet->frame->number);
    nidsd_eve_word(json, "event_type", type);
    nidsd_eve_vlans(packet->vlans, packet->vlan_count, json);
    if (packet->tuple.ip_version) {
        nidsd_eve_addresses(ends, json);
        nidsd_eve_protocol(packet->tuple.protocol, json);
        nidsd_json_number(json, "ip_v", packet->tuple.ip_version);
    }
    if (nidsd_packet_is_icmp(packet)) {
        nidsd_json_number(json, "icmp_type", packet->icmp.type);
        nidsd_json_number(json, "icmp_code", packet->icmp.code);
    }
    nidsd_eve_word(json, "pkt_src", packet_source(packet));
    if (eve->variables)
        nidsd_eve_variables(event, json);
    if (eve->ethernet && packet->ethernet)
        write_ethernet(packet->ethernet, ends->reversed, json);
    if (eve->community_id && event->flow) {
        char id[NIDSD_COMMUNITY_ID_LENGTH];
        nidsd_community_id_of_packet(eve->community_seed, event->flow, packet, id);
        nidsd_eve_plain(json, "community_id", id, sizeof(id));
    }
}

void nidsd_eve_footer(const struct nidsd_eve *eve, struct nidsd_json *json)
{
    if (*eve->host)
        nidsd_json_text(json, "host", eve->host);
    nidsd_json_end_record(json);
}

void nidsd_eve_tunnel(const struct nidsd_packet *packet, struct nidsd_json *json)
{
    if (!packet->parent && !(packet->flags & NIDSD_PACKET_REASSEMBLED))
        return;
    const struct nidsd_packet *root = packet;
    while (root->parent)
        root = root->parent;

    /* The frame of a reassembled packet held a fragment, which has no ports. */
    struct nidsd_eve_ends ends;
    nidsd_eve_ends_of(&root->tuple, false, &ends);
    if (root->flags & NIDSD_PACKET_REASSEMBLED)
        ends.ports[0] = ends.ports[1] = 0;
    ends.has_ports = true;

    nidsd_json_object(json, "tunnel");
    nidsd_eve_addresses(&ends, json);
    nidsd_eve_protocol(root->tuple.protocol, json);
    nidsd_json_number(json, "depth", packet->depth);
    if (root->frame && root->frame->number)
        nidsd_json_number(json, "pcap_cnt", root->frame->number);
    nidsd_eve_word(json, "pkt_src", "wire/pcap");
    nidsd_json_end_object(json);
}

void nidsd_eve_packet(const struct nidsd_packet *packet, size_t limit, struct nidsd_json *json)
{
    if (packet->bytes.length == 0)
        return;
    unsigned link_type = NIDSD_LINK_RAW_BSD;
    if (is_from_wire(packet))
        link_type = packet->frame->link_type;
    else if (packet->ethernet == packet->bytes.data)
        link_type = NIDSD_LINK_ETHERNET;

    nidsd_json_base64(json, "packet", nidsd_slice_first(packet->bytes, limit));
    nidsd_json_object(json, "packet_info");
    nidsd_json_number(json, "linktype", link_type);
    const char *name = nidsd_link_type_name(link_type);
    if (name)
        nidsd_eve_word(json, "linktype_name", name);
    nidsd_json_end_object(json);
}
