/* What the parts of the DNS preprocessor share. A transaction is one message. */
#pragma once

#include "proto/dns/message.h"
#include "proto/protocol.h"

enum {
    NIDSD_DNS_PORT = 53,
    NIDSD_DNS_STAGE_DONE = 1,
};

enum nidsd_dns_field {
    NIDSD_DNS_FIELD_QUERY,
    NIDSD_DNS_FIELD_QUERIES,
    NIDSD_DNS_FIELD_ANSWERS,
    NIDSD_DNS_FIELD_AUTHORITIES,
    NIDSD_DNS_FIELD_ADDITIONALS,
    NIDSD_DNS_FIELD_RESPONSE,
    NIDSD_DNS_FIELD_OPCODE,
    NIDSD_DNS_FIELD_RCODE,
    NIDSD_DNS_FIELD_TYPE,
    NIDSD_DNS_FIELD_COUNT,
};

/* Where a field's last value was found, so that reading all of them takes one pass. */
struct nidsd_dns_bookmark {
    struct nidsd_dns_walk walk; /* before the record that has the value */
    uint8_t sections;           /* the field's argument; 0 for no bookmark */
    uint32_t index;             /* of that record's first value */
};

struct nidsd_dns_tx {
    struct nidsd_tx head;
    struct nidsd_dns_message message; /* its bytes are the transaction's, in the parser's pool */
    struct nidsd_dns_bookmark bookmark;
    bool has_cut_value; /* a keyword has been given less than a whole name */
};

extern const struct nidsd_field nidsd_dns_fields[NIDSD_DNS_FIELD_COUNT];

enum nidsd_probe_result nidsd_dns_probe(const struct nidsd_probe *probe);
/* Whether a stream's bytes start with a length and a message. */
enum nidsd_probe_result nidsd_dns_probe_stream(struct nidsd_slice data, bool strict);

bool nidsd_dns_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                        const struct nidsd_describe *how, struct nidsd_json *json);
void *nidsd_dns_log_options(const struct nidsd_settings *settings, const char *prefix,
                            struct nidsd_error *err);
