/* weird rows, from the engine's anomalies. Call these only while they are wanted. */
#pragma once

#include "rows/maker.h"

/* Those of its headers, and bits of enum nidsd_stream_event and enum nidsd_detection_event. */
void nidsd_weird_packet(struct nidsd_rows *rows, struct nidsd_flow *flow,
                        const struct nidsd_packet *packet, uint64_t stream_events,
                        uint64_t detection_events);
/* By its position in the list of the flow's protocol. */
void nidsd_weird_parser_event(struct nidsd_rows *rows, struct nidsd_flow *flow,
                              const struct nidsd_packet *packet, unsigned event);

/* weird_names.c. Zeek's name for an event of that source, such as "TCP"; NULL if it has none. */
const char *nidsd_weird_name(const char *source, const char *event);
