/* What the parts of the DNP3 preprocessor share. A transaction is one application fragment. */
#pragma once

#include "proto/dnp3/link.h"
#include "proto/dnp3/objects.h"
#include "proto/protocol.h"

enum {
    NIDSD_DNP3_FIELD_COUNT = 4,
    NIDSD_DNP3_STAGE_HEADER = 1,
    NIDSD_DNP3_STAGE_DONE = 2,
    NIDSD_DNP3_INDICATOR_COUNT = 16,
};

/* One that only carries an event has no header. */
struct nidsd_dnp3_tx {
    struct nidsd_tx head;
    struct nidsd_bytes fragment; /* from its control byte on */
    struct nidsd_dnp3_link link; /* of its first frame */
    bool has_header;
    bool is_response;
    bool is_logged;   /* its last segment came, or it grew too long to wait for that */
    bool has_objects; /* its last segment came */
    uint8_t sequence; /* of its latest segment */
    uint8_t control;
    uint8_t function;
    uint16_t indicators; /* the first byte is the high one */
};

extern const struct nidsd_field nidsd_dnp3_fields[NIDSD_DNP3_FIELD_COUNT];
/* From the highest bit. */
extern const char *const nidsd_dnp3_indicator_names[NIDSD_DNP3_INDICATOR_COUNT];

struct nidsd_dnp3_walk nidsd_dnp3_objects_of(const struct nidsd_parser *parser,
                                             const struct nidsd_dnp3_tx *tx);

bool nidsd_dnp3_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                         const struct nidsd_describe *how, struct nidsd_json *json);
