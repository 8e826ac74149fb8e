#include "tests/support/protocol_rig.h"

#include <stdio.h>
#include <stdlib.h>

#include "flow/expectations.h"

enum {
    STOPPING = NIDSD_PARSER_DONE | NIDSD_PARSER_FAILED | NIDSD_PARSER_HAND_OVER
};

/* It is too large to make anew for each input of a fuzzer. */
static struct nidsd_expectations *shared_expectations(void)
{
    static struct nidsd_expectations *table;
    if (!table)
        table = nidsd_expectations_new(0);
    return table;
}

void protocol_rig_open_with(struct protocol_rig *rig, const struct nidsd_protocol *protocol,
                            uint8_t transport, const struct nidsd_settings *settings)
{
    *rig = (struct protocol_rig){ 0 };
    rig->flow.tuple.protocol = transport;
    rig->app.own = nidsd_pool_take_zeroed(&rig->pool, protocol->state_size);
    rig->parser = (struct nidsd_parser){
        .protocol = protocol,
        .settings = settings,
        .pool = &rig->pool,
        .scratch = &rig->scratch,
        .counters = rig->counters,
        .local = protocol->local_new ? protocol->local_new() : NULL,
        .expectations = shared_expectations(),
        .flow = &rig->flow,
        .app = &rig->app,
        .wanted = { .fields = { ~0ULL, ~0ULL },
                    .events = { ~0ULL, ~0ULL },
                    .frames = ~0U,
                    .files = NIDSD_FILE_FACTS,
                    .event_rules = true,
                    .rows = true },
    };
}

void protocol_rig_open(struct protocol_rig *rig, const struct nidsd_protocol *protocol,
                       uint8_t transport)
{
    struct nidsd_settings *settings = nidsd_settings_new();
    protocol_rig_open_with(rig, protocol, transport, settings);
    rig->settings = settings;
}

void protocol_rig_free_first(struct protocol_rig *rig)
{
    struct nidsd_tx *tx = rig->app.first;
    rig->app.first = tx->next;
    rig->app.last = tx->next ? rig->app.last : NULL;
    rig->app.open--;
    if (rig->parser.protocol->release_tx)
        rig->parser.protocol->release_tx(&rig->parser, tx);
    nidsd_files_release(&rig->pool, tx);
    nidsd_pool_give(&rig->pool, tx, rig->parser.protocol->tx_size);
}

void protocol_rig_close(struct protocol_rig *rig)
{
    const struct nidsd_protocol *protocol = rig->parser.protocol;
    while (rig->app.first)
        protocol_rig_free_first(rig);
    if (protocol->release_state)
        protocol->release_state(&rig->parser);
    if (protocol->local_free)
        protocol->local_free(rig->parser.local);
    nidsd_pool_give(&rig->pool, rig->app.own, protocol->state_size);
    for (int direction = 0; direction < 2; direction++) {
        nidsd_bytes_release(&rig->pool, &rig->unconsumed[direction]);
        nidsd_bytes_release(&rig->pool, &rig->frames[direction]);
    }
    if (rig->pool.used != 0)
        abort(); /* the parser leaked, or gave a block back with another size */
    nidsd_pool_drain(&rig->pool);
    nidsd_arena_release(&rig->scratch);
    nidsd_json_release(&rig->json);
    nidsd_settings_free(rig->settings);
}

/* A copy of exactly the unconsumed bytes, so that a sanitizer sees a read past them. */
static bool begin_call(struct protocol_rig *rig, enum nidsd_direction direction,
                       struct nidsd_slice *input)
{
    const struct nidsd_bytes *pending = &rig->unconsumed[direction];
    nidsd_arena_reset(&rig->scratch);
    *input = nidsd_slice_of(nidsd_arena_copy(&rig->scratch, pending->data, pending->length),
                            pending->length);
    rig->parser.direction = direction;
    rig->parser.offset = rig->offset[direction];
    rig->parser.frames = &rig->frames[direction];
    return !(rig->parser.requests & STOPPING);
}

static void consume(struct protocol_rig *rig, enum nidsd_direction direction, size_t count)
{
    if (count > rig->unconsumed[direction].length)
        abort();
    nidsd_bytes_drop_front(&rig->unconsumed[direction], count);
    if (rig->flow.tuple.protocol == IPPROTO_TCP)
        rig->offset[direction] += count;
}

