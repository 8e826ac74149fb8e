/* Drives one protocol's parser as the engine does, for its unit tests and its fuzzer. */
#pragma once

#include "proto/file.h"
#include "proto/frame.h"

struct protocol_rig {
    struct nidsd_parser parser; /* wants everything; "requests" gathers over all calls */
    struct nidsd_settings *settings;
    struct nidsd_pool pool;
    struct nidsd_arena scratch;
    struct nidsd_flow flow;
    struct nidsd_app_state app;
    struct nidsd_bytes unconsumed[2];
    struct nidsd_bytes frames[2];
    uint64_t offset[2];
    struct nidsd_json json;
    uint64_t counters[NIDSD_COUNTER_COUNT];
};

/* "transport" is IPPROTO_TCP or IPPROTO_UDP. */
void protocol_rig_open(struct protocol_rig *rig, const struct nidsd_protocol *protocol,
                       uint8_t transport);
/* The same, with settings that stay the caller's. */
void protocol_rig_open_with(struct protocol_rig *rig, const struct nidsd_protocol *protocol,
                            uint8_t transport, const struct nidsd_settings *settings);
void protocol_rig_close(struct protocol_rig *rig);

void protocol_rig_send(struct protocol_rig *rig, enum nidsd_direction direction,
                       struct nidsd_slice bytes);
void protocol_rig_gap(struct protocol_rig *rig, enum nidsd_direction direction, uint64_t length);
void protocol_rig_finish(struct protocol_rig *rig, enum nidsd_direction direction);

struct nidsd_tx *protocol_rig_tx(struct protocol_rig *rig, uint64_t id);
void protocol_rig_free_first(struct protocol_rig *rig);
/* A sticky buffer or a body's current window; NULL if there is no such value. Ends with a NUL. */
const char *protocol_rig_field(struct protocol_rig *rig, uint64_t id,
                               enum nidsd_direction direction, const char *name, uint32_t index);
const char *protocol_rig_read(struct protocol_rig *rig, const struct nidsd_field *field,
                              const struct nidsd_field_query *query);
bool protocol_rig_has_event(struct protocol_rig *rig, uint64_t id, const char *name);
/* The transaction's record, valid until the next call; NULL if there is nothing to log. */
const char *protocol_rig_describe(struct protocol_rig *rig, uint64_t id, const void *options);
