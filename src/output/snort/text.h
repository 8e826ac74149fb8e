/* The pieces that Snort's alert formats share. Their instance is a calendar. */
#pragma once

#include "output/common/calendar.h"
#include "output/format.h"

enum {
    NIDSD_SNORT_LONGEST_TEXT = 2048
};

/* Short texts only: headers' fields, not a rule's words. */
__attribute__((format(printf, 2, 3))) void nidsd_snort_print(struct nidsd_json *out,
                                                             const char *format, ...);
/* Text from a rule, with nothing that a terminal would obey. */
void nidsd_snort_printable(struct nidsd_json *out, struct nidsd_slice text);
/* "11/14-22:13:20.000000" */
void nidsd_snort_time(struct nidsd_json *out, struct nidsd_calendar *calendar, uint64_t time_ns);
void nidsd_snort_address(struct nidsd_json *out, const struct nidsd_tuple *tuple, unsigned side);
/* "TCP", or "PROTO:253" */
void nidsd_snort_protocol(struct nidsd_json *out, const struct nidsd_tuple *tuple);
/* "***AP***" */
void nidsd_snort_tcp_flags(struct nidsd_json *out, uint8_t flags);
/* "[**] [1:2:3] message [**]" */
void nidsd_snort_title(struct nidsd_json *out, const struct nidsd_rule_info *rule);
/* "[Classification: text] [Priority: 1] ", the first only if the rule has one. */
void nidsd_snort_class(struct nidsd_json *out, const struct nidsd_rule_info *rule);
/* "10.0.0.1:5 -> 10.0.0.2:6", with the ports only if the packet has them. */
void nidsd_snort_ends(struct nidsd_json *out, const struct nidsd_packet *packet);

/* A pseudo-packet has its tuple, but no headers. */
static inline bool nidsd_snort_has_headers(const struct nidsd_packet *packet)
{
    return packet->tuple.ip_version && !(packet->flags & NIDSD_PACKET_PSEUDO);
}

void *nidsd_snort_open(const struct nidsd_list_item *section, const struct nidsd_ruleset *ruleset,
                       struct nidsd_worker *worker, struct nidsd_error *err);
