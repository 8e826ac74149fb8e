/* ftp.log: the commands that move or delete a file, or set up a channel. Scripts also get logins.
 */
#include "proto/ftp/ftp.h"

#include "base/text.h"
#include "flow/tcp.h"
#include "proto/ftp/endpoints.h"
#include "rows/cell_text.h"
#include "rows/maker.h"
#include "rows/makers/ftp/ftp_transfers.h"

enum column {
    USER = NIDSD_COMMON_COLUMN_COUNT,
    PASSWORD,
    COMMAND,
    ARG,
    MIME_TYPE,
    FILE_SIZE,
    REPLY_CODE,
    REPLY_MSG,
    CHANNEL_PASSIVE,
    CHANNEL_ORIG_H,
    CHANNEL_RESP_H,
    CHANNEL_RESP_P,
    FUID,
    COLUMN_COUNT,
};

static const struct nidsd_column columns[COLUMN_COUNT] = {
    NIDSD_COMMON_COLUMNS,
    [USER] = { "user", NIDSD_CELL_STRING },
    [PASSWORD] = { "password", NIDSD_CELL_STRING },
    [COMMAND] = { "command", NIDSD_CELL_STRING },
    [ARG] = { "arg", NIDSD_CELL_STRING },
    [MIME_TYPE] = { "mime_type", NIDSD_CELL_STRING },
    [FILE_SIZE] = { "file_size", NIDSD_CELL_COUNT },
    [REPLY_CODE] = { "reply_code", NIDSD_CELL_COUNT },
    [REPLY_MSG] = { "reply_msg", NIDSD_CELL_STRING },
    [CHANNEL_PASSIVE] = { "data_channel.passive", NIDSD_CELL_BOOL },
    [CHANNEL_ORIG_H] = { "data_channel.orig_h", NIDSD_CELL_ADDR },
    [CHANNEL_RESP_H] = { "data_channel.resp_h", NIDSD_CELL_ADDR },
    [CHANNEL_RESP_P] = { "data_channel.resp_p", NIDSD_CELL_PORT },
    [FUID] = { "fuid", NIDSD_CELL_STRING },
};

enum {
    LONGEST_LOGIN = 128,
    LONGEST_PATH = 4096,
    LONGEST_HOST = 64, /* with the scheme */
    FIRST_SUCCESS = 200,
    FILE_STATUS = 213,
    PASSIVE = 227,
    EXTENDED_PASSIVE = 229,
    FIRST_FAILURE = 400,
};

static const char hidden[] = "<hidden>";

struct request {
    const struct nidsd_ftp_command *command;
    struct nidsd_slice argument;
    uint64_t started_ns;
    uint16_t port; /* of a transfer's channel */
};

struct session {
    /* Of a control connection. */
    struct nidsd_bytes user;
    struct nidsd_bytes password; /* a guest's, or "<hidden>" */
    struct nidsd_bytes folder;   /* empty until it is known or changed */
    uint64_t size;               /* as the answer to SIZE gave it, for the next transfer */
    struct request unfinished;   /* a transfer whose result is in a later transaction, if any */
    struct nidsd_bytes unfinished_argument;
    bool has_user;
    bool has_password;
    bool has_size;

    /* Of a data channel: what its control connection has been told. */
    bool has_told;
    const char *mime_type;
};

struct reply {
    unsigned code; /* 0 if there is none */
    struct nidsd_slice text;
};

static bool is(const struct request *request, const char *command)
{
    return strcmp(request->command->name, command) == 0;
}

static bool moves_file(const struct request *request)
{
    enum nidsd_ftp_kind kind = request->command->kind;
    return kind == NIDSD_FTP_NAMED_FILE || kind == NIDSD_FTP_UNIQUE_FILE;
}

static struct reply last_reply(const struct nidsd_ftp_tx *tx)
{
    struct reply reply = { 0 };
    for (struct nidsd_slice rest = nidsd_bytes_slice(&tx->replies); rest.length;) {
        struct nidsd_slice line = nidsd_slice_split(&rest, '\n');
        uint64_t code;
        if (nidsd_ftp_is_last_line(line) &&
            nidsd_text_unsigned(nidsd_slice_first(line, NIDSD_FTP_CODE_LENGTH), 10, &code))
            reply = (struct reply){ code, nidsd_slice_after(line, NIDSD_FTP_CODE_LENGTH + 1) };
    }
    return reply;
}

