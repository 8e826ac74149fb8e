/* Recognises DNP3, cuts it into link frames, and joins their transport segments into fragments. */
#include "proto/dnp3/dnp3.h"

enum {
    PORT = 20000,
    CONFIRMED_DATA = 3,
    UNCONFIRMED_DATA = 4,
    FINAL_SEGMENT = 0x80,
    FIRST_SEGMENT = 0x40,
    ONLY_SEGMENT = FIRST_SEGMENT | FINAL_SEGMENT,
    SEQUENCE = 0x3f,
    FIRST_RESPONSE_FUNCTION = 129,
    REQUEST_HEADER_SIZE = 2,
    RESPONSE_HEADER_SIZE = 4,
    MAX_FRAGMENT = (SEQUENCE + 1) * (NIDSD_DNP3_MAX_DATA - 1), /* one round of the sequence */
    MAX_UNFINISHED = 64,
};

enum event {
    FLOODED,
    BAD_LINK_CRC,
    BAD_TRANSPORT_CRC,
    LEN_TOO_SMALL,
    MALFORMED,
    UNKNOWN_OBJECT,
    TOO_MANY_POINTS,
    TOO_MANY_OBJECTS,
    TOO_LONG_REASSEMBLY,
};

static const char *const events[] = {
    [FLOODED] = "flooded",
    [BAD_LINK_CRC] = "bad_link_crc",
    [BAD_TRANSPORT_CRC] = "bad_transport_crc",
    [LEN_TOO_SMALL] = "len_too_small",
    [MALFORMED] = "malformed",
    [UNKNOWN_OBJECT] = "unknown_object",
    [TOO_MANY_POINTS] = "too_many_points",
    [TOO_MANY_OBJECTS] = "too_many_objects",
    [TOO_LONG_REASSEMBLY] = "too_long_reassembly",
};

struct state {
    struct nidsd_bytes unfinished; /* pointers to the fragments that wait, oldest first */
    bool in_step[2];               /* the last bytes were a frame, so the next should be too */
    bool flooded;
};

static enum nidsd_probe_result probe_dnp3(const struct nidsd_probe *probe)
{
    bool to_own_port = probe->tuple->ports[1] == PORT;
    bool expected = to_own_port || probe->ports_given;
    if (!nidsd_dnp3_has_start(probe->data)) {
        /* Some outstations greet with a line of text. */
        return expected && nidsd_slice_starts(probe->data, "DNP3") ? NIDSD_PROBE_EITHER
                                                                   : NIDSD_PROBE_NO;
    }
    if (probe->data.length < NIDSD_DNP3_HEADER_SIZE)
        return NIDSD_PROBE_MAYBE;
    struct nidsd_dnp3_link link;
    bool sound = nidsd_dnp3_read_header(probe->data, &link);
    if (link.length < NIDSD_DNP3_MIN_LENGTH || (!sound && !expected))
        return NIDSD_PROBE_NO;
    if (to_own_port || !sound)
        return NIDSD_PROBE_EITHER;
    return link.control & NIDSD_DNP3_FROM_MASTER ? NIDSD_PROBE_CLIENT : NIDSD_PROBE_SERVER;
}

/* Reads, freezes, the switches for unsolicited responses, and the assignment of classes. */
static bool names_points(uint8_t function)
{
    return function == 1 || (function >= 7 && function <= 10) || (function >= 20 && function <= 22);
}

static size_t header_size(bool is_response)
{
    return is_response ? RESPONSE_HEADER_SIZE : REQUEST_HEADER_SIZE;
}

struct nidsd_dnp3_walk nidsd_dnp3_objects_of(const struct nidsd_parser *parser,
                                             const struct nidsd_dnp3_tx *tx)
{
    struct nidsd_slice fragment = nidsd_bytes_slice(&tx->fragment);
    return (struct nidsd_dnp3_walk){
        .cursor = nidsd_cursor_of(nidsd_slice_after(fragment, header_size(tx->is_response))),
        .names_points = names_points(tx->function),
        .objects_left = nidsd_setting(parser->settings, NIDSD_SETTING_DNP3_MAX_OBJECTS),
        .points_left = nidsd_setting(parser->settings, NIDSD_SETTING_DNP3_MAX_POINTS),
        .outcome = tx->has_objects ? NIDSD_DNP3_SOUND : NIDSD_DNP3_CUT_SHORT,
    };
}

static struct nidsd_dnp3_tx **unfinished_of(const struct state *state, size_t *count)
{
    *count = state->unfinished.length / sizeof(struct nidsd_dnp3_tx *);
    return (struct nidsd_dnp3_tx **)state->unfinished.data;
}

static enum nidsd_direction direction_of(const struct nidsd_tx *tx)
{
    return tx->absent & 1 << NIDSD_TO_SERVER ? NIDSD_TO_CLIENT : NIDSD_TO_SERVER;
}

static void stop_waiting(struct state *state, struct nidsd_dnp3_tx *tx)
{
    tx->head.stage[direction_of(&tx->head)] = NIDSD_DNP3_STAGE_DONE;
    size_t count;
    struct nidsd_dnp3_tx **list = unfinished_of(state, &count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (list[i] != tx)
            list[kept++] = list[i];
    }
    state->unfinished.length = kept * sizeof(struct nidsd_dnp3_tx *);
}

