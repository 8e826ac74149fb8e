/* ssh.log: one row for a connection, once its login has succeeded or else when it closes. */
#include "proto/ssh/ssh.h"

#include "base/hex.h"
#include "flow/tcp.h"
#include "rows/maker.h"
#include "rows/makers/ssh/ssh_login.h"

enum column {
    VERSION = NIDSD_COMMON_COLUMN_COUNT,
    AUTH_SUCCESS,
    AUTH_ATTEMPTS,
    DIRECTION,
    CLIENT, /* from here on, all are texts */
    SERVER,
    CIPHER_ALG,
    MAC_ALG,
    COMPRESSION_ALG,
    KEX_ALG,
    HOST_KEY_ALG,
    HOST_KEY,
    COLUMN_COUNT,
};

static const struct nidsd_column columns[COLUMN_COUNT] = {
    NIDSD_COMMON_COLUMNS,
    [VERSION] = { "version", NIDSD_CELL_COUNT },
    [AUTH_SUCCESS] = { "auth_success", NIDSD_CELL_BOOL },
    [AUTH_ATTEMPTS] = { "auth_attempts", NIDSD_CELL_COUNT },
    [DIRECTION] = { "direction", NIDSD_CELL_ENUM },
    [CLIENT] = { "client", NIDSD_CELL_STRING },
    [SERVER] = { "server", NIDSD_CELL_STRING },
    [CIPHER_ALG] = { "cipher_alg", NIDSD_CELL_STRING },
    [MAC_ALG] = { "mac_alg", NIDSD_CELL_STRING },
    [COMPRESSION_ALG] = { "compression_alg", NIDSD_CELL_STRING },
    [KEX_ALG] = { "kex_alg", NIDSD_CELL_STRING },
    [HOST_KEY_ALG] = { "host_key_alg", NIDSD_CELL_STRING },
    [HOST_KEY] = { "host_key", NIDSD_CELL_STRING },
};

enum {
    LONGEST_BANNER = 255,
    LONGEST_NAME = 64,
    MOST_NAMES = 64,        /* of a client's list that are looked for in the server's */
    LONGEST_HOLE = 1 << 20, /* a segment further ahead is taken for a stray */
};

enum phase {
    IN_THE_CLEAR,
    LOGGING_IN,
    WRITTEN,
};

struct session {
    uint64_t started_ns;
    struct nidsd_bytes texts; /* those of the columns from CLIENT on, one after another */
    uint16_t lengths[COLUMN_COUNT - CLIENT];
    uint8_t version;
    uint8_t phase;
    uint32_t latest_answer; /* the new bytes of the packet in hand, if it is the server's */
    struct nidsd_ssh_login login;
};

static void write_row(struct nidsd_making *making, struct session *session)
{
    struct nidsd_row row;
    nidsd_row_begin(making, &row, session->started_ns);
    if (session->version)
        nidsd_row_count(&row, VERSION, session->version);
    const struct nidsd_ssh_login *login = &session->login;
    uint32_t attempts = login->stage == NIDSD_SSH_LOGIN_UNREADABLE ? 0 : login->attempts;
    nidsd_row_count(&row, AUTH_ATTEMPTS, attempts);
    if (attempts)
        nidsd_row_bool(&row, AUTH_SUCCESS, login->stage == NIDSD_SSH_LOGIN_SUCCEEDED);
    bool from_home = nidsd_rows_is_local(making->rows, &making->connection.addresses[0]);
    if (from_home != nidsd_rows_is_local(making->rows, &making->connection.addresses[1]))
        nidsd_row_bytes(&row, DIRECTION, nidsd_slice_text(from_home ? "OUTBOUND" : "INBOUND"));
    struct nidsd_slice texts = nidsd_bytes_slice(&session->texts);
    for (unsigned column = CLIENT; column < COLUMN_COUNT; column++) {
        size_t length = session->lengths[column - CLIENT];
        nidsd_row_bytes_if_any(&row, column, nidsd_slice_first(texts, length));
        texts = nidsd_slice_after(texts, length);
    }
    session->phase = WRITTEN;
    nidsd_rows_emit(making->rows, &row);
    nidsd_bytes_release(&making->rows->pool, &session->texts);
}

