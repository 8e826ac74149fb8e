/* The interfaces that one connection or pipe has bound, by context. */
#pragma once

#include "proto/dcerpc/pdu.h"
#include "proto/protocol.h"

/* Beyond this, rejected contexts make room, and then the oldest. */
enum {
    NIDSD_DCERPC_MAX_CONTEXTS = 512
};

struct nidsd_dcerpc_context {
    struct nidsd_dcerpc_interface interface;
    struct nidsd_dcerpc_result answer; /* if "answered" */
    uint32_t call_id;                  /* of the PDU that offered it */
    uint16_t id;
    uint8_t position; /* in that PDU */
    bool answered;
    bool in_later_fragment; /* that PDU did not say that it was a first fragment */
};

/* All zeros is an empty table. It ends with nidsd_dcerpc_bindings_release(). */
struct nidsd_dcerpc_bindings {
    struct nidsd_bytes contexts; /* oldest first */
};

/* Notes what a bind or alter_context offers. False if an accepted context had to make room. */
bool nidsd_dcerpc_bindings_offer(struct nidsd_parser *parser,
                                 struct nidsd_dcerpc_bindings *bindings,
                                 const struct nidsd_dcerpc_pdu *bind);
/* Applies a bind_ack, bind_nak or alter_context_resp to the offers with its call ID. */
void nidsd_dcerpc_bindings_answer(struct nidsd_dcerpc_bindings *bindings,
                                  const struct nidsd_dcerpc_pdu *answer);
/*
 * What a call in this context goes to: the latest offer that was accepted, or else the latest that
 * has no answer yet. NULL if there is none. Valid until the next offer.
 */
const struct nidsd_dcerpc_interface *
nidsd_dcerpc_bindings_find(const struct nidsd_dcerpc_bindings *bindings, uint16_t context_id);

/* The same with its context or, if all offers were rejected, with the latest of them. */
const struct nidsd_dcerpc_context *
nidsd_dcerpc_bindings_context(const struct nidsd_dcerpc_bindings *bindings, uint16_t context_id);

static inline bool nidsd_dcerpc_is_rejected(const struct nidsd_dcerpc_context *context)
{
    return context->answered && context->answer.result != 0;
}

static inline struct nidsd_dcerpc_context *
nidsd_dcerpc_contexts(const struct nidsd_dcerpc_bindings *bindings, size_t *count)
{
    *count = bindings->contexts.length / sizeof(struct nidsd_dcerpc_context);
    return (struct nidsd_dcerpc_context *)bindings->contexts.data;
}

static inline void nidsd_dcerpc_bindings_release(struct nidsd_parser *parser,
                                                 struct nidsd_dcerpc_bindings *bindings)
{
    nidsd_bytes_release(parser->pool, &bindings->contexts);
}