/* Adds the steps of a path to the one in "out", obeying "." and "..". Returns its new length. */
static size_t walk(uint8_t out[LONGEST_PATH], size_t length, struct nidsd_slice path)
{
    while (path.length) {
        struct nidsd_slice step = nidsd_slice_split(&path, '/');
        const uint8_t *slash = length ? memrchr(out, '/', length) : NULL;
        struct nidsd_slice last = nidsd_slice_of(slash, slash ? out + length - slash : 0);
        bool knows_parent = !nidsd_slice_is(last, "/.") && !nidsd_slice_is(last, "/..");
        if (nidsd_slice_is(step, "..") && knows_parent) {
            length -= last.length;
        } else if (step.length && !nidsd_slice_is(step, ".") && length < LONGEST_PATH) {
            out[length++] = '/';
            step = nidsd_slice_first(step, LONGEST_PATH - length);
            memcpy(out + length, step.data, step.length);
            length += step.length;
        }
    }
    return length;
}

/* As in Zeek, "/." stands for the folder that the session began in, while that is unknown. */
static size_t resolve(const struct session *session, struct nidsd_slice path,
                      uint8_t out[LONGEST_PATH])
{
    struct nidsd_slice start = nidsd_bytes_slice(&session->folder);
    if (start.length == 0)
        start = nidsd_slice_text("/.");
    size_t length = 0;
    if (!nidsd_slice_starts(path, "/") && !nidsd_slice_is(start, "/")) {
        memcpy(out, start.data, start.length);
        length = start.length;
    }
    length = walk(out, length, path);
    if (length == 0)
        out[length++] = '/';
    return length;
}

static void change_folder(struct nidsd_making *making, struct session *session,
                          struct nidsd_slice path)
{
    uint8_t folder[LONGEST_PATH];
    nidsd_making_keep(making, &session->folder,
                      nidsd_slice_of(folder, resolve(session, path, folder)));
}

static struct nidsd_slice url_of(const struct nidsd_making *making, const struct session *session,
                                 struct nidsd_slice path, uint8_t url[LONGEST_HOST + LONGEST_PATH])
{
    struct nidsd_cell server = { .address = making->flow->tuple.addresses[1] };
    bool has_brackets = nidsd_cell_ip_version(&server) == 6;
    char *out = stpcpy((char *)url, has_brackets ? "ftp://[" : "ftp://");
    out = nidsd_cell_text(out, NIDSD_CELL_ADDR, &server);
    if (has_brackets)
        *out++ = ']';
    size_t length = (uint8_t *)out - url;
    return nidsd_slice_of(url, length + resolve(session, path, url + length));
}

static void note_password(struct nidsd_making *making, struct session *session,
                          struct nidsd_slice password)
{
    struct nidsd_slice user = nidsd_bytes_slice(&session->user);
    if (nidsd_text_choice(user, "anonymous|ftp|ftpuser|guest") < 0)
        password = nidsd_slice_text(hidden);
    session->has_password =
        nidsd_making_keep(making, &session->password, nidsd_slice_first(password, LONGEST_LOGIN));
}

static void follow(struct nidsd_making *making, struct session *session,
                   const struct request *request, struct reply reply)
{
    struct nidsd_slice argument = request->argument;
    bool succeeded = reply.code >= FIRST_SUCCESS && reply.code < FIRST_FAILURE;
    if (is(request, "USER")) {
        session->has_user =
            nidsd_making_keep(making, &session->user, nidsd_slice_first(argument, LONGEST_LOGIN));
        session->has_password = false;
    } else if (is(request, "PASS")) {
        note_password(making, session, argument);
    } else if (is(request, "SIZE")) {
        session->has_size = reply.code == FILE_STATUS &&
                            nidsd_text_unsigned(nidsd_slice_trim(reply.text), 10, &session->size);
    } else if (succeeded && is(request, "CWD")) {
        change_folder(making, session, argument);
    } else if (succeeded && is(request, "CDUP")) {
        change_folder(making, session, nidsd_slice_text(".."));
    } else if (succeeded && is(request, "PWD")) {
        nidsd_slice_split(&reply.text, '"');
        if (nidsd_slice_starts(reply.text, "/"))
            change_folder(making, session, nidsd_slice_split(&reply.text, '"'));
    }
}