/* The columns must be filled in order. */
static void add_text(struct nidsd_making *making, struct session *session, enum column column,
                     struct nidsd_slice text)
{
    if (nidsd_bytes_append(&making->rows->pool, &session->texts, text))
        session->lengths[column - CLIENT] += text.length;
    else
        making->rows->counters[NIDSD_COUNTER_ROWS_MEMCAP]++;
}

/* The first of the client's names that the server has too (RFC 4253, 7.1), or nothing. */
static struct nidsd_slice chosen(struct nidsd_tx *tx, enum nidsd_ssh_list list)
{
    struct nidsd_slice wishes = nidsd_ssh_list_of(nidsd_ssh_side_of(tx, NIDSD_TO_SERVER), list);
    struct nidsd_slice offers = nidsd_ssh_list_of(nidsd_ssh_side_of(tx, NIDSD_TO_CLIENT), list);
    for (size_t i = 0; wishes.length && i < MOST_NAMES; i++) {
        struct nidsd_slice name = nidsd_slice_split(&wishes, ',');
        struct nidsd_slice rest = offers;
        for (size_t j = 0; rest.length && j < MOST_NAMES; j++) {
            if (nidsd_slice_equal(name, nidsd_slice_split(&rest, ',')))
                return nidsd_slice_first(name, LONGEST_NAME);
        }
    }
    return nidsd_slice_of(NULL, 0);
}

static struct nidsd_slice or_failure(struct nidsd_slice name)
{
    return name.length ? name : nidsd_slice_text("Algorithm negotiation failed");
}

static void add_pair(struct nidsd_making *making, struct session *session, enum column column,
                     const struct nidsd_slice names[2])
{
    if (!nidsd_slice_equal(names[NIDSD_TO_SERVER], names[NIDSD_TO_CLIENT])) {
        add_text(making, session, column, nidsd_slice_text("To server: "));
        add_text(making, session, column, or_failure(names[NIDSD_TO_SERVER]));
        add_text(making, session, column, nidsd_slice_text(", to client: "));
    }
    add_text(making, session, column, or_failure(names[NIDSD_TO_CLIENT]));
}

/* Returns whether they let a login be read. */
static bool keep_algorithms(struct nidsd_making *making, struct session *session,
                            struct nidsd_tx *tx)
{
    if (!nidsd_ssh_side_of(tx, NIDSD_TO_SERVER)->proposal.length ||
        !nidsd_ssh_side_of(tx, NIDSD_TO_CLIENT)->proposal.length)
        return false;
    struct nidsd_slice names[NIDSD_SSH_LIST_COUNT];
    for (size_t list = 0; list < NIDSD_SSH_LIST_COUNT; list++)
        names[list] = chosen(tx, list);
    add_pair(making, session, CIPHER_ALG, &names[NIDSD_SSH_CIPHERS]);
    add_pair(making, session, MAC_ALG, &names[NIDSD_SSH_MACS]);
    add_pair(making, session, COMPRESSION_ALG, &names[NIDSD_SSH_COMPRESSIONS]);
    add_text(making, session, KEX_ALG, or_failure(names[NIDSD_SSH_EXCHANGES]));
    add_text(making, session, HOST_KEY_ALG, or_failure(names[NIDSD_SSH_HOST_KEYS]));
    for (size_t side = 0; side < 2; side++) {
        if (!nidsd_ssh_framing_of(names[NIDSD_SSH_CIPHERS + side], names[NIDSD_SSH_MACS + side],
                                  names[NIDSD_SSH_COMPRESSIONS + side],
                                  &session->login.framings[side]))
            return false;
    }
    return true;
}

/* A peer of version 1.99 speaks both. 0 if they have none in common. */
static uint8_t version_of(struct nidsd_tx *tx)
{
    bool speak_1 = true;
    bool speak_2 = true;
    for (size_t side = 0; side < 2; side++) {
        struct nidsd_slice proto = nidsd_ssh_banner_of(tx, side).proto;
        speak_1 &= nidsd_slice_starts(proto, "1.");
        speak_2 &= nidsd_slice_starts(proto, "2.") || nidsd_slice_is(proto, "1.99");
    }
    return speak_2 ? 2 : speak_1;
}