static struct nidsd_dnp3_tx *add_tx(struct nidsd_parser *parser, uint8_t stage)
{
    struct state *state = parser->app->own;
    struct nidsd_tx *tx = nidsd_tx_new_one_way(parser, stage);
    if (!tx)
        return NULL;
    uint64_t most = nidsd_setting(parser->settings, NIDSD_SETTING_DNP3_MAX_TX);
    bool flooded = most && parser->app->open > most;
    if (flooded && !state->flooded)
        nidsd_tx_event(parser, tx, FLOODED);
    state->flooded = flooded;
    return (struct nidsd_dnp3_tx *)tx;
}

/* A bad frame's event goes to the latest transaction, unless rules are through with that. */
static void complain(struct nidsd_parser *parser, enum event event)
{
    struct nidsd_tx *tx = parser->app->last;
    if (!tx || direction_of(tx) != parser->direction ||
        tx->next_stage[parser->direction] > NIDSD_DNP3_STAGE_DONE)
        tx = (struct nidsd_tx *)add_tx(parser, NIDSD_DNP3_STAGE_DONE);
    if (tx)
        nidsd_tx_event(parser, tx, event);
}

static void check_objects(struct nidsd_parser *parser, struct nidsd_dnp3_tx *tx)
{
    if (!parser->wanted.events[0])
        return;
    struct nidsd_dnp3_walk walk = nidsd_dnp3_objects_of(parser, tx);
    for (struct nidsd_dnp3_object object; nidsd_dnp3_next_object(&walk, &object);)
        continue;
    if (walk.outcome == NIDSD_DNP3_UNREADABLE)
        nidsd_tx_event(parser, &tx->head, UNKNOWN_OBJECT);
    else if (walk.outcome == NIDSD_DNP3_TOO_MANY_POINTS)
        nidsd_tx_event(parser, &tx->head, TOO_MANY_POINTS);
    else if (walk.outcome == NIDSD_DNP3_TOO_MANY_OBJECTS)
        nidsd_tx_event(parser, &tx->head, TOO_MANY_OBJECTS);
}

/* The header may be cut across segments like the rest. */
static void read_application_header(struct nidsd_parser *parser, struct nidsd_dnp3_tx *tx)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_bytes_slice(&tx->fragment));
    tx->control = nidsd_cursor_u8(&cursor);
    tx->function = nidsd_cursor_u8(&cursor);
    /* An outstation may open the connection. That is believed if link and function both say so. */
    bool from_outstation = !(tx->link.control & NIDSD_DNP3_FROM_MASTER);
    tx->is_response = from_outstation == (tx->function >= FIRST_RESPONSE_FUNCTION)
                          ? from_outstation
                          : parser->direction == NIDSD_TO_CLIENT;
    tx->indicators = tx->is_response ? nidsd_cursor_be16(&cursor) : 0;
    tx->has_header = !cursor.failed;
    if (tx->has_header)
        tx->head.stage[parser->direction] = NIDSD_DNP3_STAGE_HEADER;
}

static struct nidsd_dnp3_tx *open_fragment(struct nidsd_parser *parser,
                                           const struct nidsd_dnp3_link *link, bool waits)
{
    struct state *state = parser->app->own;
    struct nidsd_dnp3_tx *tx = add_tx(parser, 0);
    if (!tx)
        return NULL;
    tx->link = *link;
    if (!waits)
        return tx;
    size_t count;
    struct nidsd_dnp3_tx **list = unfinished_of(state, &count);
    if (count == MAX_UNFINISHED)
        stop_waiting(state, list[0]);
    struct nidsd_slice pointer = nidsd_slice_of(&tx, sizeof(struct nidsd_dnp3_tx *));
    if (nidsd_parser_append(parser, &state->unfinished, pointer))
        return tx;
    stop_waiting(state, tx);
    return NULL;
}

/* Several stations may share a connection, and their segments may alternate. */
static struct nidsd_dnp3_tx *find_fragment(struct nidsd_parser *parser,
                                           const struct nidsd_dnp3_link *link, uint8_t sequence)
{
    size_t count;
    struct nidsd_dnp3_tx **list = unfinished_of(parser->app->own, &count);
    while (count--) {
        struct nidsd_dnp3_tx *tx = list[count];
        if (direction_of(&tx->head) == parser->direction && tx->link.source == link->source &&
            tx->link.destination == link->destination)
            return ((tx->sequence + 1) & SEQUENCE) == sequence ? tx : NULL;
    }
    return NULL;
}

