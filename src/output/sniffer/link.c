/* What lies below IP: the link, VLANs, MPLS and ARP. */
#include <net/ethernet.h>
#include <net/if_arp.h>

#include "output/sniffer/headers.h"

enum {
    IPV4_ADDRESS_SIZE = 4,
    LARGEST_802_3_LENGTH = 1500,
    LABELS_SHOWN = 16,
};

static const char *link_name(uint16_t link_type)
{
    switch (link_type) {
    case NIDSD_LINK_NULL:
    case NIDSD_LINK_LOOP:
        return "loopback";
    case NIDSD_LINK_PPP:
    case NIDSD_LINK_PPP_HDLC:
        return "PPP";
    case NIDSD_LINK_PPPOE:
        return "PPPoE";
    case NIDSD_LINK_CISCO_HDLC:
        return "Cisco HDLC";
    case NIDSD_LINK_LINUX_SLL:
    case NIDSD_LINK_LINUX_SLL2:
        return "Linux cooked";
    case NIDSD_LINK_RAW:
    case NIDSD_LINK_RAW_BSD:
    case NIDSD_LINK_RAW_OPENBSD:
    case NIDSD_LINK_IPV4:
    case NIDSD_LINK_IPV6:
        return "raw IP";
    default:
        return "not supported";
    }
}

static void print_mac(struct nidsd_json *out, const char *before, const uint8_t *mac)
{
    nidsd_snort_print(out, " %s%02x:%02x:%02x:%02x:%02x:%02x", before, mac[0], mac[1], mac[2],
                      mac[3], mac[4], mac[5]);
}

static void print_ipv4(struct nidsd_json *out, const char *before, const uint8_t *address)
{
    nidsd_snort_print(out, " %s%u.%u.%u.%u", before, address[0], address[1], address[2],
                      address[3]);
}

static void print_ethernet(struct nidsd_json *out, const uint8_t *header)
{
    struct nidsd_cursor type = { .pos = header + 2 * ETH_ALEN, .left = 2 };
    nidsd_sniff_label(out, "Ethernet");
    print_mac(out, "", header + ETH_ALEN);
    print_mac(out, "-> ", header);
    uint16_t number = nidsd_cursor_be16(&type);
    if (number <= LARGEST_802_3_LENGTH)
        nidsd_snort_print(out, " 802.3 len %u\n", number);
    else
        nidsd_snort_print(out, " type 0x%04x\n", number);
}

static void print_mpls(struct nidsd_json *out, struct nidsd_slice stack)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(stack);
    for (size_t i = 0; cursor.left && i < LABELS_SHOWN; i++) {
        uint32_t entry = nidsd_cursor_be32(&cursor);
        nidsd_sniff_label(out, "MPLS");
        nidsd_snort_print(out, " label %u class %u ttl %u%s\n", entry >> 12, entry >> 9 & 7,
                          entry & 0xff, cursor.left && i + 1 == LABELS_SHOWN ? ", and more" : "");
    }
}

static void print_arp(struct nidsd_json *out, struct nidsd_slice bytes)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    uint16_t hardware = nidsd_cursor_be16(&cursor);
    uint16_t protocol = nidsd_cursor_be16(&cursor);
    uint8_t mac_size = nidsd_cursor_u8(&cursor);
    uint8_t address_size = nidsd_cursor_u8(&cursor);
    uint16_t operation = nidsd_cursor_be16(&cursor);
    const uint8_t *sender_mac = nidsd_cursor_take(&cursor, mac_size).data;
    const uint8_t *sender = nidsd_cursor_take(&cursor, address_size).data;
    nidsd_cursor_skip(&cursor, mac_size);
    const uint8_t *target = nidsd_cursor_take(&cursor, address_size).data;
    bool is_usual =
        protocol == ETHERTYPE_IP && mac_size == ETH_ALEN && address_size == IPV4_ADDRESS_SIZE;

    nidsd_sniff_label(out, "ARP");
    if (cursor.failed) {
        nidsd_snort_print(out, " cut short");
    } else if (is_usual && operation == ARPOP_REQUEST) {
        print_ipv4(out, "who has ", target);
        print_ipv4(out, "tell ", sender);
        print_mac(out, "at ", sender_mac);
    } else if (is_usual && operation == ARPOP_REPLY) {
        print_ipv4(out, "", sender);
        print_mac(out, "is at ", sender_mac);
    } else {
        nidsd_snort_print(out, " operation %u hardware %u protocol 0x%04x", operation, hardware,
                          protocol);
    }
    nidsd_sniff_end_line(out);
}

void nidsd_sniff_link(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    uint16_t link_type = packet->frame->link_type;
    if (!packet->parent && link_type != NIDSD_LINK_ETHERNET) {
        nidsd_sniff_label(out, "Link");
        nidsd_snort_print(out, " type %u (%s)\n", link_type, link_name(link_type));
    }
    /* A pseudowire's labels come before its Ethernet header, which is the one that is kept. */
    struct nidsd_slice labels = nidsd_packet_mpls(packet);
    bool labels_first = labels.length && packet->ethernet && labels.data < packet->ethernet;
    if (labels_first)
        print_mpls(out, labels);
    if (packet->ethernet)
        print_ethernet(out, packet->ethernet);
    for (size_t i = 0; i < packet->vlan_count; i++) {
        nidsd_sniff_label(out, "VLAN");
        nidsd_snort_print(out, " %u\n", packet->vlans[i]);
    }
    if (!labels_first)
        print_mpls(out, labels);
    if (packet->ethertype == ETHERTYPE_ARP) {
        print_arp(out, packet->inner);
    } else if (packet->ethertype > LARGEST_802_3_LENGTH) {
        nidsd_sniff_label(out, "Other");
        nidsd_snort_print(out, " type 0x%04x len %zu\n", packet->ethertype, packet->inner.length);
    }
}