/* No more will be sent in the clear. The transaction does not last, so its texts are copied. */
static void end_handshake(struct nidsd_making *making, struct nidsd_tx *tx)
{
    bool has_banner = tx->stage[NIDSD_TO_SERVER] || tx->stage[NIDSD_TO_CLIENT];
    struct session *session = has_banner ? nidsd_making_state(making) : NULL;
    if (!session || session->phase != IN_THE_CLEAR)
        return;
    session->started_ns = tx->started_ns;
    session->version = version_of(tx);
    for (size_t side = 0; side < 2; side++) {
        struct nidsd_slice banner = nidsd_bytes_slice(&nidsd_ssh_side_of(tx, side)->banner);
        if (tx->stage[side] != NIDSD_SSH_IN_PROGRESS)
            add_text(making, session, CLIENT + side, nidsd_slice_first(banner, LONGEST_BANNER));
    }
    bool is_readable = keep_algorithms(making, session, tx);
    const struct nidsd_ssh_tx *own = (const struct nidsd_ssh_tx *)tx;
    if (own->has_host_key) {
        char text[3 * NIDSD_MD5_SIZE];
        size_t length = nidsd_hex_encode(text, nidsd_slice_of(own->host_key_md5, NIDSD_MD5_SIZE),
                                         NIDSD_HEX_COLONS);
        add_text(making, session, HOST_KEY, nidsd_slice_of(text, length));
    }
    if (!is_readable || tx->stage[NIDSD_TO_SERVER] != NIDSD_SSH_FINISHED) {
        write_row(making, session);
        return;
    }
    session->phase = LOGGING_IN;
    session->login.asks_first =
        nidsd_ssh_client_asks_first(nidsd_ssh_banner_of(tx, NIDSD_TO_SERVER).software);
    /* The segment that acknowledged the client's NEWKEYS may be the first answer. */
    if (session->latest_answer)
        nidsd_ssh_login_answer(&session->login, session->latest_answer);
}

static void progress(struct nidsd_making *making, struct nidsd_tx *tx)
{
    if (tx->stage[NIDSD_TO_SERVER] == NIDSD_SSH_FINISHED)
        end_handshake(making, tx);
}

static void take_size(struct session *session, enum nidsd_direction direction, uint32_t size)
{
    if (size == 0 || session->login.stage >= NIDSD_SSH_LOGIN_SUCCEEDED)
        return;
    if (direction == NIDSD_TO_SERVER)
        nidsd_ssh_login_request(&session->login, size);
    else
        nidsd_ssh_login_answer(&session->login, size);
}

static void packet(struct nidsd_making *making, const struct nidsd_packet *packet,
                   enum nidsd_direction direction)
{
    const struct nidsd_tcp *tcp = making->flow->tcp;
    struct session *session = nidsd_making_state(making);
    if (!session || session->phase == WRITTEN || !tcp || !nidsd_packet_is(packet, IPPROTO_TCP))
        return;
    int64_t hole = (int32_t)(packet->tcp.seq - tcp->sides[direction].next_seq);
    int64_t end = hole + (int64_t)packet->payload.length;
    uint32_t fresh = end > 0 && hole < LONGEST_HOLE ? nidsd_min(end, packet->payload.length) : 0;
    session->latest_answer = direction == NIDSD_TO_CLIENT ? fresh : 0;
    if (session->phase != LOGGING_IN)
        return;
    /* Bytes that are missing, or are overtaken, most likely were one segment. */
    if (hole > 0 && fresh)
        take_size(session, direction, hole);
    take_size(session, direction, fresh);
    /* After the client's FIN, the server may still answer. */
    unsigned closing = NIDSD_TCP_RST | (direction == NIDSD_TO_CLIENT ? NIDSD_TCP_FIN : 0);
    if (session->login.stage >= NIDSD_SSH_LOGIN_SUCCEEDED ||
        (hole == 0 && (packet->tcp.flags & closing)))
        write_row(making, session);
}

static void flow_end(struct nidsd_making *making, void *state)
{
    struct session *session = state;
    if (session->phase == LOGGING_IN)
        write_row(making, session);
}

const struct nidsd_row_maker nidsd_maker_ssh = {
    .kind = { NIDSD_ROW_SSH, "ssh", columns, COLUMN_COUNT },
    .protocols = 1 << NIDSD_APP_SSH,
    .state_size = sizeof(struct session),
    .packet = packet,
    .progress = progress,
    .transaction_end = end_handshake,
    .flow_end = flow_end,
};
