/* TCP with its options, UDP, SCTP, ESP and ICMP. */
#include <netinet/tcp.h>

#include "output/sniffer/headers.h"

enum {
    TCP_SIZE = 20,
    SACK_BLOCK_SIZE = 8,
};

static void print_tcp_flags(struct nidsd_json *out, uint8_t flags)
{
    static const char *const names[] = { "FIN", "SYN", "RST", "PSH", "ACK", "URG", "ECE", "CWR" };
    const char *before = " ";
    for (size_t i = 0; i < NIDSD_COUNT_OF(names); i++) {
        if (flags >> i & 1) {
            nidsd_snort_print(out, "%s%s", before, names[i]);
            before = ",";
        }
    }
    if (!flags)
        nidsd_snort_print(out, " no-flags");
}

static void print_pairs(struct nidsd_json *out, const char *name, char between,
                        struct nidsd_cursor *value)
{
    nidsd_snort_print(out, "%s", name);
    while (value->left) {
        uint32_t first = nidsd_cursor_be32(value);
        nidsd_snort_print(out, " %u%c%u", first, between, nidsd_cursor_be32(value));
    }
}

static void print_tcp_option(struct nidsd_json *out, uint8_t kind, struct nidsd_cursor value)
{
    size_t length = value.left + 2;
    if (kind == TCPOPT_MAXSEG && length == TCPOLEN_MAXSEG)
        nidsd_snort_print(out, "mss %u", nidsd_cursor_be16(&value));
    else if (kind == TCPOPT_WINDOW && length == TCPOLEN_WINDOW)
        nidsd_snort_print(out, "wscale %u", nidsd_cursor_u8(&value));
    else if (kind == TCPOPT_SACK_PERMITTED && length == TCPOLEN_SACK_PERMITTED)
        nidsd_snort_print(out, "sack-ok");
    else if (kind == TCPOPT_SACK && value.left % SACK_BLOCK_SIZE == 0)
        print_pairs(out, "sack", '-', &value);
    else if (kind == TCPOPT_TIMESTAMP && length == TCPOLEN_TIMESTAMP)
        print_pairs(out, "timestamp", ' ', &value);
    else
        nidsd_snort_print(out, "kind %u len %zu", kind, length);
}

/* The decoder keeps only what the engine uses, and not their order, which tells systems apart. */
static void print_tcp_options(struct nidsd_json *out, struct nidsd_slice options)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(options);
    nidsd_sniff_label(out, "Options");
    for (const char *before = " "; cursor.left; before = ", ") {
        nidsd_snort_print(out, "%s", before);
        uint8_t kind = nidsd_cursor_u8(&cursor);
        if (kind == TCPOPT_EOL) {
            nidsd_snort_print(out, "eol");
            break;
        }
        if (kind == TCPOPT_NOP) {
            nidsd_snort_print(out, "nop");
            continue;
        }
        uint8_t length = nidsd_cursor_u8(&cursor);
        if (length < 2 || length - 2U > cursor.left) {
            nidsd_snort_print(out, "kind %u with a bad length", kind);
            break;
        }
        print_tcp_option(out, kind, nidsd_cursor_of(nidsd_cursor_take(&cursor, length - 2)));
    }
    nidsd_sniff_end_line(out);
}

static void print_ports(struct nidsd_json *out, const char *label,
                        const struct nidsd_packet *packet)
{
    nidsd_sniff_label(out, label);
    nidsd_snort_print(out, " %u -> %u", packet->tuple.ports[0], packet->tuple.ports[1]);
}

static void end_with_length(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    bool is_wrong = packet->tuple.protocol != IPPROTO_SCTP &&
                    nidsd_transport_checksum(packet) == NIDSD_CHECKSUM_WRONG;
    nidsd_snort_print(out, " len %zu%s\n", packet->payload.length, is_wrong ? " bad-checksum" : "");
}

static void print_tcp(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    const struct nidsd_tcp_header *tcp = &packet->tcp;
    print_ports(out, "TCP", packet);
    print_tcp_flags(out, tcp->flags);
    nidsd_snort_print(out, " seq %u ack %u win %u", tcp->seq, tcp->ack, tcp->window);
    if (tcp->urgent || (tcp->flags & NIDSD_TCP_URG))
        nidsd_snort_print(out, " urgent %u", tcp->urgent);
    end_with_length(out, packet);
    struct nidsd_slice header =
        nidsd_slice_first(packet->transport, packet->transport_header_length);
    if (header.length > TCP_SIZE)
        print_tcp_options(out, nidsd_slice_after(header, TCP_SIZE));
}

