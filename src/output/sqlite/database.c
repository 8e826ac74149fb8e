#include "output/sqlite/database.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "output/sqlite/schema.h"

enum {
    FILE_MODE = 0640, /* SQLite gives the -wal and the -shm the mode and owner of the database */
    /* A lock that lasts longer is a fault, and the alerts wait as they do for any other. */
    LOCK_WAIT_MS = 250,
    SECONDS_A_DAY = 24 * 60 * 60,
};

#define MICROSECONDS INT64_C(1000000)

enum file {
    FILE_MAIN,
    FILE_WAL,
    FILE_SHM,
    FILE_COUNT
};

enum statement {
    INSERT,
    TRIM_BY_COUNT,
    TRIM_BY_AGE,
    STATEMENT_COUNT
};

/*
 * The columns are read from the record, so the two cannot differ. Each trim is bounded, so that a
 * new limit on a large database holds up no alert. Ages count from the newest alert that is not
 * in the future, so that an old capture's alerts do not expire as they arrive, nor for a wrong
 * stamp.
 */
static const char *const statement_texts[STATEMENT_COUNT] = {
    [INSERT] =
        "INSERT INTO alerts (time_us, sensor, src_ip, src_port, dest_ip, dest_port, proto, "
        "app_proto, flow_id, community_id, action, gid, sid, rev, signature, category, severity, "
        "record) "
        "SELECT unixepoch(substr(t, 1, 19) || substr(t, 27, 3) || ':' || substr(t, 30, 2)) "
        "* 1000000 + substr(t, 21, 6), ?1 ->> 'host', ?1 ->> 'src_ip', ?1 ->> 'src_port', "
        "?1 ->> 'dest_ip', ?1 ->> 'dest_port', ?1 ->> 'proto', ?1 ->> 'app_proto', "
        "?1 ->> 'flow_id', ?1 ->> 'community_id', ?1 ->> '$.alert.action', ?1 ->> '$.alert.gid', "
        "?1 ->> '$.alert.signature_id', ?1 ->> '$.alert.rev', ?1 ->> '$.alert.signature', "
        "?1 ->> '$.alert.category', ?1 ->> '$.alert.severity', ?1 "
        "FROM (SELECT ?1 ->> 'timestamp' AS t)",
    [TRIM_BY_COUNT] = "DELETE FROM alerts WHERE id IN (SELECT id FROM alerts "
                      "WHERE id <= (SELECT max(id) FROM alerts) - ?1 ORDER BY id LIMIT 10000)",
    [TRIM_BY_AGE] = "DELETE FROM alerts WHERE id IN (SELECT id FROM alerts WHERE time_us < "
                    "(SELECT max(time_us) FROM alerts WHERE time_us <= ?2) - ?1 * 1000000 "
                    "ORDER BY time_us LIMIT 10000)",
};

/* NORMAL can lose the last transactions to a power cut, but never leaves the file damaged. */
static const char connection_settings[] = "PRAGMA journal_mode = WAL;"
                                          "PRAGMA synchronous = NORMAL;"
                                          "PRAGMA temp_store = MEMORY;"
                                          "PRAGMA journal_size_limit = 16777216;";

struct nidsd_database {
    struct nidsd_retention retention;
    char paths[FILE_COUNT][PATH_MAX];
    sqlite3 *connection; /* NULL until it is opened, and after a failure to */
    sqlite3_stmt *statements[STATEMENT_COUNT];
    struct stat opened[FILE_COUNT];
    int64_t trusted_offset; /* microseconds from the time since boot to the wall clock */
    int64_t agreed_at;      /* the time since boot at which the wall clock last had that offset */
};

static bool is_in_place(const struct nidsd_database *database, enum file file)
{
    const struct stat *opened = &database->opened[file];
    struct stat now;
    return stat(database->paths[file], &now) == 0 && now.st_dev == opened->st_dev &&
           now.st_ino == opened->st_ino;
}

