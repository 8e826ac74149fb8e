/* dhcp.log: one row for the messages that share a client and a transaction ID. */
#include "base/hex.h"
#include "rows/maker.h"
#include "rows/makers/dhcp/dhcp_exchanges.h"
#include "rows/phrase.h"

enum column {
    TS,
    UIDS,
    CLIENT_ADDR,
    SERVER_ADDR,
    MAC,
    HOST_NAME,
    CLIENT_FQDN,
    DOMAIN,
    REQUESTED_ADDR,
    ASSIGNED_ADDR,
    LEASE_TIME,
    CLIENT_MESSAGE,
    SERVER_MESSAGE,
    MSG_TYPES,
    DURATION,
    COLUMN_COUNT,
};

static const struct nidsd_column columns[COLUMN_COUNT] = {
    [TS] = { "ts", NIDSD_CELL_TIME },
    [UIDS] = { "uids", NIDSD_CELL_STRING, NIDSD_SET },
    [CLIENT_ADDR] = { "client_addr", NIDSD_CELL_ADDR },
    [SERVER_ADDR] = { "server_addr", NIDSD_CELL_ADDR },
    [MAC] = { "mac", NIDSD_CELL_STRING },
    [HOST_NAME] = { "host_name", NIDSD_CELL_STRING },
    [CLIENT_FQDN] = { "client_fqdn", NIDSD_CELL_STRING },
    [DOMAIN] = { "domain", NIDSD_CELL_STRING },
    [REQUESTED_ADDR] = { "requested_addr", NIDSD_CELL_ADDR },
    [ASSIGNED_ADDR] = { "assigned_addr", NIDSD_CELL_ADDR },
    [LEASE_TIME] = { "lease_time", NIDSD_CELL_INTERVAL },
    [CLIENT_MESSAGE] = { "client_message", NIDSD_CELL_STRING },
    [SERVER_MESSAGE] = { "server_message", NIDSD_CELL_STRING },
    [MSG_TYPES] = { "msg_types", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [DURATION] = { "duration", NIDSD_CELL_INTERVAL },
};

enum {
    ADDRESS_SIZE = 4,
    HARDWARE_SIZE = 16,
    TYPE_ACK = 5,
    TYPE_NAK = 6,
    FQDN_HEADER = 3,
    FQDN_IN_LABELS = 0x04,
};

/* A row, and what its cells point to. */
struct draft {
    struct nidsd_row row;
    struct nidsd_cell uids[NIDSD_DHCP_MOST_MESSAGES];
    struct nidsd_cell types[NIDSD_DHCP_MOST_MESSAGES];
    size_t uid_count;
    size_t type_count;
    struct nidsd_arena *scratch;
    char mac[3 * HARDWARE_SIZE];
    uint8_t fqdn[UINT8_MAX];
};

static void add_uid(struct draft *draft, const struct nidsd_uid *uid)
{
    for (size_t i = 0; i < draft->uid_count; i++) {
        if (nidsd_slice_equal(draft->uids[i].text, nidsd_uid_slice(uid)))
            return;
    }
    draft->uids[draft->uid_count++].text = nidsd_uid_slice(uid);
}

static void add_type(struct draft *draft, uint8_t type)
{
    static const char *const names[] = {
        "",
        "DISCOVER",
        "OFFER",
        "REQUEST",
        "DECLINE",
        "ACK",
        "NAK",
        "RELEASE",
        "INFORM",
        "FORCERENEW",
        "LEASEQUERY",
        "LEASEUNASSIGNED",
        "LEASEUNKNOWN",
        "LEASEACTIVE",
        "BULKLEASEQUERY",
        "LEASEQUERYDONE",
        "ACTIVELEASEQUERY",
        "LEASEQUERYSTATUS",
        "TLS",
    };
    if (type == 0) /* plain BOOTP */
        return;
    const char *name = type < NIDSD_COUNT_OF(names) ? names[type] : NULL;
    draft->types[draft->type_count++].text =
        nidsd_name_or_number(name, "unknown-message-type-", type, draft->scratch);
}

/* Leaves the column alone if the address is no host's own. */
static void set_host(struct nidsd_row *row, enum column column, const struct nidsd_address *address)
{
    struct nidsd_address nobody = nidsd_address_v4((const uint8_t[]){ 0, 0, 0, 0 });
    struct nidsd_address everybody = nidsd_address_v4((const uint8_t[]){ 255, 255, 255, 255 });
    if (!nidsd_address_equal(address, &nobody) && !nidsd_address_equal(address, &everybody))
        nidsd_row_address(row, column, address);
}

static void set_host_from(struct nidsd_row *row, enum column column, struct nidsd_slice bytes)
{
    if (bytes.length != ADDRESS_SIZE)
        return;
    struct nidsd_address address = nidsd_address_v4(bytes.data);
    set_host(row, column, &address);
}

/* Some clients count the NUL that ends a text. */
static void set_text(struct nidsd_row *row, enum column column, struct nidsd_slice text)
{
    while (text.length && text.data[text.length - 1] == 0)
        text.length--;
    nidsd_row_bytes_if_any(row, column, text);
}

/* RFC 4702. */
static void set_fqdn(struct draft *draft, struct nidsd_slice value)
{
    struct nidsd_cursor labels = nidsd_cursor_of(nidsd_slice_after(value, FQDN_HEADER));
    if (labels.left == 0 || !(value.data[0] & FQDN_IN_LABELS)) {
        set_text(&draft->row, CLIENT_FQDN, nidsd_cursor_rest(&labels));
        return;
    }
    size_t length = 0;
    for (;;) {
        struct nidsd_slice label = nidsd_cursor_take(&labels, nidsd_cursor_u8(&labels));
        if (label.length == 0)
            break;
        if (length)
            draft->fqdn[length++] = '.';
        memcpy(draft->fqdn + length, label.data, label.length);
        length += label.length;
    }
    if (length)
        nidsd_row_bytes(&draft->row, CLIENT_FQDN, nidsd_slice_of(draft->fqdn, length));
}

static void take_option(struct draft *draft, const struct nidsd_dhcp_option *option, bool is_reply)
{
    struct nidsd_row *row = &draft->row;
    struct nidsd_cursor value = nidsd_cursor_of(option->value);
    if (option->code == NIDSD_DHCP_MESSAGE)
        set_text(row, is_reply ? SERVER_MESSAGE : CLIENT_MESSAGE, option->value);
    else if (is_reply && option->code == NIDSD_DHCP_DOMAIN)
        set_text(row, DOMAIN, option->value);
    else if (is_reply && option->code == NIDSD_DHCP_LEASE_TIME)
        nidsd_row_interval(row, LEASE_TIME,
                           (int64_t)(nidsd_cursor_be32(&value) * NIDSD_NS_PER_SECOND));
    else if (!is_reply && option->code == NIDSD_DHCP_HOSTNAME)
        set_text(row, HOST_NAME, option->value);
    else if (!is_reply && option->code == NIDSD_DHCP_CLIENT_FQDN)
        set_fqdn(draft, option->value);
    else if (!is_reply && option->code == NIDSD_DHCP_REQUESTED_ADDRESS)
        set_host_from(row, REQUESTED_ADDR, option->value);
}

/* A later message overrides an earlier one. */
static void take_message(struct draft *draft, const struct nidsd_dhcp_message *message)
{
    struct nidsd_row *row = &draft->row;
    struct nidsd_cursor fixed =
        nidsd_cursor_of(nidsd_slice_of(message->fixed, sizeof(message->fixed)));
    bool is_reply = nidsd_cursor_u8(&fixed) == NIDSD_DHCP_REPLY;
    nidsd_cursor_skip(&fixed, 1); /* the hardware's type */
    uint8_t hardware_length = nidsd_cursor_u8(&fixed);
    nidsd_cursor_skip(&fixed, 9); /* hops, the ID, seconds and flags */
    struct nidsd_slice client = nidsd_cursor_take(&fixed, ADDRESS_SIZE);
    struct nidsd_slice assigned = nidsd_cursor_take(&fixed, ADDRESS_SIZE);
    nidsd_cursor_skip(&fixed, ADDRESS_SIZE); /* the next server */
    bool is_relayed = nidsd_cursor_be32(&fixed);
    struct nidsd_slice hardware = nidsd_slice_first(nidsd_cursor_rest(&fixed), hardware_length);

    add_uid(draft, &message->uid);
    add_type(draft, message->type);
    if (hardware.length)
        nidsd_row_bytes(
            row, MAC,
            nidsd_slice_of(draft->mac, nidsd_hex_encode(draft->mac, hardware, NIDSD_HEX_COLONS)));
    if (!is_relayed)
        set_host(row, CLIENT_ADDR, is_reply ? &message->destination : &message->source);
    set_host_from(row, CLIENT_ADDR, client);
    if (is_reply && (message->type == TYPE_ACK || message->type == TYPE_NAK || !message->type)) {
        set_host(row, SERVER_ADDR, &message->source);
        set_host_from(row, ASSIGNED_ADDR, assigned);
    }
    struct nidsd_cursor options =
        nidsd_cursor_of(nidsd_slice_of(message->options, message->options_length));
    for (struct nidsd_dhcp_option option; nidsd_dhcp_next_option(&options, &option);) {
        if (!nidsd_dhcp_option_is_malformed(&option))
            take_option(draft, &option, is_reply);
    }
}

static void write_row(void *user, const struct nidsd_dhcp_message *first)
{
    struct nidsd_making *making = user;
    struct draft draft;
    draft.uid_count = draft.type_count = 0;
    draft.scratch = making->rows->scratch;
    nidsd_row_start(&draft.row, &making->maker->kind, NULL);
    nidsd_row_time(&draft.row, TS, first->time_ns);
    for (const struct nidsd_dhcp_message *message = first; message; message = message->next) {
        take_message(&draft, message);
        nidsd_row_interval(&draft.row, DURATION, (int64_t)(message->time_ns - first->time_ns));
    }
    nidsd_row_list(&draft.row, UIDS, draft.uids, draft.uid_count);
    nidsd_row_list(&draft.row, MSG_TYPES, draft.types, draft.type_count);
    nidsd_rows_emit(making->rows, &draft.row);
}

static void transaction(struct nidsd_making *making, struct nidsd_tx *head)
{
    const struct nidsd_dhcp_tx *tx = (const struct nidsd_dhcp_tx *)head;
    const struct nidsd_flow *flow = making->flow;
    enum nidsd_direction direction = head->absent >> NIDSD_TO_SERVER & 1;
    struct nidsd_dhcp_message message = {
        .time_ns = head->started_ns,
        .uid = nidsd_flow_uid(flow),
        .source = flow->tuple.addresses[direction],
        .destination = flow->tuple.addresses[!direction],
    };
    memcpy(message.fixed, tx->fixed, sizeof(message.fixed));
    struct nidsd_cursor type;
    if (nidsd_dhcp_find_option(tx, NIDSD_DHCP_MESSAGE_TYPE, &type))
        message.type = nidsd_cursor_u8(&type);
    if (!nidsd_dhcp_exchanges_add(making->rows->shared->exchanges, &message,
                                  nidsd_bytes_slice(&tx->options),
                                  (struct nidsd_dhcp_reader){ write_row, making }))
        making->rows->counters[NIDSD_COUNTER_ROWS_MEMCAP]++;
}

static void tick(struct nidsd_making *making, bool last)
{
    nidsd_dhcp_exchanges_advance(making->rows->shared->exchanges, making->local,
                                 making->rows->workers, last ? UINT64_MAX : making->time_ns,
                                 (struct nidsd_dhcp_reader){ write_row, making });
}

static void release(struct nidsd_making *making)
{
    nidsd_dhcp_exchanges_leave(making->rows->shared->exchanges, making->local);
}

const struct nidsd_row_maker nidsd_maker_dhcp = {
    .kind = { NIDSD_ROW_DHCP, "dhcp", columns, COLUMN_COUNT },
    .protocols = 1 << NIDSD_APP_DHCP,
    .local_size = sizeof(struct nidsd_dhcp_clock),
    .transaction = transaction,
    .tick = tick,
    .release = release,
};
