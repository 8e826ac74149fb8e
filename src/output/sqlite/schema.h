/* The tables of the alert database, and its versions. docs/database.md describes them. */
#pragma once

#include <nidsd/nidsd.h>
#include <sqlite3.h>

/* Only reads. Fails unless the database is empty, or ours and of no later version. */
bool nidsd_schema_check(sqlite3 *connection, struct nidsd_error *err);
/* Brings a database that passes the check to the latest version, all at once or not at all. */
bool nidsd_schema_upgrade(sqlite3 *connection, struct nidsd_error *err);

/* Fills *err from the connection's last error, and returns false. */
bool nidsd_sqlite_error(sqlite3 *connection, struct nidsd_error *err);
/* Whether such an error only says that another process holds a lock. */
bool nidsd_sqlite_error_is_lock(const struct nidsd_error *err);
/* For fixed text, with no value from outside in it. */
bool nidsd_sqlite_run(sqlite3 *connection, const char *statements, struct nidsd_error *err);
/* Commits if "ok", and otherwise, or if that fails, rolls back. Returns whether it committed. */
bool nidsd_sqlite_end(sqlite3 *connection, bool ok, struct nidsd_error *err);
