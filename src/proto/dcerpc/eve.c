/* The dcerpc record. */
#include "proto/dcerpc/call.h"

static void write_interface(struct nidsd_json *json, const struct nidsd_dcerpc_context *context)
{
    nidsd_json_object(json, NULL);
    nidsd_dcerpc_json_uuid(json, "uuid", context->interface.uuid);
    nidsd_dcerpc_json_version(json, "version", context->interface.major, context->interface.minor);
    if (context->answered)
        nidsd_json_number(json, "ack_result", context->answer.result);
    nidsd_json_end_object(json);
}

static bool is_offered_again(const struct nidsd_dcerpc_context *contexts, size_t position,
                             size_t count)
{
    for (size_t i = position + 1; i < count; i++) {
        if (contexts[i].id == contexts[position].id)
            return true;
    }
    return false;
}

static void write_offers(struct nidsd_json *json, const struct nidsd_dcerpc_call *call)
{
    size_t count;
    const struct nidsd_dcerpc_context *contexts = nidsd_dcerpc_contexts(&call->offers, &count);
    if (count == 0)
        return;
    nidsd_json_array(json, "interfaces");
    for (size_t i = 0; i < count; i++) {
        if (!is_offered_again(contexts, i, count))
            write_interface(json, &contexts[i]);
    }
    nidsd_json_end_array(json);
}

static void write_called(struct nidsd_json *json, const struct nidsd_dcerpc_state *state,
                         const struct nidsd_dcerpc_context *context)
{
    /* The answer to its bind may have come after the request. */
    const struct nidsd_dcerpc_context *now =
        context->answered ? NULL : nidsd_dcerpc_bindings_context(&state->bindings, context->id);
    nidsd_json_array(json, "interfaces");
    write_interface(json, now && now->call_id == context->call_id ? now : context);
    nidsd_json_end_array(json);
}

static void write_sizes(struct nidsd_json *json, const struct nidsd_dcerpc_message *message)
{
    nidsd_json_number(json, "frag_cnt", message->fragments);
    nidsd_json_number(json, "stub_data_size", message->size);
}

static void write_request(struct nidsd_json *json, const struct nidsd_dcerpc_state *state,
                          const struct nidsd_dcerpc_call *call, bool over_udp)
{
    const struct nidsd_dcerpc_target *target = &call->targets[1];
    nidsd_dcerpc_json_type(json, "request", call->key.request_type);
    write_offers(json, call);
    if (!nidsd_dcerpc_has_request(call))
        return;
    nidsd_json_object(json, "req");
    nidsd_json_number(json, "opnum", target->opnum);
    write_sizes(json, &call->messages[NIDSD_TO_SERVER]);
    nidsd_json_end_object(json);
    if (target->bound && !over_udp)
        write_called(json, state, &target->context);
}

static void write_response(struct nidsd_json *json, const struct nidsd_dcerpc_message *response)
{
    nidsd_dcerpc_json_type(json, "response", response->type);
    if (response->type != NIDSD_DCERPC_RESPONSE)
        return;
    nidsd_json_object(json, "res");
    write_sizes(json, response);
    nidsd_json_end_object(json);
}

bool nidsd_dcerpc_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                           const struct nidsd_describe *how, struct nidsd_json *json)
{
    const struct nidsd_dcerpc_call *call = (const struct nidsd_dcerpc_call *)tx;
    const struct nidsd_dcerpc_message *request = &call->messages[NIDSD_TO_SERVER];
    const struct nidsd_dcerpc_message *response = &call->messages[NIDSD_TO_CLIENT];
    bool over_udp = parser->flow->tuple.protocol == IPPROTO_UDP;
    if (!request->fragments && !response->fragments)
        return false;

    /* Suricata's record counts a request over TCP as lost if it has no stub. An alert says more. */
    bool is_empty = !over_udp && nidsd_dcerpc_has_request(call) && request->size == 0;
    nidsd_json_object(json, "dcerpc");
    if (how->for_alert ? request->fragments : request->whole && !is_empty)
        write_request(json, parser->app->own, call, over_udp);
    else
        nidsd_json_text(json, "request", "REQUEST_LOST");
    if (how->for_alert ? response->fragments : response->whole)
        write_response(json, response);
    else
        nidsd_json_text(json, "response", "UNREPLIED");

    if (over_udp)
        nidsd_dcerpc_json_uuid(json, "activityuuid", call->key.activity);
    nidsd_json_number(json, over_udp ? "seqnum" : "call_id", call->key.number);
    nidsd_dcerpc_json_version(json, "rpc_version", over_udp ? 4 : 5, call->minor_version);
    nidsd_json_end_object(json);
    return true;
}