static void disconnect(struct nidsd_database *database)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        sqlite3_finalize(database->statements[i]);
        database->statements[i] = NULL;
    }
    sqlite3_close(database->connection);
    database->connection = NULL;
}

/* SQLite would make it world-readable. */
static bool create_if_missing(const char *path, struct nidsd_error *err)
{
    struct stat found;
    if (stat(path, &found) == 0)
        return S_ISREG(found.st_mode) ||
               nidsd_error_set(err, NIDSD_ERR_INVALID, "it is not a regular file");
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE);
    if (fd < 0)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s", strerror(errno));
    close(fd);
    return true;
}

/* Closing would merge a log that was left behind into the file, even if the file is refused. */
static bool check_untouched(struct nidsd_database *database, struct nidsd_error *err)
{
    bool has_log = access(database->paths[FILE_WAL], F_OK) == 0;
    if (nidsd_schema_check(database->connection, err))
        return true;
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    return false;
}

static bool prepare(struct nidsd_database *database, struct nidsd_error *err)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        if (sqlite3_prepare_v3(database->connection, statement_texts[i], -1,
                               SQLITE_PREPARE_PERSISTENT, &database->statements[i],
                               NULL) != SQLITE_OK)
            return nidsd_sqlite_error(database->connection, err);
    }
    return true;
}

