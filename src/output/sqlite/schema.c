#include "output/sqlite/schema.h"

#include "base/error.h"
#include "base/slice.h"

enum {
    APPLICATION_ID = 0x4e494453 /* "NIDS" */
};

/*
 * Step n takes a database from version n to n + 1, and a new one goes through them all. A released
 * step is never edited. A later one may add columns, indexes, tables and views, and removes none.
 */
static const char *const steps[] = {
    "CREATE TABLE alerts (\n"
    "    id INTEGER PRIMARY KEY AUTOINCREMENT,\n"
    "    time_us INTEGER NOT NULL,\n"
    "    sensor TEXT NOT NULL,\n"
    "    src_ip TEXT,\n"
    "    src_port INTEGER,\n"
    "    dest_ip TEXT,\n"
    "    dest_port INTEGER,\n"
    "    proto TEXT,\n"
    "    app_proto TEXT,\n"
    "    flow_id INTEGER,\n"
    "    community_id TEXT,\n"
    "    action TEXT NOT NULL,\n"
    "    gid INTEGER NOT NULL,\n"
    "    sid INTEGER NOT NULL,\n"
    "    rev INTEGER NOT NULL,\n"
    "    signature TEXT NOT NULL,\n"
    "    category TEXT NOT NULL,\n"
    "    severity INTEGER NOT NULL,\n"
    "    record TEXT NOT NULL\n"
    ");\n"
    "CREATE INDEX alerts_by_time ON alerts (time_us);\n"
    "CREATE INDEX alerts_by_sid ON alerts (sid, time_us);\n"
    "CREATE INDEX alerts_by_src_ip ON alerts (src_ip, time_us);\n"
    "CREATE INDEX alerts_by_dest_ip ON alerts (dest_ip, time_us);\n"
    "CREATE INDEX alerts_by_community_id ON alerts (community_id);\n"
    "CREATE VIEW alert_log AS\n"
    "    SELECT id, strftime('%Y-%m-%dT%H:%M:%S', time_us / 1000000, 'unixepoch')\n"
    "        || printf('.%06dZ', time_us % 1000000) AS time,\n"
    "        sensor, action, severity, sid, signature, proto, src_ip, src_port, dest_ip, "
    "dest_port\n"
    "    FROM alerts;\n"
    "PRAGMA application_id = 0x4e494453;\n"
    "PRAGMA user_version = 1;\n",
};

static const int latest_version = NIDSD_COUNT_OF(steps);

bool nidsd_sqlite_error(sqlite3 *connection, struct nidsd_error *err)
{
    int code = sqlite3_errcode(connection);
    int cause = sqlite3_system_errno(connection);
    if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s (%s)", sqlite3_errmsg(connection),
                               strerror(cause));
    return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s", sqlite3_errmsg(connection));
}

bool nidsd_sqlite_error_is_lock(const struct nidsd_error *err)
{
    return strcmp(err->text, sqlite3_errstr(SQLITE_BUSY)) == 0;
}

bool nidsd_sqlite_run(sqlite3 *connection, const char *statements, struct nidsd_error *err)
{
    return sqlite3_exec(connection, statements, NULL, NULL, NULL) == SQLITE_OK ||
           nidsd_sqlite_error(connection, err);
}

bool nidsd_sqlite_end(sqlite3 *connection, bool ok, struct nidsd_error *err)
{
    if (ok && nidsd_sqlite_run(connection, "COMMIT", err))
        return true;
    if (!sqlite3_get_autocommit(connection))
        sqlite3_exec(connection, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

/* An empty database is of version 0. */
static bool read_version(sqlite3 *connection, int *version, struct nidsd_error *err)
{
    static const char query[] =
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version";
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(connection, query, -1, &statement, NULL) != SQLITE_OK ||
        sqlite3_step(statement) != SQLITE_ROW) {
        nidsd_sqlite_error(connection, err);
        sqlite3_finalize(statement);
        return false;
    }
    int application = sqlite3_column_int(statement, 0);
    *version = sqlite3_column_int(statement, 1);
    bool is_empty = application == 0 && *version == 0 && sqlite3_column_int(statement, 2) == 0;
    sqlite3_finalize(statement);

    if (!is_empty && (application != APPLICATION_ID || *version < 1))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "it is another program's database; choose another filename");
    if (*version > latest_version)
        return nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED,
                               "its schema is version %d, and this release knows only up to %d; "
                               "upgrade nidsd, or choose another filename",
                               *version, latest_version);
    return true;
}

bool nidsd_schema_check(sqlite3 *connection, struct nidsd_error *err)
{
    int version;
    return read_version(connection, &version, err);
}

bool nidsd_schema_upgrade(sqlite3 *connection, struct nidsd_error *err)
{
    int version;
    if (!read_version(connection, &version, err))
        return false;
    if (version == latest_version)
        return true;
    /* Another sensor may have got the lock first, and done the work. */
    bool ok = nidsd_sqlite_run(connection, "BEGIN IMMEDIATE", err) &&
              read_version(connection, &version, err);
    for (; ok && version < latest_version; version++)
        ok = nidsd_sqlite_run(connection, steps[version], err);
    return nidsd_sqlite_end(connection, ok, err);
}