static void take_segment(struct nidsd_parser *parser, const struct nidsd_dnp3_link *link,
                         uint8_t control, struct nidsd_slice data)
{
    bool final = control & FINAL_SEGMENT;
    struct nidsd_dnp3_tx *tx = control & FIRST_SEGMENT
                                   ? open_fragment(parser, link, !final)
                                   : find_fragment(parser, link, control & SEQUENCE);
    if (!tx)
        return;
    tx->sequence = control & SEQUENCE;
    bool fits = tx->fragment.length + data.length <= MAX_FRAGMENT;
    bool kept = fits && nidsd_parser_append(parser, &tx->fragment, data);
    if (!tx->has_header)
        read_application_header(parser, tx);
    if (kept && !final)
        return;
    tx->is_logged = tx->has_header;
    tx->has_objects = tx->has_header && kept;
    if (!fits)
        nidsd_tx_event(parser, &tx->head, TOO_LONG_REASSEMBLY);
    else if (!tx->has_header)
        nidsd_tx_event(parser, &tx->head, LEN_TOO_SMALL);
    check_objects(parser, tx);
    stop_waiting(parser->app->own, tx);
}

static void take_frame(struct nidsd_parser *parser, const struct nidsd_dnp3_link *link,
                       struct nidsd_slice frame)
{
    uint8_t function = link->control & NIDSD_DNP3_LINK_FUNCTION;
    bool has_data = function == CONFIRMED_DATA || function == UNCONFIRMED_DATA;
    uint8_t data[NIDSD_DNP3_MAX_DATA];
    size_t length;
    if (!has_data && link->length >= NIDSD_DNP3_MIN_LENGTH)
        return;
    if (!nidsd_dnp3_read_data(frame, data, &length)) {
        complain(parser, BAD_TRANSPORT_CRC);
        return;
    }
    if (length < 2)
        complain(parser, LEN_TOO_SMALL);
    /* A station may accept an empty segment as one of several, so it keeps its turn. */
    if (length > 1 || (length == 1 && (data[0] & ONLY_SEGMENT) != ONLY_SEGMENT))
        take_segment(parser, link, data[0], nidsd_slice_of(data + 1, length - 1));
}

/* Takes a frame, or as a station does skips what is none. Returns 0 to wait for more. */
static size_t step(struct nidsd_parser *parser, struct nidsd_slice bytes)
{
    bool *in_step = &((struct state *)parser->app->own)->in_step[parser->direction];
    struct nidsd_dnp3_link link;
    if (!nidsd_dnp3_has_start(bytes)) {
        if (*in_step)
            complain(parser, MALFORMED);
        *in_step = false;
        return 1;
    }
    if (bytes.length < NIDSD_DNP3_HEADER_SIZE)
        return 0;
    if (!nidsd_dnp3_read_header(bytes, &link)) {
        complain(parser, BAD_LINK_CRC);
        *in_step = false;
        return 1;
    }
    size_t size = nidsd_dnp3_frame_size(&link);
    if (bytes.length < size)
        return 0;
    take_frame(parser, &link, nidsd_slice_first(bytes, size));
    *in_step = true;
    return size;
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    size_t consumed = 0;
    while (consumed < input.length) {
        size_t taken = step(parser, nidsd_slice_after(input, consumed));
        if (!taken)
            break;
        consumed += taken;
    }
    if (consumed)
        parser->requests |= NIDSD_PARSER_MESSAGE_END;
    return consumed;
}

/* Rules get to see what there is of the fragments that will not be finished. */
static void finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed)
{
    size_t count;
    struct nidsd_dnp3_tx **list = unfinished_of(parser->app->own, &count);
    while (count--) {
        if (direction_of(&list[count]->head) == parser->direction)
            stop_waiting(parser->app->own, list[count]);
    }
}

static void gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    struct state *state = parser->app->own;
    state->in_step[parser->direction] = false;
    finish(parser, unconsumed);
}

static void release_tx(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    struct nidsd_dnp3_tx *own = (struct nidsd_dnp3_tx *)tx;
    stop_waiting(parser->app->own, own);
    nidsd_bytes_release(parser->pool, &own->fragment);
}

static void release_state(struct nidsd_parser *parser)
{
    nidsd_bytes_release(parser->pool, &((struct state *)parser->app->own)->unfinished);
}

const struct nidsd_protocol nidsd_protocol_dnp3 = {
    .name = "dnp3",
    .transports = NIDSD_OVER_TCP | NIDSD_OVER_UDP,
    .probe_needs_port = true,
    .udp_port = PORT,
    .probe = probe_dnp3,
    .any_depth = true,
    .state_size = sizeof(struct state),
    .tx_size = sizeof(struct nidsd_dnp3_tx),
    .done_stage = { NIDSD_DNP3_STAGE_DONE, NIDSD_DNP3_STAGE_DONE },
    .log_stage = { NIDSD_DNP3_STAGE_DONE, NIDSD_DNP3_STAGE_DONE },
    .logs_as_flow = true,
    .logs_capitals = true,
    .parse = parse,
    .gap = gap,
    .finish = finish,
    .release_tx = release_tx,
    .release_state = release_state,
    .fields = nidsd_dnp3_fields,
    .field_count = NIDSD_DNP3_FIELD_COUNT,
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .limit_events =
        1ULL << TOO_MANY_POINTS | 1ULL << TOO_MANY_OBJECTS | 1ULL << TOO_LONG_REASSEMBLY,
    .describe = nidsd_dnp3_describe,
};
