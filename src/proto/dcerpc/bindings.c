#include "proto/dcerpc/bindings.h"

enum {
    MAX_OFFERS = UINT8_MAX, /* in one PDU */
    PROVIDER_REJECTION = 2,
};

/* Drops up to "excess" contexts, oldest first, and returns how many more have to go. */
static size_t drop(struct nidsd_dcerpc_bindings *bindings, size_t excess, bool only_rejected)
{
    size_t count;
    struct nidsd_dcerpc_context *contexts = nidsd_dcerpc_contexts(bindings, &count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (excess && (!only_rejected || nidsd_dcerpc_is_rejected(&contexts[i])))
            excess--;
        else
            contexts[kept++] = contexts[i];
    }
    bindings->contexts.length = kept * sizeof(*contexts);
    return excess;
}

bool nidsd_dcerpc_bindings_offer(struct nidsd_parser *parser,
                                 struct nidsd_dcerpc_bindings *bindings,
                                 const struct nidsd_dcerpc_pdu *bind)
{
    struct nidsd_dcerpc_list offers = nidsd_dcerpc_offers(bind);
    struct nidsd_dcerpc_context context = {
        .call_id = bind->call_id,
        .in_later_fragment = !(bind->flags & NIDSD_DCERPC_FIRST_FRAGMENT),
    };
    for (; nidsd_dcerpc_next_offer(&offers, &context.id, &context.interface); context.position++)
        nidsd_parser_append(parser, &bindings->contexts, nidsd_slice_of(&context, sizeof(context)));

    size_t count;
    nidsd_dcerpc_contexts(bindings, &count);
    if (count <= NIDSD_DCERPC_MAX_CONTEXTS)
        return true;
    size_t excess = drop(bindings, count - NIDSD_DCERPC_MAX_CONTEXTS, true);
    drop(bindings, excess, false);
    return excess == 0;
}

void nidsd_dcerpc_bindings_answer(struct nidsd_dcerpc_bindings *bindings,
                                  const struct nidsd_dcerpc_pdu *answer)
{
    bool refused = answer->type == NIDSD_DCERPC_BIND_NAK;
    struct nidsd_dcerpc_result results[MAX_OFFERS + 1];
    struct nidsd_dcerpc_list list = nidsd_dcerpc_results(answer);
    size_t given = 0;
    while (!refused && nidsd_dcerpc_next_result(&list, &results[given]))
        given++;

    size_t count;
    struct nidsd_dcerpc_context *contexts = nidsd_dcerpc_contexts(bindings, &count);
    int previous = -1;
    for (size_t i = 0; i < count; i++) {
        struct nidsd_dcerpc_context *context = &contexts[i];
        if (context->answered || context->call_id != answer->call_id)
            continue;
        if (context->position <= previous) /* a later PDU with the same call ID */
            return;
        previous = context->position;
        context->answered = true;
        context->answer = context->position < given
                              ? results[context->position]
                              : (struct nidsd_dcerpc_result){ refused ? PROVIDER_REJECTION : 0 };
    }
}

const struct nidsd_dcerpc_context *
nidsd_dcerpc_bindings_context(const struct nidsd_dcerpc_bindings *bindings, uint16_t context_id)
{
    size_t count;
    const struct nidsd_dcerpc_context *contexts = nidsd_dcerpc_contexts(bindings, &count);
    const struct nidsd_dcerpc_context *best = NULL;
    while (count--) {
        const struct nidsd_dcerpc_context *context = &contexts[count];
        if (context->id != context_id)
            continue;
        if (context->answered && !nidsd_dcerpc_is_rejected(context))
            return context;
        if (!best || (best->answered && !context->answered))
            best = context;
    }
    return best;
}

const struct nidsd_dcerpc_interface *
nidsd_dcerpc_bindings_find(const struct nidsd_dcerpc_bindings *bindings, uint16_t context_id)
{
    const struct nidsd_dcerpc_context *context =
        nidsd_dcerpc_bindings_context(bindings, context_id);
    return context && !nidsd_dcerpc_is_rejected(context) ? &context->interface : NULL;
}
