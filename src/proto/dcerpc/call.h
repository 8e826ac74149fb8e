/* DCERPC's transactions: a bind or a call, with its answer. TCP and UDP both fill them. */
#pragma once

#include "proto/dcerpc/bindings.h"

enum nidsd_dcerpc_stage {
    NIDSD_DCERPC_STAGE_BEGUN = 1, /* a fragment has come */
    NIDSD_DCERPC_STAGE_DONE,
};

enum nidsd_dcerpc_field {
    NIDSD_DCERPC_FIELD_IFACE,
    NIDSD_DCERPC_FIELD_OPNUM,
    NIDSD_DCERPC_FIELD_BYTE_ORDER,
    NIDSD_DCERPC_FIELD_STUB,
    NIDSD_DCERPC_FIELD_BARE_STUB,
    NIDSD_DCERPC_FIELD_COUNT,
};

enum nidsd_dcerpc_event {
    NIDSD_DCERPC_MALFORMED_DATA,
    NIDSD_DCERPC_TOO_MANY_TRANSACTIONS,
    NIDSD_DCERPC_TOO_MANY_CONTEXTS,
    NIDSD_DCERPC_STUB_TOO_LARGE,
    NIDSD_DCERPC_MISSING_FRAGMENT,
};

/* A request or a response. Its side follows from its type, whichever host sent it. */
struct nidsd_dcerpc_message {
    struct nidsd_bytes stubs[2]; /* of the two fields, in their order; empty if no rule reads one */
    struct nidsd_bytes early;    /* datagrams that overtook an earlier fragment */
    uint32_t size;               /* of the first stub, whether or not it is kept */
    uint32_t shown;              /* the size at which rules were last asked to look */
    uint32_t fragments;
    uint32_t next_fragment; /* these three are for datagrams */
    uint16_t highest_early;
    uint8_t early_count;
    uint8_t type;
    bool little_endian;
    bool has_holes; /* datagrams were given up for lost */
    bool whole;     /* its last fragment has come */
};

/* Where one fragment of a request says that the call goes. */
struct nidsd_dcerpc_target {
    struct nidsd_dcerpc_context context; /* if "bound" */
    uint16_t opnum;
    bool bound;
};

struct nidsd_dcerpc_key {
    uint32_t number;                          /* the call ID, or a datagram's sequence number */
    uint8_t activity[NIDSD_DCERPC_UUID_SIZE]; /* of a datagram */
    uint8_t request_type;                     /* request, bind or alter_context */
};

struct nidsd_dcerpc_call {
    struct nidsd_tx head;
    struct nidsd_dcerpc_call *next_pending;
    struct nidsd_dcerpc_call *earlier_pending;
    bool pending;
    bool is_refused;
    uint8_t minor_version;
    struct nidsd_dcerpc_key key;
    struct nidsd_dcerpc_message messages[2];
    /* Of the first fragment and the latest: some servers obey the one, and some the other. */
    struct nidsd_dcerpc_target targets[2];
    struct nidsd_dcerpc_bindings offers; /* of a bind */
};

/* How far one direction of a stream is understood. */
struct nidsd_dcerpc_reader {
    uint64_t resume;  /* the offset of the next PDU, after a gap within one */
    uint32_t call_id; /* of the latest PDU */
    bool little_endian;
    bool has_read;
    bool adrift; /* the next bytes need not start a PDU */
};

struct nidsd_dcerpc_state {
    struct nidsd_dcerpc_call *pending; /* those that lack a request or an answer, oldest first */
    struct nidsd_dcerpc_call *last_pending;
    uint32_t pending_count;
    uint32_t highest_number; /* of any call so far */
    uint32_t request_id;     /* the call ID of the latest fragment of a request, in a stream */
    struct nidsd_dcerpc_bindings bindings;
    struct nidsd_dcerpc_reader readers[2];
    struct nidsd_bytes address; /* only for rows: the first that a bind_ack named */
};

static inline bool nidsd_dcerpc_has_request(const struct nidsd_dcerpc_call *call)
{
    return call->key.request_type == NIDSD_DCERPC_REQUEST &&
           call->messages[NIDSD_TO_SERVER].fragments;
}

/* The oldest call with this key whose side is not done, or NULL. */
struct nidsd_dcerpc_call *nidsd_dcerpc_call_find(struct nidsd_parser *parser,
                                                 const struct nidsd_dcerpc_key *key,
                                                 enum nidsd_direction side);
/* NULL for want of memory. */
struct nidsd_dcerpc_call *nidsd_dcerpc_call_new(struct nidsd_parser *parser,
                                                const struct nidsd_dcerpc_key *key);
/* Counts a fragment, and notes what the message's first says of it. */
void nidsd_dcerpc_call_count(struct nidsd_dcerpc_call *call, enum nidsd_direction side,
                             uint8_t type, bool little_endian);
void nidsd_dcerpc_call_append(struct nidsd_parser *parser, struct nidsd_dcerpc_call *call,
                              enum nidsd_direction side, struct nidsd_slice stub,
                              struct nidsd_slice bare_stub);
/* No more will come on this side. */
void nidsd_dcerpc_call_end(struct nidsd_parser *parser, struct nidsd_dcerpc_call *call,
                           enum nidsd_direction side);
void nidsd_dcerpc_call_abandon(struct nidsd_parser *parser, struct nidsd_dcerpc_call *call);
void nidsd_dcerpc_call_release(struct nidsd_parser *parser, struct nidsd_tx *tx);
/* Lets rules see all that has come of the unfinished messages. */
void nidsd_dcerpc_show_pending(struct nidsd_parser *parser);
/* Raises the event in a transaction of its own, which has no record. */
void nidsd_dcerpc_malformed(struct nidsd_parser *parser);

enum nidsd_probe_result nidsd_dcerpc_probe_stream(struct nidsd_slice data);
size_t nidsd_dcerpc_parse_stream(struct nidsd_parser *parser, struct nidsd_slice input);
void nidsd_dcerpc_gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length);

enum nidsd_probe_result nidsd_dcerpc_probe_datagram(struct nidsd_slice data);
void nidsd_dcerpc_parse_datagram(struct nidsd_parser *parser, struct nidsd_slice input);

bool nidsd_dcerpc_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                           const struct nidsd_describe *how, struct nidsd_json *json);
