/* Finds out which protocol a flow speaks, and keeps that protocol's state. */
#pragma once

#include "base/bitset.h"
#include "proto/protocol.h"

enum nidsd_detection_event {
    NIDSD_DETECTION_MISMATCH,
    NIDSD_DETECTION_WRONG_DIRECTION,
    NIDSD_DETECTION_ONE_DIRECTION,
    NIDSD_DETECTION_SKIPPED,
    NIDSD_DETECTION_NO_TLS,
    NIDSD_DETECTION_UNEXPECTED,
    NIDSD_DETECTION_EVENT_COUNT,
};

extern const char *const nidsd_detection_event_names[NIDSD_DETECTION_EVENT_COUNT];

/* The values of the setting app-layer.protocols.NAME.enabled. */
enum nidsd_app_mode {
    NIDSD_APP_OFF,
    NIDSD_APP_PARSED,
    NIDSD_APP_ONLY_RECOGNISED
};

/* By protocol, and by transport: TCP, then UDP. */
struct nidsd_app_config {
    uint8_t modes[NIDSD_APP_COUNT][2];
    struct nidsd_port_map *ports[NIDSD_APP_COUNT][2];       /* NULL for any */
    uint64_t depths[NIDSD_APP_COUNT];                       /* of streams; UINT64_MAX for none */
    uint64_t udp_ports[NIDSD_BITSET_WORDS(UINT16_MAX + 1)]; /* on which some protocol is expected */
    uint32_t own_depths; /* a bit for each protocol whose stream-depth is set */
    bool inline_mode;
};

/* Release it even after a failure. */
bool nidsd_app_config_init(struct nidsd_app_config *config, const struct nidsd_settings *settings,
                           struct nidsd_error *err);
void nidsd_app_config_release(struct nidsd_app_config *config);

/*
 * What the first bytes of one direction look like: NIDSD_APP_UNKNOWN if more are needed. *backwards
 * is set if they look like the other direction's.
 */
enum nidsd_app_id nidsd_app_identify(const struct nidsd_app_config *config,
                                     const struct nidsd_flow *flow, enum nidsd_direction direction,
                                     struct nidsd_slice data, bool *backwards);

/* A server ignores a datagram that it cannot read, so that must not hide the next one. */
static inline bool nidsd_app_probes_each_datagram(const struct nidsd_app_config *config,
                                                  const struct nidsd_flow *flow)
{
    return nidsd_bit_test(config->udp_ports, flow->tuple.ports[0]) ||
           nidsd_bit_test(config->udp_ports, flow->tuple.ports[1]);
}

/* A flow that is being parsed. */
struct nidsd_app {
    struct nidsd_app_state state;
    uint64_t wanted_fields[2];
    uint64_t counted_txs;
    int64_t held;          /* bytes of the pool; what flows share can make it a little off */
    uint64_t began[2];     /* where in each stream its first byte is */
    uint8_t changed;       /* a bit for each direction whose transactions may need inspecting */
    bool is_reported;      /* nothing has touched its transactions since their last report */
    bool rows_are_current; /* their makers have seen all that was parsed */
    bool was_at_depth;     /* so it has had its one try for a follower */
    /* For rules that mix the stream with a body: which directions have some, and where to look. */
    uint8_t keeps_message;
    uint64_t message_start[2];
    uint64_t message_end[2]; /* the latest; it becomes the start once rules have seen it */
    struct nidsd_bytes frames[2];
    struct nidsd_follower *follower; /* makes the rows instead, past the stream's depth */
    uint64_t own[];                  /* the protocol's state */
};

/* NULL for want of memory. */
struct nidsd_app *nidsd_app_new(struct nidsd_pool *pool, const struct nidsd_protocol *protocol);
/* With the parser set up for its flow. */
void nidsd_app_free(struct nidsd_parser *parser, struct nidsd_app *app);
/* Removes the transaction after "before", or the first if that is NULL. */
void nidsd_app_free_tx(struct nidsd_parser *parser, struct nidsd_tx *before);