void protocol_rig_send(struct protocol_rig *rig, enum nidsd_direction direction,
                       struct nidsd_slice bytes)
{
    struct nidsd_slice input;
    nidsd_bytes_append(&rig->pool, &rig->unconsumed[direction], bytes);
    if (bytes.length == 0 || !begin_call(rig, direction, &input))
        return;
    size_t consumed = rig->parser.protocol->parse(&rig->parser, input);
    consume(rig, direction, rig->flow.tuple.protocol == IPPROTO_TCP ? consumed : input.length);
}

void protocol_rig_gap(struct protocol_rig *rig, enum nidsd_direction direction, uint64_t length)
{
    struct nidsd_slice input;
    if (!begin_call(rig, direction, &input))
        return;
    if (rig->parser.protocol->gap)
        rig->parser.protocol->gap(&rig->parser, input, length);
    else
        rig->parser.requests |= NIDSD_PARSER_FAILED;
    consume(rig, direction, input.length);
    rig->offset[direction] += length;
}

void protocol_rig_finish(struct protocol_rig *rig, enum nidsd_direction direction)
{
    struct nidsd_slice input;
    if (begin_call(rig, direction, &input) && rig->parser.protocol->finish)
        rig->parser.protocol->finish(&rig->parser, input);
    consume(rig, direction, input.length);
}

struct nidsd_tx *protocol_rig_tx(struct protocol_rig *rig, uint64_t id)
{
    struct nidsd_tx *tx = rig->app.first;
    while (tx && tx->id != id)
        tx = tx->next;
    return tx;
}

static const char *read_value(struct protocol_rig *rig, const struct nidsd_field *field,
                              const struct nidsd_field_query *query)
{
    struct nidsd_slice value;
    uint64_t number;
    if (query->tx->stage[query->direction] < field->stage[query->direction] ||
        (query->tx->absent >> query->direction & 1) || (query->index && !field->multiple))
        return NULL;
    if (field->test)
        return NULL;
    if (field->number)
        return field->number(&rig->parser, query, &number) ? "" : NULL;
    if (field->bytes)
        return field->bytes(&rig->parser, query, &value) ? nidsd_arena_text(&rig->scratch, value)
                                                         : NULL;
    struct nidsd_body *body = field->body(&rig->parser, query);
    return body ? nidsd_arena_text(&rig->scratch, nidsd_bytes_slice(&body->bytes)) : NULL;
}

const char *protocol_rig_read(struct protocol_rig *rig, const struct nidsd_field *field,
                              const struct nidsd_field_query *query)
{
    const char *value = read_value(rig, field, query);
    if (value && nidsd_parts_lack(query->tx->parts[query->direction], field->needs)) {
        fprintf(stderr, "%s has a value that the prefilter would not ask for\n", field->names);
        abort();
    }
    return value;
}

const char *protocol_rig_field(struct protocol_rig *rig, uint64_t id,
                               enum nidsd_direction direction, const char *name, uint32_t index)
{
    const struct nidsd_field *field =
        nidsd_field_find(rig->parser.protocol, nidsd_slice_text(name));
    struct nidsd_tx *tx = protocol_rig_tx(rig, id);
    if (!field || !tx)
        return NULL;
    return protocol_rig_read(rig, field,
                             &(struct nidsd_field_query){ tx, direction, index, field->argument });
}

bool protocol_rig_has_event(struct protocol_rig *rig, uint64_t id, const char *name)
{
    const struct nidsd_tx *tx = protocol_rig_tx(rig, id);
    for (size_t i = 0; tx && i < rig->parser.protocol->event_count; i++) {
        if (strcmp(rig->parser.protocol->events[i], name) == 0)
            return tx->events[i / 64] >> (i % 64) & 1;
    }
    return false;
}

const char *protocol_rig_describe(struct protocol_rig *rig, uint64_t id, const void *options)
{
    struct nidsd_tx *tx = protocol_rig_tx(rig, id);
    struct nidsd_describe how = { .options = options };
    rig->json.length = 0;
    if (!tx || !rig->parser.protocol->describe(&rig->parser, tx, &how, &rig->json))
        return NULL;
    nidsd_json_drop_comma(&rig->json);
    nidsd_json_raw(&rig->json, "", 1);
    return rig->json.data;
}