/* "150 Opening BINARY mode data connection for a.txt (1234 bytes)." */
static void note_announced_size(struct session *session, struct nidsd_slice replies)
{
    while (replies.length) {
        struct nidsd_slice line = nidsd_slice_split(&replies, '\n');
        const uint8_t *bracket = line.length ? memrchr(line.data, '(', line.length) : NULL;
        if (!bracket || line.data[0] != '1')
            continue;
        line = nidsd_slice_after(line, bracket + 1 - line.data);
        struct nidsd_slice number = nidsd_slice_split(&line, ' ');
        if (nidsd_slice_starts_nocase(line, "bytes"))
            session->has_size = nidsd_text_unsigned(number, 10, &session->size);
    }
}

static void set_file(struct nidsd_making *making, struct session *session,
                     const struct request *request, struct nidsd_ftp_transfer *transfer,
                     struct nidsd_row *row)
{
    if (is(request, "RETR") && session->has_size)
        nidsd_row_count(row, FILE_SIZE, session->size);
    session->has_size = false;
    *transfer = (struct nidsd_ftp_transfer){ nidsd_flow_id(making->flow), request->port };
    if (!nidsd_ftp_transfers_take(making->rows->shared->transfers, transfer))
        return;
    nidsd_row_bytes(row, FUID, nidsd_uid_slice(&transfer->fuid));
    if (transfer->mime_type)
        nidsd_row_bytes(row, MIME_TYPE, nidsd_slice_text(transfer->mime_type));
}

static void set_channel(const struct nidsd_making *making, const struct request *request,
                        struct reply reply, struct nidsd_row *row)
{
    const struct nidsd_address *hosts = making->flow->tuple.addresses;
    struct nidsd_ftp_endpoint listener = { hosts[1] };
    bool passive = nidsd_ftp_is_passive(request->command->kind);
    if (passive) {
        if ((reply.code != PASSIVE && reply.code != EXTENDED_PASSIVE) ||
            !nidsd_ftp_passive_endpoint(reply.text, reply.code == EXTENDED_PASSIVE, &listener))
            return;
    } else if (!nidsd_ftp_active_endpoint(request->command->kind, request->argument, &listener)) {
        return;
    }
    nidsd_row_bool(row, CHANNEL_PASSIVE, passive);
    nidsd_row_address(row, CHANNEL_ORIG_H, &hosts[!passive]);
    nidsd_row_address(row, CHANNEL_RESP_H, &listener.address);
    nidsd_row_count(row, CHANNEL_RESP_P, listener.port);
}

static void begin(struct nidsd_making *making, const struct session *session,
                  const struct request *request, struct reply reply, struct nidsd_row *row)
{
    nidsd_row_begin(making, row, request->started_ns);
    nidsd_row_bytes(row, USER,
                    session->has_user ? nidsd_bytes_slice(&session->user)
                                      : nidsd_slice_text("<unknown>"));
    if (session->has_password)
        nidsd_row_bytes(row, PASSWORD, nidsd_bytes_slice(&session->password));
    nidsd_row_bytes(row, COMMAND, nidsd_slice_text(request->command->name));
    if (reply.code) {
        nidsd_row_count(row, REPLY_CODE, reply.code);
        nidsd_row_bytes(row, REPLY_MSG, reply.text);
    }
}

static void write_row(struct nidsd_making *making, struct session *session,
                      const struct request *request, struct reply reply)
{
    enum nidsd_ftp_kind kind = request->command->kind;
    bool names_file = moves_file(request) || is(request, "DELE");
    bool sets_up_channel = nidsd_ftp_is_active(kind) || nidsd_ftp_is_passive(kind);
    bool is_login = is(request, "PASS") || (is(request, "USER") && reply.code >= FIRST_FAILURE);
    if (!names_file && !sets_up_channel && !is_login && !is(request, "ACCT"))
        return;
    struct nidsd_row row;
    begin(making, session, request, reply, &row);
    if (is_login) {
        /* With it, a script can tell guesses from one outdated password. */
        nidsd_row_bytes(&row, ARG, request->argument);
        nidsd_rows_emit_to(making->rows, NIDSD_ROWS_FOR_SCRIPTS, &row);
        return;
    }
    struct nidsd_ftp_transfer transfer;
    uint8_t url[LONGEST_HOST + LONGEST_PATH];
    struct nidsd_slice argument = request->argument;
    if (argument.length && names_file)
        argument = url_of(making, session, argument, url);
    nidsd_row_bytes_if_any(&row, ARG, argument);
    if (moves_file(request))
        set_file(making, session, request, &transfer, &row);
    if (sets_up_channel)
        set_channel(making, request, reply, &row);
    nidsd_rows_emit(making->rows, &row);
}

