/* The lines for one level of a frame. Each of the first four writes whole lines, or nothing. */
#pragma once

#include "base/cursor.h"
#include "decode/decode.h"
#include "output/snort/text.h"

void nidsd_sniff_link(struct nidsd_json *out, const struct nidsd_packet *packet);
void nidsd_sniff_network(struct nidsd_json *out, const struct nidsd_packet *packet);
void nidsd_sniff_transport(struct nidsd_json *out, const struct nidsd_packet *packet);
void nidsd_sniff_tunnel(struct nidsd_json *out, const struct nidsd_packet *packet);

/* IPv6 in its short form. */
void nidsd_sniff_address(struct nidsd_json *out, const struct nidsd_tuple *tuple, unsigned side);

/* Begins a line. */
static inline void nidsd_sniff_label(struct nidsd_json *out, const char *label)
{
    nidsd_snort_print(out, "  %-8s", label);
}

static inline void nidsd_sniff_end_line(struct nidsd_json *out)
{
    nidsd_json_raw(out, "\n", 1);
}
