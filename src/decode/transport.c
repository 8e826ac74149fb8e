/* TCP, UDP, SCTP and ESP. */
#include "decode/fields.h"

enum {
    SCTP_SIZE = 12,
    ESP_SIZE = 8,

    OPTION_EOL = 0,
    OPTION_NOP = 1,
    OPTION_MSS = 2,
    OPTION_WSCALE = 3,
    OPTION_SACK_OK = 4,
    OPTION_SACK = 5,
    OPTION_TIMESTAMP = 8,
    OPTION_MD5 = 19,
    OPTION_AUTHENTICATION = 29,
    OPTION_FAST_OPEN = 34,
    OPTION_EXPERIMENT_1 = 253,
    OPTION_EXPERIMENT_2 = 254,

    FAST_OPEN_EXPERIMENT_ID = 0xf989,
    MAX_WSCALE = 14,
};

/* True if the option has a right length and is the first of its kind. */
static bool accept_option(struct nidsd_packet *packet, enum nidsd_tcp_option option,
                          bool right_length)
{
    if (!right_length) {
        nidsd_packet_raise(packet, NIDSD_DECODE_TCP_OPT_INVALID_LEN);
        return false;
    }
    if (packet->tcp.options & option) {
        nidsd_packet_raise(packet, NIDSD_DECODE_TCP_OPT_DUPLICATE);
        return false;
    }
    packet->tcp.options |= option;
    return true;
}

static void decode_wscale(struct nidsd_packet *packet, uint8_t shift)
{
    if (shift > MAX_WSCALE)
        nidsd_packet_raise(packet, NIDSD_DECODE_TCP_OPT_WSCALE_OVER_MAX);
    packet->tcp.wscale = nidsd_min(shift, MAX_WSCALE);
}

/* Fast Open used the experimental kinds before it had its own. */
static void decode_experiment(struct nidsd_packet *packet, struct nidsd_cursor value)
{
    if (value.left != 2 && value.left != 10)
        nidsd_packet_raise(packet, NIDSD_DECODE_TCP_OPT_INVALID_LEN);
    else if (nidsd_cursor_be16(&value) == FAST_OPEN_EXPERIMENT_ID)
        accept_option(packet, NIDSD_TCP_HAS_FAST_OPEN, true);
}

static void decode_signature(struct nidsd_decoding *d, bool right_length)
{
    if (right_length)
        d->packet->tcp.options |= NIDSD_TCP_HAS_SIGNATURE;
    else
        nidsd_decode_flaw(d, NIDSD_DECODE_TCP_OPT_INVALID_LEN);
}

static void decode_option(struct nidsd_decoding *d, uint8_t kind, struct nidsd_cursor value)
{
    struct nidsd_packet *packet = d->packet;
    size_t length = value.left;
    switch (kind) {
    case OPTION_MSS:
        if (accept_option(packet, NIDSD_TCP_HAS_MSS, length == 2))
            packet->tcp.mss = nidsd_cursor_be16(&value);
        break;
    case OPTION_WSCALE:
        if (accept_option(packet, NIDSD_TCP_HAS_WSCALE, length == 1))
            decode_wscale(packet, nidsd_cursor_u8(&value));
        break;
    case OPTION_SACK_OK:
        accept_option(packet, NIDSD_TCP_HAS_SACK_OK, length == 0);
        break;
    case OPTION_SACK:
        accept_option(packet, NIDSD_TCP_HAS_SACK, length % 8 == 0);
        break;
    case OPTION_TIMESTAMP:
        if (accept_option(packet, NIDSD_TCP_HAS_TIMESTAMP, length == 8)) {
            packet->tcp.ts_value = nidsd_cursor_be32(&value);
            packet->tcp.ts_echo = nidsd_cursor_be32(&value);
        }
        break;
    case OPTION_FAST_OPEN:
        accept_option(packet, NIDSD_TCP_HAS_FAST_OPEN, length % 2 == 0 && length <= 16);
        break;
    case OPTION_EXPERIMENT_1:
    case OPTION_EXPERIMENT_2:
        decode_experiment(packet, value);
        break;
    case OPTION_MD5:
        decode_signature(d, length == 16);
        break;
    case OPTION_AUTHENTICATION:
        decode_signature(d, length >= 2);
        break;
    default:
        break;
    }
}

