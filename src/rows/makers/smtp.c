/* smtp.log: one row for each message, or for a session that has none. */
#include "proto/smtp/session.h"
#include "rows/maker.h"

enum column {
    TRANS_DEPTH = NIDSD_COMMON_COLUMN_COUNT,
    HELO,
    MAILFROM,
    RCPTTO,
    DATE,
    FROM,
    TO,
    CC,
    REPLY_TO,
    MSG_ID,
    IN_REPLY_TO,
    SUBJECT,
    X_ORIGINATING_IP,
    FIRST_RECEIVED,
    SECOND_RECEIVED,
    LAST_REPLY,
    PATH,
    USER_AGENT,
    TLS,
    FUIDS,
    COLUMN_COUNT,
};

static const struct nidsd_column columns[COLUMN_COUNT] = {
    NIDSD_COMMON_COLUMNS,
    [TRANS_DEPTH] = { "trans_depth", NIDSD_CELL_COUNT },
    [HELO] = { "helo", NIDSD_CELL_STRING },
    [MAILFROM] = { "mailfrom", NIDSD_CELL_STRING },
    [RCPTTO] = { "rcptto", NIDSD_CELL_STRING, NIDSD_SET },
    [DATE] = { "date", NIDSD_CELL_STRING },
    [FROM] = { "from", NIDSD_CELL_STRING },
    [TO] = { "to", NIDSD_CELL_STRING, NIDSD_SET },
    [CC] = { "cc", NIDSD_CELL_STRING, NIDSD_SET },
    [REPLY_TO] = { "reply_to", NIDSD_CELL_STRING },
    [MSG_ID] = { "msg_id", NIDSD_CELL_STRING },
    [IN_REPLY_TO] = { "in_reply_to", NIDSD_CELL_STRING },
    [SUBJECT] = { "subject", NIDSD_CELL_STRING },
    [X_ORIGINATING_IP] = { "x_originating_ip", NIDSD_CELL_ADDR },
    [FIRST_RECEIVED] = { "first_received", NIDSD_CELL_STRING },
    [SECOND_RECEIVED] = { "second_received", NIDSD_CELL_STRING },
    [LAST_REPLY] = { "last_reply", NIDSD_CELL_STRING },
    [PATH] = { "path", NIDSD_CELL_ADDR, NIDSD_VECTOR },
    [USER_AGENT] = { "user_agent", NIDSD_CELL_STRING },
    [TLS] = { "tls", NIDSD_CELL_BOOL },
    [FUIDS] = { "fuids", NIDSD_CELL_STRING, NIDSD_VECTOR },
};

enum {
    MOST_ITEMS = 256, /* in a list */
};

/* A list that is being made. */
struct list {
    struct nidsd_cell items[MOST_ITEMS];
    size_t count;
};

struct session {
    uint64_t rows;
};

static void add_to_set(struct list *set, struct nidsd_slice text)
{
    if (text.length == 0 || set->count == MOST_ITEMS)
        return;
    for (size_t i = 0; i < set->count; i++) {
        if (nidsd_slice_equal(set->items[i].text, text))
            return;
    }
    set->items[set->count++].text = text;
}

static struct nidsd_slice without_brackets(struct nidsd_slice address)
{
    address = nidsd_slice_after(address, nidsd_slice_starts(address, "<"));
    if (address.length && address.data[address.length - 1] == '>')
        address.length--;
    return address;
}

static void set_envelope(struct nidsd_row *row, const struct nidsd_smtp_tx *tx,
                         struct list *recipients)
{
    if (tx->has_sender)
        nidsd_row_bytes(row, MAILFROM, without_brackets(nidsd_bytes_slice(&tx->sender)));
    recipients->count = 0;
    for (uint32_t i = 0; i < nidsd_smtp_list_count(&tx->recipients); i++)
        add_to_set(recipients, without_brackets(nidsd_smtp_list_at(&tx->recipients, i)));
    nidsd_row_list_if_any(row, RCPTTO, recipients->items, recipients->count);
}

static void set_addressees(struct nidsd_row *row, enum column column,
                           const struct nidsd_smtp_tx *tx, enum nidsd_mail_header header,
                           struct list *set)
{
    struct nidsd_slice rest;
    if (!nidsd_mail_header(tx, header, 0, &rest))
        return;
    set->count = 0;
    while (rest.length)
        add_to_set(set, nidsd_slice_trim(nidsd_mail_next_address(&rest)));
    nidsd_row_list(row, column, set->items, set->count);
}

static void set_plain_headers(struct nidsd_row *row, const struct nidsd_smtp_tx *tx)
{
    static const struct {
        uint8_t column;
        uint8_t header;
    } sources[] = {
        { DATE, NIDSD_MAIL_DATE },
        { FROM, NIDSD_MAIL_FROM },
        { REPLY_TO, NIDSD_MAIL_REPLY_TO },
        { MSG_ID, NIDSD_MAIL_MESSAGE_ID },
        { IN_REPLY_TO, NIDSD_MAIL_IN_REPLY_TO },
        { SUBJECT, NIDSD_MAIL_SUBJECT },
        { USER_AGENT, NIDSD_MAIL_X_MAILER },
        { USER_AGENT, NIDSD_MAIL_USER_AGENT },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(sources); i++) {
        struct nidsd_slice value;
        if (nidsd_mail_header(tx, sources[i].header, 0, &value))
            nidsd_row_bytes(row, sources[i].column, value);
    }
}

