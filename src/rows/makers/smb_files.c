/* smb_files.log: files that are opened, renamed or deleted. Scripts also get reads and writes. */
#include "base/hash.h"
#include "proto/smb/message.h"
#include "rows/maker.h"

enum column {
    FUID = NIDSD_COMMON_COLUMN_COUNT,
    ACTION,
    PATH,
    NAME,
    SIZE,
    PREV_NAME,
    MODIFIED,
    ACCESSED,
    CREATED,
    CHANGED,
    COLUMN_COUNT,
};

static const struct nidsd_column columns[COLUMN_COUNT] = {
    NIDSD_COMMON_COLUMNS,
    [FUID] = { "fuid", NIDSD_CELL_STRING },
    [ACTION] = { "action", NIDSD_CELL_ENUM },
    [PATH] = { "path", NIDSD_CELL_STRING },
    [NAME] = { "name", NIDSD_CELL_STRING },
    [SIZE] = { "size", NIDSD_CELL_COUNT },
    [PREV_NAME] = { "prev_name", NIDSD_CELL_STRING },
    [MODIFIED] = { "times.modified", NIDSD_CELL_TIME },
    [ACCESSED] = { "times.accessed", NIDSD_CELL_TIME },
    [CREATED] = { "times.created", NIDSD_CELL_TIME },
    [CHANGED] = { "times.changed", NIDSD_CELL_TIME },
};

enum {
    REMEMBERED = 8,
    REPEAT_SECONDS = 180,
    DELETE_ON_CLOSE = 0x1000,
    NS_PER_TICK = 100,
};

/* What the answer to an open said of a file. */
struct opened {
    struct nidsd_smb_key key;
    uint64_t times[4];
    uint64_t size;
    uint64_t digest;    /* of its row; 0 in a free place */
    uint64_t logged_ns; /* when that row was last written */
};

struct session {
    struct opened files[REMEMBERED];
    unsigned next;
};

static void set_filetime(struct nidsd_row *row, enum column column, uint64_t ticks)
{
    static const uint64_t ticks_before_1970 = 116444736000000000;
    if (ticks >= ticks_before_1970 && ticks - ticks_before_1970 <= INT64_MAX / NS_PER_TICK)
        nidsd_row_time(row, column, (ticks - ticks_before_1970) * NS_PER_TICK);
}

static void begin(struct nidsd_making *making, struct nidsd_row *row, const struct nidsd_smb_tx *tx,
                  const char *action, const struct opened *file)
{
    static const uint8_t time_columns[] = { CREATED, ACCESSED, MODIFIED, CHANGED };
    nidsd_row_begin(making, row, tx->head.started_ns);
    nidsd_row_bytes(row, ACTION, nidsd_slice_text(action));
    nidsd_row_bytes_if_any(row, PATH, nidsd_smb_text(tx, NIDSD_SMB_PATH));
    nidsd_row_bytes_if_any(row, NAME, nidsd_smb_text(tx, NIDSD_SMB_UTF8_NAME));
    nidsd_row_count(row, SIZE, file ? file->size : 0);
    for (size_t i = 0; file && i < NIDSD_COUNT_OF(time_columns); i++)
        set_filetime(row, time_columns[i], file->times[i]);
}

static const struct opened *recall(const struct nidsd_making *making, const struct nidsd_smb_tx *tx)
{
    const struct session *session = nidsd_making_find_state(making, NIDSD_ROW_SMB_FILES);
    for (unsigned age = 1; session && tx->has_key && age <= REMEMBERED; age++) {
        const struct opened *file = &session->files[(session->next - age) % REMEMBERED];
        if (file->digest && nidsd_smb_same_key(file->key, tx->key))
            return file;
    }
    return NULL;
}

/* Returns whether the row repeats a recent one: clients open a file many times for one action. */
static bool remember(struct nidsd_making *making, const struct nidsd_smb_tx *tx,
                     struct opened *file)
{
    struct session *session = nidsd_making_state(making);
    if (!session)
        return false;
    uint64_t digest = nidsd_hash_word(making->rows->hash_seed, file->size);
    digest = nidsd_hash_bytes(digest, nidsd_smb_text(tx, NIDSD_SMB_PATH));
    digest = nidsd_hash_bytes(digest, nidsd_smb_text(tx, NIDSD_SMB_UTF8_NAME));
    file->digest = nidsd_hash_bytes(digest, nidsd_slice_of(file->times, sizeof(file->times))) | 1;
    file->logged_ns = making->time_ns;
    bool repeats = false;
    for (size_t i = 0; i < REMEMBERED && !repeats; i++) {
        const struct opened *earlier = &session->files[i];
        repeats = earlier->digest == file->digest &&
                  making->time_ns - earlier->logged_ns < REPEAT_SECONDS * NIDSD_NS_PER_SECOND;
        if (repeats)
            file->logged_ns = earlier->logged_ns;
    }
    session->files[session->next++ % REMEMBERED] = *file;
    return repeats;
}

