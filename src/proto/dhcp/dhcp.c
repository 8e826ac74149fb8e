/* Recognises DHCP, makes a transaction of each datagram, and serves its keywords. */
#include "proto/dhcp/dhcp.h"

enum {
    SERVER_PORT = 67,
    CLIENT_PORT = 68,
    COOKIE_OFFSET = 236,
    OPTIONS_OFFSET = 240,
    DONE = 1,
};

enum event {
    MALFORMED_OPTIONS,
    TRUNCATED_OPTIONS,
};

static const char *const events[] = {
    [MALFORMED_OPTIONS] = "malformed_options",
    [TRUNCATED_OPTIONS] = "truncated_options",
};

static bool is_own_port(uint16_t port)
{
    return port == SERVER_PORT || port == CLIENT_PORT;
}

/* Replies often go to another address than the request came from, so either may open a flow. */
static enum nidsd_probe_result probe_dhcp(const struct nidsd_probe *probe)
{
    if (probe->data.length < OPTIONS_OFFSET)
        return NIDSD_PROBE_NO;
    if (probe->ports_given || is_own_port(probe->tuple->ports[1]))
        return NIDSD_PROBE_EITHER;
    uint8_t operation = probe->data.data[0];
    if (operation != NIDSD_DHCP_REQUEST && operation != NIDSD_DHCP_REPLY)
        return NIDSD_PROBE_NO;
    return nidsd_slice_starts(nidsd_slice_after(probe->data, COOKIE_OFFSET), "\x63\x82\x53\x63")
               ? NIDSD_PROBE_EITHER
               : NIDSD_PROBE_NO;
}

bool nidsd_dhcp_next_option(struct nidsd_cursor *cursor, struct nidsd_dhcp_option *option)
{
    do {
        option->code = nidsd_cursor_u8(cursor);
    } while (option->code == NIDSD_DHCP_PAD && !cursor->failed);
    if (option->code == NIDSD_DHCP_END)
        return false;
    option->value = nidsd_cursor_take(cursor, nidsd_cursor_u8(cursor));
    return !cursor->failed;
}

bool nidsd_dhcp_option_is_malformed(const struct nidsd_dhcp_option *option)
{
    switch (option->code) {
    case NIDSD_DHCP_LEASE_TIME:
    case NIDSD_DHCP_RENEWAL_TIME:
    case NIDSD_DHCP_REBINDING_TIME:
        return option->value.length != sizeof(uint32_t);
    case NIDSD_DHCP_CLIENT_ID:
        return option->value.length < 2;
    default:
        return false;
    }
}

bool nidsd_dhcp_find_option(const struct nidsd_dhcp_tx *tx, uint8_t code,
                            struct nidsd_cursor *value)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_bytes_slice(&tx->options));
    for (struct nidsd_dhcp_option option; nidsd_dhcp_next_option(&cursor, &option);) {
        if (option.code == code && !nidsd_dhcp_option_is_malformed(&option)) {
            *value = nidsd_cursor_of(option.value);
            return true;
        }
    }
    return false;
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    if (input.length < OPTIONS_OFFSET)
        return input.length;
    struct nidsd_dhcp_tx *tx = (struct nidsd_dhcp_tx *)nidsd_tx_new_one_way(parser, DONE);
    if (!tx)
        return input.length;
    memcpy(tx->fixed, input.data, sizeof(tx->fixed));

    struct nidsd_slice options = nidsd_slice_after(input, OPTIONS_OFFSET);
    struct nidsd_cursor cursor = nidsd_cursor_of(options);
    for (struct nidsd_dhcp_option option; nidsd_dhcp_next_option(&cursor, &option);) {
        if (nidsd_dhcp_option_is_malformed(&option))
            nidsd_tx_event(parser, &tx->head, MALFORMED_OPTIONS);
    }
    if (cursor.failed)
        nidsd_tx_event(parser, &tx->head, TRUNCATED_OPTIONS);
    options.length -= cursor.left;
    nidsd_parser_append(parser, &tx->options, options);
    return input.length;
}

static void release_tx(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    nidsd_bytes_release(parser->pool, &((struct nidsd_dhcp_tx *)tx)->options);
}

static bool get_seconds(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                        uint64_t *value)
{
    struct nidsd_cursor option;
    if (!nidsd_dhcp_find_option((struct nidsd_dhcp_tx *)query->tx, query->argument, &option))
        return false;
    *value = nidsd_cursor_be32(&option);
    return true;
}

static const struct nidsd_field fields[] = {
    {
        .names = "dhcp.leasetime",
        .help = "Compare the lease time, in seconds",
        .stage = { DONE, DONE },
        .argument = NIDSD_DHCP_LEASE_TIME,
        .number = get_seconds,
    },
    {
        .names = "dhcp.renewal_time",
        .help = "Compare the renewal time, in seconds",
        .stage = { DONE, DONE },
        .argument = NIDSD_DHCP_RENEWAL_TIME,
        .number = get_seconds,
    },
    {
        .names = "dhcp.rebinding_time",
        .help = "Compare the rebinding time, in seconds",
        .stage = { DONE, DONE },
        .argument = NIDSD_DHCP_REBINDING_TIME,
        .number = get_seconds,
    },
};

const struct nidsd_protocol nidsd_protocol_dhcp = {
    .name = "dhcp",
    .transports = NIDSD_OVER_UDP,
    .probe_needs_port = true,
    .udp_port = SERVER_PORT,
    .probe = probe_dhcp,
    .tx_size = sizeof(struct nidsd_dhcp_tx),
    .done_stage = { DONE, DONE },
    .log_stage = { DONE, DONE },
    .parse = parse,
    .release_tx = release_tx,
    .fields = fields,
    .field_count = NIDSD_COUNT_OF(fields),
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .describe = nidsd_dhcp_describe,
    .log_options = nidsd_dhcp_log_options,
};
