/* The anomalies that have a plain counterpart among Zeek's weirds. */
#include "rows/makers/weird/weird.h"

static const struct counterpart {
    const char *source; /* NULL for the decoder's events, whose names have theirs */
    const char *event;
    const char *name;
} counterparts[] = {
    { NULL, "ethernet.pkt_too_small", "truncated_ethernet_frame" },
    { NULL, "vlan.header_too_small", "truncated_VLAN_header" },
    { NULL, "ipv4.pkt_too_small", "truncated_IP" },
    { NULL, "ipv4.trunc_pkt", "truncated_IP" },
    { NULL, "ipv6.pkt_too_small", "truncated_IP" },
    { NULL, "ipv6.trunc_pkt", "truncated_IPv6" },
    { NULL, "ipv4.hlen_too_small", "IPv4_min_header_size" },
    { NULL, "ipv4.iplen_smaller_than_hlen", "invalid_IP_header_size" },
    { NULL, "ipv4.wrong_ip_version", "unknown_ip_version" },
    { NULL, "ipv6.wrong_ip_version", "unknown_ip_version" },
    { NULL, "ipraw.invalid_ip_version", "unknown_ip_version" },
    { NULL, "ipv4.frag_overlap", "fragment_overlap" },
    { NULL, "ipv6.frag_overlap", "fragment_overlap" },
    { NULL, "ipv4.frag_pkt_too_large", "excessively_large_fragment" },
    { NULL, "ipv6.frag_pkt_too_large", "excessively_large_fragment" },
    { NULL, "ipv6.rh_type_0", "routing0_hdr" },
    { NULL, "ipv6.ipv4_in_ipv6_too_small", "truncated_inner_IP" },
    { NULL, "ipv6.ipv6_in_ipv6_too_small", "truncated_inner_IP" },
    { NULL, "ipv6.ipv4_in_ipv6_wrong_version", "invalid_inner_IP_version" },
    { NULL, "ipv6.ipv6_in_ipv6_wrong_version", "invalid_inner_IP_version" },
    { NULL, "gre.pkt_too_small", "truncated_GRE" },
    { NULL, "gre.wrong_version", "unknown_gre_version" },
    { NULL, "too_many_layers", "exceeded_tunnel_max_depth" },
    { NULL, "tcp.pkt_too_small", "truncated_header" },
    { NULL, "udp.hlen_too_small", "truncated_header" },
    { NULL, "icmpv4.pkt_too_small", "truncated_header" },
    { NULL, "icmpv6.pkt_too_small", "truncated_header" },
    { NULL, "tcp.hlen_too_small", "bad_TCP_header_len" },
    { NULL, "tcp.opt_wscale_over_max", "TCP_scale_range" },
    { NULL, "udp.pkt_too_small", "UDP_datagram_length_mismatch" },
    { NULL, "udp.hlen_invalid", "UDP_datagram_length_mismatch" },
    { NULL, "udp.len_invalid", "UDP_datagram_length_mismatch" },
    { "TCP", "3whs_synack_with_wrong_ack", "bad_SYN_ack" },
    { "TCP", "3whs_syn_resend_diff_seq_on_syn_recv", "SYN_seq_jump" },
    { "TCP", "3whs_synack_resend_with_diff_seq", "SYN_seq_jump" },
    { "TCP", "est_syn_resend", "SYN_inside_connection" },
    { "TCP", "est_syn_resend_diff_seq", "SYN_inside_connection" },
    { "TCP", "est_syn_toclient", "SYN_inside_connection" },
    { "TCP", "shutdown_syn_resend", "SYN_after_close" },
    { "TCP", "suspected_rst_inject", "data_after_reset" },
    { "HTTP", "request_line_invalid", "bad_HTTP_request" },
    { "HTTP", "response_invalid_status", "bad_HTTP_reply" },
    { "HTTP", "response_invalid_protocol", "bad_HTTP_version" },
    { "HTTP", "unable_to_match_response_to_request", "unmatched_HTTP_reply" },
    { "HTTP", "invalid_request_chunk_len", "HTTP_bad_chunk_size" },
    { "HTTP", "invalid_response_chunk_len", "HTTP_bad_chunk_size" },
    { "HTTP", "duplicate_content_length_field_in_request", "repeated_HTTP_content_length" },
    { "HTTP", "duplicate_content_length_field_in_response", "repeated_HTTP_content_length" },
    { "HTTP", "gzip_decompression_failed", "inflate_failed" },
    { "DNS", "invalid_opcode", "DNS_unknown_opcode" },
    { "DNS", "name_too_long", "DNS_NAME_too_long" },
    { "SSH", "invalid_banner", "malformed_ssh_identification" },
};

const char *nidsd_weird_name(const char *source, const char *event)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(counterparts); i++) {
        const struct counterpart *known = &counterparts[i];
        if (strcmp(known->event, event) == 0 &&
            (!known->source || strcmp(known->source, source) == 0))
            return known->name;
    }
    return NULL;
}
