#include "proto/protocol.h"

#include "base/text.h"

static const struct nidsd_protocol unknown = { .name = "unknown" };
static const struct nidsd_protocol failed = { .name = "failed" };

#define X(id, symbol, name) &nidsd_protocol_##symbol,
const struct nidsd_protocol *const nidsd_protocols[] = { &unknown, &failed, NIDSD_PROTOCOLS(X) };
#undef X

int nidsd_protocol_find(struct nidsd_slice name)
{
    for (int id = 0; id < NIDSD_APP_COUNT; id++) {
        const struct nidsd_protocol *protocol = nidsd_protocols[id];
        if (nidsd_slice_is_nocase(name, protocol->name) ||
            (protocol->aliases && nidsd_text_choice(name, protocol->aliases) >= 0))
            return id;
    }
    return -1;
}

uint64_t nidsd_protocols_named(struct nidsd_slice name)
{
    int named = nidsd_protocol_find(name);
    if (named < 0)
        return 0;
    uint64_t apps = 1ULL << named;
    for (int id = NIDSD_APP_FIRST; id < NIDSD_APP_COUNT; id++) {
        const char *others = nidsd_protocols[id]->answers_to;
        if (others && nidsd_text_choice(name, others) >= 0)
            apps |= 1ULL << id;
    }
    return apps;
}

uint64_t nidsd_protocol_variants(enum nidsd_app_id app)
{
    const struct nidsd_protocol *protocol = nidsd_protocols[app];
    uint64_t apps = 1ULL << app;
    for (int id = NIDSD_APP_FIRST; protocol->answers_to && id < NIDSD_APP_COUNT; id++)
        apps |= (uint64_t)(nidsd_protocols[id]->parse == protocol->parse) << id;
    return apps;
}

struct nidsd_tx *nidsd_tx_new(struct nidsd_parser *parser)
{
    struct nidsd_tx *tx = nidsd_parser_take(parser, parser->protocol->tx_size);
    if (!tx)
        return NULL;
    struct nidsd_app_state *app = parser->app;
    tx->id = app->next_id++;
    if (app->last)
        app->last->next = tx;
    else
        app->first = tx;
    app->last = tx;
    app->open++;
    return tx;
}

const struct nidsd_field *nidsd_field_find(const struct nidsd_protocol *protocol,
                                           struct nidsd_slice name)
{
    for (size_t i = 0; i < protocol->field_count; i++) {
        if (nidsd_text_choice(name, protocol->fields[i].names) >= 0)
            return &protocol->fields[i];
    }
    return NULL;
}

bool nidsd_field_read(struct nidsd_parser *parser, struct nidsd_tx *tx,
                      enum nidsd_direction direction, const char *name, uint32_t index,
                      struct nidsd_slice *value)
{
    const struct nidsd_field *field = nidsd_field_find(parser->protocol, nidsd_slice_text(name));
    if (!field || !field->bytes || tx->stage[direction] < field->stage[direction] ||
        (index && !field->multiple))
        return false;
    struct nidsd_field_query query = { tx, direction, index, field->argument };
    return field->bytes(parser, &query, value);
}