static bool set_up_connection(struct nidsd_database *database, struct nidsd_error *err)
{
    if (!create_if_missing(database->paths[FILE_MAIN], err))
        return false;
    if (sqlite3_open_v2(database->paths[FILE_MAIN], &database->connection,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return nidsd_sqlite_error(database->connection, err);
    sqlite3 *connection = database->connection;
    if (sqlite3_db_readonly(connection, "main"))
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "it cannot be written");
    sqlite3_busy_timeout(connection, LOCK_WAIT_MS);
    return check_untouched(database, err) &&
           nidsd_sqlite_run(connection, connection_settings, err) &&
           nidsd_schema_upgrade(connection, err) && prepare(database, err);
}

static bool connect_to_path(struct nidsd_database *database, struct nidsd_error *err)
{
    if (!set_up_connection(database, err)) {
        disconnect(database);
        return false;
    }
    for (size_t file = 0; file < FILE_COUNT; file++) {
        if (stat(database->paths[file], &database->opened[file]) != 0)
            database->opened[file] = (struct stat){ 0 };
    }
    return true;
}

/*
 * SQLite leaves the log of a moved database under the old name, and the latest alerts with it. They
 * are merged through the open descriptors, and then the log must not be taken for the next file's.
 */
static bool complete_moved(struct nidsd_database *database, struct nidsd_error *err)
{
    if (sqlite3_wal_checkpoint_v2(database->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL,
                                  NULL) != SQLITE_OK)
        return nidsd_sqlite_error(database->connection, err);
    for (size_t file = FILE_WAL; file < FILE_COUNT; file++) {
        if (is_in_place(database, file))
            unlink(database->paths[file]);
    }
    disconnect(database);
    return true;
}

bool nidsd_database_open(struct nidsd_database *database, struct nidsd_error *err)
{
    if (!database->connection)
        return connect_to_path(database, err);
    return is_in_place(database, FILE_MAIN) ||
           (complete_moved(database, err) && connect_to_path(database, err));
}

static int64_t microseconds(clockid_t clock)
{
    return (int64_t)(nidsd_clock_ns(clock) / 1000);
}

/* A clock that is set ahead ages no alert, until it has stayed there for as long as they last. */
static int64_t trusted_present(struct nidsd_database *database, int64_t kept_seconds)
{
    int64_t elapsed = microseconds(CLOCK_BOOTTIME);
    int64_t offset = microseconds(CLOCK_REALTIME) - elapsed;
    bool agrees = llabs(offset - database->trusted_offset) <= 60 * MICROSECONDS;
    if (agrees || !database->agreed_at ||
        elapsed - database->agreed_at > kept_seconds * MICROSECONDS) {
        database->trusted_offset = offset;
        database->agreed_at = elapsed;
    }
    return elapsed + (offset < database->trusted_offset ? offset : database->trusted_offset);
}

struct nidsd_database *nidsd_database_new(const char *path, struct nidsd_retention retention,
                                          struct nidsd_error *err)
{
    static const char *const suffixes[FILE_COUNT] = { "", "-wal", "-shm" };
    struct nidsd_database *database = calloc(1, sizeof(*database));
    if (!database) {
        nidsd_error_memory(err);
        return NULL;
    }
    database->retention = retention;
    trusted_present(database, 0);
    bool fits = true;
    /* To SQLite, a path that starts with "file:" would be a URI. */
    for (size_t file = 0; file < FILE_COUNT; file++)
        fits &= snprintf(database->paths[file], PATH_MAX, "%s%s%s", path[0] == '/' ? "" : "./",
                         path, suffixes[file]) < PATH_MAX;
    if (fits)
        return database;
    nidsd_error_set(err, NIDSD_ERR_INVALID, "the database's path is too long");
    free(database);
    return NULL;
}

static int execute(sqlite3_stmt *statement)
{
    sqlite3_step(statement);
    return sqlite3_reset(statement);
}

static bool insert_lines(struct nidsd_database *database, struct nidsd_slice lines, size_t *refused,
                         struct nidsd_error *err)
{
    sqlite3_stmt *insert = database->statements[INSERT];
    while (lines.length) {
        struct nidsd_slice line = nidsd_slice_split(&lines, '\n');
        int status = sqlite3_bind_text64(insert, 1, nidsd_slice_chars(line), line.length,
                                         SQLITE_STATIC, SQLITE_UTF8);
        if (status == SQLITE_OK)
            status = execute(insert);
        if (status == SQLITE_OK)
            continue;
        /* Trying such a record again would hold up all those behind it, for good. */
        bool is_unfit = status == SQLITE_CONSTRAINT || status == SQLITE_TOOBIG ||
                        (status == SQLITE_ERROR &&
                         strstr(sqlite3_errmsg(database->connection), "malformed JSON"));
        if (!is_unfit || sqlite3_get_autocommit(database->connection))
            return nidsd_sqlite_error(database->connection, err);
        ++*refused;
    }
    return true;
}

static bool trim(struct nidsd_database *database, enum statement id, uint64_t limit,
                 struct nidsd_error *err)
{
    if (limit == 0)
        return true;
    sqlite3_stmt *statement = database->statements[id];
    sqlite3_bind_int64(statement, 1, (sqlite3_int64)nidsd_min(limit, (uint64_t)INT64_MAX));
    return execute(statement) == SQLITE_OK || nidsd_sqlite_error(database->connection, err);
}

bool nidsd_database_insert(struct nidsd_database *database, struct nidsd_slice lines,
                           size_t *refused, struct nidsd_error *err)
{
    *refused = 0;
    if (!nidsd_database_open(database, err))
        return false;
    uint64_t seconds = nidsd_min(database->retention.days, (uint64_t)UINT32_MAX) * SECONDS_A_DAY;
    seconds = nidsd_min(seconds, (uint64_t)INT64_MAX / MICROSECONDS);
    sqlite3_bind_int64(database->statements[TRIM_BY_AGE], 2,
                       trusted_present(database, (int64_t)seconds));
    bool ok = nidsd_sqlite_run(database->connection, "BEGIN IMMEDIATE", err) &&
              insert_lines(database, lines, refused, err) &&
              trim(database, TRIM_BY_COUNT, database->retention.alerts, err) &&
              trim(database, TRIM_BY_AGE, seconds, err);
    if (nidsd_sqlite_end(database->connection, ok, err))
        return true;
    /* On a full disk, emptying the log into the file's free pages lets the log start over. */
    sqlite3_wal_checkpoint_v2(database->connection, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    return false;
}

void nidsd_database_free(struct nidsd_database *database)
{
    struct nidsd_error unused;
    if (database->connection && !is_in_place(database, FILE_MAIN))
        complete_moved(database, &unused);
    disconnect(database);
    free(database);
}