static const char *icmp_name(uint8_t protocol, uint8_t type)
{
    static const struct {
        uint8_t protocol;
        uint8_t type;
        const char *name;
    } known[] = {
        { IPPROTO_ICMP, 0, "echo reply" },
        { IPPROTO_ICMP, 3, "unreachable" },
        { IPPROTO_ICMP, 4, "source quench" },
        { IPPROTO_ICMP, 5, "redirect" },
        { IPPROTO_ICMP, 8, "echo request" },
        { IPPROTO_ICMP, 9, "router advertisement" },
        { IPPROTO_ICMP, 10, "router solicitation" },
        { IPPROTO_ICMP, 11, "time exceeded" },
        { IPPROTO_ICMP, 12, "parameter problem" },
        { IPPROTO_ICMP, 13, "timestamp request" },
        { IPPROTO_ICMP, 14, "timestamp reply" },
        { IPPROTO_ICMPV6, 1, "unreachable" },
        { IPPROTO_ICMPV6, 2, "packet too big" },
        { IPPROTO_ICMPV6, 3, "time exceeded" },
        { IPPROTO_ICMPV6, 4, "parameter problem" },
        { IPPROTO_ICMPV6, 128, "echo request" },
        { IPPROTO_ICMPV6, 129, "echo reply" },
        { IPPROTO_ICMPV6, 130, "listener query" },
        { IPPROTO_ICMPV6, 131, "listener report" },
        { IPPROTO_ICMPV6, 132, "listener done" },
        { IPPROTO_ICMPV6, 133, "router solicitation" },
        { IPPROTO_ICMPV6, 134, "router advertisement" },
        { IPPROTO_ICMPV6, 135, "neighbour solicitation" },
        { IPPROTO_ICMPV6, 136, "neighbour advertisement" },
        { IPPROTO_ICMPV6, 137, "redirect" },
        { IPPROTO_ICMPV6, 143, "listener report" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(known); i++) {
        if (known[i].protocol == protocol && known[i].type == type)
            return known[i].name;
    }
    return NULL;
}

static void print_quoted(struct nidsd_json *out, const struct nidsd_tuple *quoted)
{
    nidsd_sniff_label(out, "About");
    nidsd_snort_print(out, " ");
    nidsd_snort_protocol(out, quoted);
    for (unsigned side = 0; side < 2; side++) {
        nidsd_snort_print(out, "%s", side ? " -> " : " ");
        nidsd_sniff_address(out, quoted, side);
        nidsd_snort_print(out, ":%u", quoted->ports[side]);
    }
    nidsd_sniff_end_line(out);
}

static void print_icmp(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    const struct nidsd_icmp_header *icmp = &packet->icmp;
    const char *name = icmp_name(packet->tuple.protocol, icmp->type);
    nidsd_sniff_label(out, packet->tuple.protocol == IPPROTO_ICMP ? "ICMP" : "ICMPv6");
    nidsd_snort_print(out, " type %u code %u", icmp->type, icmp->code);
    if (name)
        nidsd_snort_print(out, " (%s)", name);
    if (icmp->has_id)
        nidsd_snort_print(out, " id %u seq %u", icmp->id, icmp->seq);
    if (icmp->mtu)
        nidsd_snort_print(out, " mtu %u", icmp->mtu);
    end_with_length(out, packet);
    if (packet->flags & NIDSD_PACKET_ICMP_ERROR)
        print_quoted(out, &packet->quoted);
}

void nidsd_sniff_transport(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    if (nidsd_packet_is(packet, IPPROTO_TCP)) {
        print_tcp(out, packet);
    } else if (packet->flags & NIDSD_PACKET_PORTS) {
        print_ports(out, packet->tuple.protocol == IPPROTO_UDP ? "UDP" : "SCTP", packet);
        end_with_length(out, packet);
    } else if (nidsd_packet_is_icmp(packet)) {
        print_icmp(out, packet);
    } else if (nidsd_packet_is(packet, IPPROTO_ESP)) {
        nidsd_sniff_label(out, "ESP");
        nidsd_snort_print(out, " spi 0x%08x\n", packet->esp_spi);
    }
}