/* Hosts accept a segment whose options are broken, so it stays a segment. */
static __attribute__((noinline)) void decode_options(struct nidsd_decoding *d,
                                                     struct nidsd_slice bytes)
{
    struct nidsd_cursor options = nidsd_cursor_of(bytes);
    while (options.left) {
        uint8_t kind = nidsd_cursor_u8(&options);
        if (kind == OPTION_NOP)
            continue;
        if (kind == OPTION_EOL || options.left == 0)
            return;
        uint8_t size = nidsd_cursor_u8(&options);
        if (size < 2 || size - 2U > options.left) {
            nidsd_decode_flaw(d, NIDSD_DECODE_TCP_OPT_INVALID_LEN);
            return;
        }
        decode_option(d, kind, nidsd_cursor_of(nidsd_cursor_take(&options, size - 2)));
    }
}

void nidsd_decode_tcp(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_TCP]++;
    if (bytes.length < NIDSD_TCP_SIZE) {
        nidsd_decode_reject(d, NIDSD_DECODE_TCP_PKT_TOO_SMALL);
        return;
    }
    /* These two events look swapped, but are raised as Suricata raises them. */
    size_t header_size = nidsd_tcp_header_size(bytes.data);
    if (header_size < NIDSD_TCP_SIZE)
        nidsd_decode_reject(d, NIDSD_DECODE_TCP_INVALID_OPTLEN);
    else if (header_size > bytes.length)
        nidsd_decode_reject(d, NIDSD_DECODE_TCP_HLEN_TOO_SMALL);
    else if (!nidsd_fields_tcp(d->packet, bytes, header_size))
        decode_options(d, nidsd_slice_after(nidsd_slice_first(bytes, header_size), NIDSD_TCP_SIZE));
}

void nidsd_decode_udp(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    struct nidsd_packet *packet = d->packet;
    d->counters[NIDSD_COUNTER_UDP]++;
    if (bytes.length < NIDSD_UDP_SIZE) {
        nidsd_decode_reject(d, NIDSD_DECODE_UDP_HLEN_TOO_SMALL);
        return;
    }
    size_t length = nidsd_udp_length(bytes.data);
    if (length < NIDSD_UDP_SIZE) {
        nidsd_decode_reject(d, NIDSD_DECODE_UDP_LEN_INVALID);
        return;
    }
    if (length > bytes.length && packet->skipped != NIDSD_SKIP_TRUNCATED) {
        nidsd_decode_reject(d, NIDSD_DECODE_UDP_PKT_TOO_SMALL);
        return;
    }
    nidsd_fields_ports(packet, nidsd_slice_first(bytes, length), NIDSD_UDP_SIZE);
    if (nidsd_decode_tunnel_ports(d->decoder, packet->tuple.ports[0], packet->tuple.ports[1]))
        nidsd_decode_udp_tunnel(d);
}

void nidsd_decode_sctp(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_SCTP]++;
    if (bytes.length < SCTP_SIZE) {
        nidsd_decode_reject(d, NIDSD_DECODE_SCTP_PKT_TOO_SMALL);
        return;
    }
    nidsd_fields_ports(d->packet, bytes, SCTP_SIZE);
}

void nidsd_decode_esp(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_ESP]++;
    if (!nidsd_decode_enter(d))
        return;
    if (bytes.length < ESP_SIZE) {
        nidsd_decode_reject(d, NIDSD_DECODE_ESP_PKT_TOO_SMALL);
        return;
    }
    struct nidsd_cursor header = nidsd_cursor_of(bytes);
    d->packet->esp_spi = nidsd_cursor_be32(&header);
    d->packet->flags |= NIDSD_PACKET_TRANSPORT;
    d->packet->transport_header_length = ESP_SIZE;
    d->packet->payload = nidsd_slice_after(bytes, ESP_SIZE);
}