static struct nidsd_slice take_word(struct nidsd_slice *rest)
{
    size_t length = 0;
    while (length < rest->length && !nidsd_is_space(rest->data[length]) &&
           !strchr("[]();,=", rest->data[length]))
        length++;
    struct nidsd_slice word = nidsd_slice_first(*rest, length);
    *rest = nidsd_slice_after(*rest, length + 1);
    return word;
}

/* In "from CLAIMED ([SEEN]) by ...", the last address is the one that the receiver saw. */
static bool find_sender(struct nidsd_slice header, struct nidsd_address *sender)
{
    bool found = false;
    while (header.length) {
        struct nidsd_slice word = take_word(&header);
        if (found && nidsd_slice_is_nocase(word, "by"))
            break;
        if (nidsd_slice_starts_nocase(word, "IPv6:"))
            word = nidsd_slice_after(word, strlen("IPv6:"));
        struct nidsd_address address;
        bool may_be_one = word.length && (nidsd_is_digit(word.data[0]) ||
                                          nidsd_slice_find(word, ':') < word.length);
        if (may_be_one && nidsd_address_parse(word, &address)) {
            *sender = address;
            found = true;
        }
    }
    return found;
}

/* Each relay puts its header on top, so the first that the message got is the last. */
static void set_route(const struct nidsd_making *making, struct nidsd_row *row,
                      const struct nidsd_smtp_tx *tx, struct list *path)
{
    uint32_t hops = nidsd_smtp_list_count(&tx->received);
    if (hops > 0)
        nidsd_row_bytes(row, FIRST_RECEIVED, nidsd_smtp_list_at(&tx->received, hops - 1));
    if (hops > 1)
        nidsd_row_bytes(row, SECOND_RECEIVED, nidsd_smtp_list_at(&tx->received, hops - 2));
    path->items[0].address = making->flow->tuple.addresses[1];
    path->items[1].address = making->flow->tuple.addresses[0];
    path->count = 2;
    for (uint32_t i = 0; i < hops && path->count < MOST_ITEMS; i++) {
        struct nidsd_cell *hop = &path->items[path->count];
        if (find_sender(nidsd_smtp_list_at(&tx->received, i), &hop->address) &&
            !nidsd_address_equal(&hop->address, &hop[-1].address))
            path->count++;
    }
    nidsd_row_list(row, PATH, path->items, path->count);
    struct nidsd_slice header;
    struct nidsd_address origin;
    if (nidsd_mail_header(tx, NIDSD_MAIL_X_ORIGINATING_IP, 0, &header) &&
        find_sender(header, &origin))
        nidsd_row_address(row, X_ORIGINATING_IP, &origin);
}

static void set_files(const struct nidsd_making *making, struct nidsd_row *row,
                      const struct nidsd_tx *tx, struct list *list, struct nidsd_uid *fuids)
{
    list->count = 0;
    for (uint32_t i = 0; i < nidsd_files_in(tx, NIDSD_TO_SERVER) && i < MOST_ITEMS; i++) {
        if (nidsd_file_at(tx, NIDSD_TO_SERVER, i)->size == 0)
            continue;
        fuids[i] = nidsd_file_uid(making->flow, tx->id, NIDSD_TO_SERVER, i);
        list->items[list->count++].text = nidsd_uid_slice(&fuids[i]);
    }
    nidsd_row_list(row, FUIDS, list->items, list->count);
}

static void transaction(struct nidsd_making *making, struct nidsd_tx *base)
{
    const struct nidsd_smtp_session *parsed = making->parser->app->own;
    const struct nidsd_smtp_tx *tx = (const struct nidsd_smtp_tx *)base;
    bool says_something = tx->has_sender || nidsd_smtp_list_count(&tx->recipients) ||
                          tx->has_email || tx->starts_tls || (base->id == 0 && parsed->has_helo);
    struct session *session = tx->has_client && says_something ? nidsd_making_state(making) : NULL;
    if (!session)
        return;
    struct list recipients;
    struct list to;
    struct list cc;
    struct list path;
    struct list files;
    struct nidsd_uid fuids[MOST_ITEMS];
    struct nidsd_row row;
    nidsd_row_begin(making, &row, base->started_ns);
    nidsd_row_count(&row, TRANS_DEPTH, ++session->rows);
    if (parsed->has_helo)
        nidsd_row_bytes(&row, HELO, nidsd_bytes_slice(&parsed->helo));
    set_envelope(&row, tx, &recipients);
    set_plain_headers(&row, tx);
    set_addressees(&row, TO, tx, NIDSD_MAIL_TO, &to);
    set_addressees(&row, CC, tx, NIDSD_MAIL_CC, &cc);
    set_route(making, &row, tx, &path);
    nidsd_row_bytes_if_any(&row, LAST_REPLY, nidsd_bytes_slice(&tx->last_reply));
    nidsd_row_bool(&row, TLS, tx->starts_tls);
    set_files(making, &row, base, &files, fuids);
    nidsd_rows_emit(making->rows, &row);
}

const struct nidsd_row_maker nidsd_maker_smtp = {
    .kind = { NIDSD_ROW_SMTP, "smtp", columns, COLUMN_COUNT },
    .protocols = 1 << NIDSD_APP_SMTP,
    .state_size = sizeof(struct session),
    .transaction = transaction,
};
