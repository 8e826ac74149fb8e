/* IP, and the tunnels that it carries. */
#include <arpa/inet.h>

#include "output/sniffer/headers.h"

enum {
    GRE_HAS_CHECKSUM_FIELD = 0xc000,
    GRE_HAS_KEY = 0x2000,
};

void nidsd_sniff_address(struct nidsd_json *out, const struct nidsd_tuple *tuple, unsigned side)
{
    char text[INET6_ADDRSTRLEN];
    if (tuple->ip_version == 6 &&
        inet_ntop(AF_INET6, tuple->addresses[side].bytes, text, sizeof(text)))
        nidsd_json_raw(out, text, strlen(text));
    else
        nidsd_snort_address(out, tuple, side);
}

static void print_ipv4_options(struct nidsd_json *out, unsigned options)
{
    /* In the order of enum nidsd_ipv4_option. */
    static const char *const names[] = { "eol",  "nop",  "rr",   "ts",    "sec",
                                         "esec", "lsrr", "ssrr", "satid", "other" };
    const char *before = " options ";
    for (size_t i = 0; i < NIDSD_COUNT_OF(names); i++) {
        if (options >> i & 1) {
            nidsd_snort_print(out, "%s%s", before, names[i]);
            before = ",";
        }
    }
}

static void print_ipv4_fields(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    struct nidsd_cursor header = nidsd_cursor_of(nidsd_slice_after(packet->ip_header, 2));
    nidsd_snort_print(out, " ttl %u tos 0x%02x id %u len %u%s%s", packet->ttl, packet->tos,
                      packet->ip_id, nidsd_cursor_be16(&header),
                      packet->flags & NIDSD_PACKET_DONT_FRAGMENT ? " DF" : "",
                      packet->flags & NIDSD_PACKET_RESERVED_BIT ? " reserved-bit" : "");
    print_ipv4_options(out, packet->ipv4_options);
    if (!nidsd_ipv4_checksum_valid(packet))
        nidsd_snort_print(out, " bad-checksum");
}

static void print_ipv6_fields(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    struct nidsd_cursor header = nidsd_cursor_of(packet->ip_header);
    uint32_t first = nidsd_cursor_be32(&header);
    nidsd_snort_print(out, " hops %u class 0x%02x label 0x%05x len %u", packet->ttl,
                      first >> 20 & 0xff, first & 0xfffff, nidsd_cursor_be16(&header));
    if (packet->ip_header.length > NIDSD_IPV6_SIZE)
        nidsd_snort_print(out, " extensions %zu", packet->ip_header.length - NIDSD_IPV6_SIZE);
}

void nidsd_sniff_network(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    const struct nidsd_tuple *tuple = &packet->tuple;
    if (!tuple->ip_version)
        return;
    nidsd_sniff_label(out, tuple->ip_version == 4 ? "IPv4" : "IPv6");
    nidsd_snort_print(out, " ");
    nidsd_sniff_address(out, tuple, 0);
    nidsd_snort_print(out, " -> ");
    nidsd_sniff_address(out, tuple, 1);
    nidsd_snort_print(out, " proto %u", tuple->protocol);
    if (tuple->ip_version == 4)
        print_ipv4_fields(out, packet);
    else
        print_ipv6_fields(out, packet);
    nidsd_sniff_end_line(out);
    if (packet->flags & NIDSD_PACKET_FRAGMENT) {
        nidsd_sniff_label(out, "Fragment");
        nidsd_snort_print(out, " id %u offset %u len %zu %s\n", packet->ip_id,
                          packet->fragment_offset, packet->transport.length,
                          packet->flags & NIDSD_PACKET_MORE_FRAGMENTS ? "more" : "last");
    }
}

static void print_gre(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(packet->transport);
    uint16_t flags = nidsd_cursor_be16(&cursor);
    nidsd_snort_print(out, " GRE type 0x%04x", nidsd_cursor_be16(&cursor));
    nidsd_cursor_skip(&cursor, flags & GRE_HAS_CHECKSUM_FIELD ? 4 : 0);
    if (flags & GRE_HAS_KEY)
        nidsd_snort_print(out, " key %u", nidsd_cursor_be32(&cursor));
    if (packet->tunnel == NIDSD_TUNNEL_ERSPAN || packet->tunnel == NIDSD_TUNNEL_ERSPAN_1)
        nidsd_snort_print(out, " ERSPAN");
}

void nidsd_sniff_tunnel(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    if (packet->tunnel == NIDSD_TUNNEL_NONE)
        return;
    nidsd_sniff_label(out, "Tunnel");
    if (packet->tunnel == NIDSD_TUNNEL_TEREDO) {
        nidsd_snort_print(out, " Teredo");
    } else if (packet->tuple.protocol == IPPROTO_UDP) {
        struct nidsd_cursor network = nidsd_cursor_of(nidsd_slice_after(packet->payload, 4));
        nidsd_snort_print(out, " %s vni %u",
                          packet->flags & NIDSD_PACKET_GENEVE ? "Geneve" : "VXLAN",
                          nidsd_cursor_be24(&network));
    } else if (packet->tuple.protocol == IPPROTO_GRE) {
        print_gre(out, packet);
    } else {
        nidsd_snort_print(out, " IP in IP");
    }
    nidsd_sniff_end_line(out);
}
