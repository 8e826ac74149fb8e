/* What the parts of the SIP preprocessor share. A transaction is one message. */
#pragma once

#include "proto/protocol.h"
#include "proto/sip/syntax.h"

enum {
    NIDSD_SIP_PORT = 5060,
    NIDSD_SIP_FIELD_COUNT = 32,
    NIDSD_SIP_STAGE_HEAD = 1,
    NIDSD_SIP_STAGE_DONE = 2,
};

/* Where a field's last value ended, so that reading all of them takes one pass. */
struct nidsd_sip_bookmark {
    uintptr_t argument; /* the field's */
    uint32_t index;     /* of the next value */
    uint32_t offset;
    bool in_media;
};

/* One that only carries an event has no text. */
struct nidsd_sip_tx {
    struct nidsd_tx head;
    struct nidsd_bytes text; /* the start line, the headers, an empty line and the body */
    uint32_t headers_start;
    uint32_t headers_end;
    uint32_t body_start;
    bool is_response;
    bool is_reversed; /* a request from the end that was first to answer one, or its response */
    struct nidsd_sip_bookmark bookmark;
};

/* False if the transaction has none. */
static inline bool nidsd_sip_line_of(const struct nidsd_sip_tx *tx, struct nidsd_sip_line *line)
{
    return nidsd_sip_read_line(nidsd_bytes_slice(&tx->text), line);
}

static inline struct nidsd_slice nidsd_sip_headers_of(const struct nidsd_sip_tx *tx)
{
    struct nidsd_slice head = nidsd_slice_first(nidsd_bytes_slice(&tx->text), tx->headers_end);
    return nidsd_slice_after(head, tx->headers_start);
}

static inline struct nidsd_slice nidsd_sip_body_of(const struct nidsd_sip_tx *tx)
{
    return nidsd_slice_after(nidsd_bytes_slice(&tx->text), tx->body_start);
}

extern const struct nidsd_field nidsd_sip_fields[NIDSD_SIP_FIELD_COUNT];

enum nidsd_probe_result nidsd_sip_probe(const struct nidsd_probe *probe);

bool nidsd_sip_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                        const struct nidsd_describe *how, struct nidsd_json *json);
void *nidsd_sip_log_options(const struct nidsd_settings *settings, const char *prefix,
                            struct nidsd_error *err);