static void take_open(struct nidsd_making *making, const struct nidsd_smb_tx *tx)
{
    bool has_details = tx->kind == NIDSD_SMB_CREATE;
    struct opened file = { .key = tx->key };
    if (has_details) {
        file.size = tx->create.end_of_file;
        memcpy(file.times, tx->create.times, sizeof(file.times));
    }
    struct nidsd_row row;
    begin(making, &row, tx, tx->share == NIDSD_SMB_PRINTER ? "SMB::PRINT_OPEN" : "SMB::FILE_OPEN",
          &file);
    if (!nidsd_row_has(&row, NAME))
        nidsd_row_bytes(&row, NAME, nidsd_slice_text("<share_root>"));
    if (!remember(making, tx, &file))
        nidsd_rows_emit(making->rows, &row);
    if (has_details && (tx->create.options & DELETE_ON_CLOSE)) {
        nidsd_row_bytes(&row, ACTION, nidsd_slice_text("SMB::FILE_DELETE"));
        nidsd_rows_emit(making->rows, &row);
    }
}

static void take_change(struct nidsd_making *making, const struct nidsd_smb_tx *tx,
                        const char *action)
{
    struct nidsd_row row;
    begin(making, &row, tx, action, recall(making, tx));
    if (tx->kind == NIDSD_SMB_RENAME) {
        nidsd_row_bytes_if_any(&row, PREV_NAME, nidsd_smb_text(tx, NIDSD_SMB_UTF8_NAME));
        nidsd_row_bytes(&row, NAME, nidsd_smb_text(tx, NIDSD_SMB_UTF8_NEW_NAME));
    }
    nidsd_rows_emit(making->rows, &row);
}

static void take_transfer(struct nidsd_making *making, const struct nidsd_smb_tx *tx)
{
    if (!nidsd_rows_reader_wants(making->rows, NIDSD_ROWS_FOR_SCRIPTS, NIDSD_ROW_SMB_FILES))
        return;
    enum nidsd_direction direction = tx->transfer.direction;
    struct nidsd_uid fuid = nidsd_file_uid(making->flow, tx->head.id, direction, 0);
    struct nidsd_row row;
    begin(making, &row, tx, direction == NIDSD_TO_CLIENT ? "SMB::FILE_READ" : "SMB::FILE_WRITE",
          recall(making, tx));
    nidsd_row_bytes(&row, FUID, nidsd_uid_slice(&fuid));
    nidsd_row_count(&row, SIZE, nidsd_max(row.cells[SIZE].count, tx->transfer.next));
    nidsd_rows_emit_to(making->rows, NIDSD_ROWS_FOR_SCRIPTS, &row);
}

static void transaction(struct nidsd_making *making, struct nidsd_tx *head)
{
    const struct nidsd_smb_tx *tx = (const struct nidsd_smb_tx *)head;
    bool is_smb1 = tx->header.version == 1;
    bool failed =
        tx->has_status && tx->header.status && tx->header.status != NIDSD_SMB_STATUS_PENDING;
    if (tx->kind == NIDSD_SMB_FILE)
        take_transfer(making, tx);
    else if (failed || !tx->is_on_file || tx->share == NIDSD_SMB_PIPES)
        return;
    else if (tx->kind == NIDSD_SMB_RENAME)
        take_change(making, tx, "SMB::FILE_RENAME");
    else if (tx->kind == NIDSD_SMB_DISPOSITION ? tx->disposition.deletes
                                               : is_smb1 && tx->header.command == NIDSD_SMB1_DELETE)
        take_change(making, tx, "SMB::FILE_DELETE");
    else if (tx->kind != NIDSD_SMB_DISPOSITION)
        take_open(making, tx);
}

const struct nidsd_row_maker nidsd_maker_smb_files = {
    .kind = { NIDSD_ROW_SMB_FILES, "smb_files", columns, COLUMN_COUNT },
    .protocols = 1 << NIDSD_APP_SMB,
    .state_size = sizeof(struct session),
    .transaction = transaction,
};