static void finish_transfer(struct nidsd_making *making, struct session *session,
                            struct reply reply)
{
    if (session->unfinished.command)
        write_row(making, session, &session->unfinished, reply);
    session->unfinished.command = NULL;
}

static void transaction(struct nidsd_making *making, struct nidsd_tx *head)
{
    struct session *session =
        making->flow->app_id == NIDSD_APP_FTP ? nidsd_making_state(making) : NULL;
    if (!session)
        return;
    const struct nidsd_ftp_tx *tx = (const struct nidsd_ftp_tx *)head;
    struct reply reply = last_reply(tx);
    if (!tx->command) {
        if (reply.code >= FIRST_SUCCESS)
            finish_transfer(making, session, reply);
        return;
    }
    finish_transfer(making, session, (struct reply){ 0 });
    struct request request = { tx->command, nidsd_bytes_slice(&tx->argument), head->started_ns,
                               tx->channel.port };
    follow(making, session, &request, reply);
    if (moves_file(&request))
        note_announced_size(session, nidsd_bytes_slice(&tx->replies));
    /* A preliminary reply of several lines ends the transaction. */
    if (moves_file(&request) && tx->answered && reply.code < FIRST_SUCCESS &&
        nidsd_making_keep(making, &session->unfinished_argument,
                          nidsd_slice_first(request.argument, LONGEST_PATH))) {
        session->unfinished = request;
        session->unfinished.argument = nidsd_bytes_slice(&session->unfinished_argument);
    } else {
        write_row(making, session, &request, reply);
    }
}

/* The reply that ends a transfer may come before the data channel has closed. */
static void progress(struct nidsd_making *making, struct nidsd_tx *tx)
{
    const struct nidsd_flow *flow = making->flow;
    if (flow->app_id != NIDSD_APP_FTP_DATA || !flow->tcp->has_parent)
        return;
    enum nidsd_direction direction = nidsd_files_in(tx, NIDSD_TO_SERVER) == 0;
    const struct nidsd_file *file = nidsd_file_at(tx, direction, 0);
    struct session *session = file ? nidsd_making_state(making) : NULL;
    if (!session || (session->has_told && session->mime_type == file->mime_type))
        return;
    session->has_told = true;
    session->mime_type = file->mime_type;
    struct nidsd_ftp_transfer transfer = {
        .control_id = flow->tcp->parent_id,
        .port = flow->tuple.ports[1],
        .fuid = nidsd_file_uid(flow, tx->id, direction, 0),
        .mime_type = file->mime_type,
    };
    if (!nidsd_ftp_transfers_put(making->rows->shared->transfers, &transfer))
        making->rows->counters[NIDSD_COUNTER_NO_MEMORY]++;
}

static void needs(const struct nidsd_rows *rows, enum nidsd_app_id app,
                  struct nidsd_row_needs *needs)
{
    if (app == NIDSD_APP_FTP_DATA)
        needs->files |= NIDSD_FILE_FACTS | NIDSD_FILE_SNIFF;
}

static void flow_end(struct nidsd_making *making, void *state)
{
    struct session *session = state;
    finish_transfer(making, session, (struct reply){ 0 });
    nidsd_bytes_release(&making->rows->pool, &session->unfinished_argument);
    nidsd_bytes_release(&making->rows->pool, &session->user);
    nidsd_bytes_release(&making->rows->pool, &session->password);
    nidsd_bytes_release(&making->rows->pool, &session->folder);
}

const struct nidsd_row_maker nidsd_maker_ftp = {
    .kind = { NIDSD_ROW_FTP, "ftp", columns, COLUMN_COUNT },
    .protocols = 1 << NIDSD_APP_FTP | 1 << NIDSD_APP_FTP_DATA,
    .state_size = sizeof(struct session),
    .needs = needs,
    .progress = progress,
    .transaction = transaction,
    .flow_end = flow_end,
};
