/* Kerberos's transactions: one for each message. */
#pragma once

#include "proto/kerberos/message.h"
#include "proto/protocol.h"

enum {
    NIDSD_KERBEROS_STAGE_DONE = 1,
    NIDSD_KERBEROS_FIELD_COUNT = 5,
    NIDSD_KERBEROS_MAX_NAME_PARTS = 32,
};

struct nidsd_kerberos_tx {
    struct nidsd_tx head;
    struct nidsd_kerberos_message message; /* of type 0 if the transaction only carries an event */
    struct nidsd_bytes texts;              /* what the message points to */
    uint8_t failed_request;                /* the type that an error answers, or 0 */
};

extern const struct nidsd_field nidsd_kerberos_fields[NIDSD_KERBEROS_FIELD_COUNT];

bool nidsd_kerberos_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                             const struct nidsd_describe *how, struct nidsd_json *json);
