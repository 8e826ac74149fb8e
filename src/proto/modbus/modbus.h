/* What the parts of the Modbus preprocessor share. A transaction is a request and its response. */
#pragma once

#include "proto/modbus/message.h"
#include "proto/protocol.h"

enum {
    NIDSD_MODBUS_FIELD_COUNT = 4,
    NIDSD_MODBUS_STAGE_MESSAGE = 1,
    NIDSD_MODBUS_STAGE_DONE = 2, /* both directions at once: a response can raise events for both */
};

struct nidsd_modbus_tx {
    struct nidsd_tx head;
    struct nidsd_bytes wires[2]; /* by direction; empty for a message that was not seen */
    struct nidsd_modbus_message messages[2];
};

/* NULL if it was not seen. */
static inline const struct nidsd_modbus_message *
nidsd_modbus_message_of(const struct nidsd_tx *tx, enum nidsd_direction direction)
{
    const struct nidsd_modbus_tx *own = (const struct nidsd_modbus_tx *)tx;
    return own->wires[direction].length ? &own->messages[direction] : NULL;
}

extern const struct nidsd_field nidsd_modbus_fields[NIDSD_MODBUS_FIELD_COUNT];

enum nidsd_probe_result nidsd_modbus_probe(const struct nidsd_probe *probe);
/* Whether the bytes start with a sound header: NO, MAYBE or EITHER. */
enum nidsd_probe_result nidsd_modbus_probe_header(struct nidsd_slice data);

bool nidsd_modbus_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                           const struct nidsd_describe *how, struct nidsd_json *json);
