/* Each parcel is one transaction. */
#include <stdlib.h>

#include "base/error.h"
#include "output/sqlite/database.h"
#include "output/sqlite/schema.h"
#include "output/sqlite/sqlite.h"

struct state {
    struct nidsd_database *database;
    struct nidsd_account *account;
};

/* Any output may have these, and passing over one would leave a limit that does not hold. */
static bool refuse_file_options(const struct nidsd_list_item *section, struct nidsd_error *err)
{
    const char *given = NULL;
    if (*nidsd_option_text(section, NIDSD_OPTION_PREFIX))
        given = "prefix";
    else if (*nidsd_option_text(section, NIDSD_OPTION_FILEMODE))
        given = "filemode";
    else if (*nidsd_option_text(section, NIDSD_OPTION_ROTATE_INTERVAL))
        given = "rotate-interval";
    else if (nidsd_option(section, NIDSD_OPTION_ROTATE_SIZE))
        given = "rotate-size";
    else if (nidsd_option(section, NIDSD_OPTION_MAX_FILES))
        given = "max-files";
    return !given || nidsd_error_set(err, NIDSD_ERR_INVALID, "%s%s does not suit a database",
                                     section->prefix, given);
}

static void *create(const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    if (!refuse_file_options(spec->section, err))
        return NULL;
    struct state *state = malloc(sizeof(*state));
    if (!state) {
        nidsd_error_memory(err);
        return NULL;
    }
    struct nidsd_retention retention = {
        .alerts = nidsd_option(spec->section, NIDSD_OPTION_SQLITE_KEEP_ALERTS),
        .days = nidsd_option(spec->section, NIDSD_OPTION_SQLITE_KEEP_DAYS),
    };
    *state = (struct state){ nidsd_database_new(spec->path, retention, err), spec->account };
    if (state->database)
        return state;
    free(state);
    return NULL;
}

/* A lock passes, so even a run on files waits for it. */
static enum nidsd_delivery fail(const struct state *state, const char *verb,
                                struct nidsd_error *err)
{
    bool is_locked = nidsd_sqlite_error_is_lock(err);
    nidsd_error_prefix(err, "cannot %s %s", verb, state->account->target);
    return is_locked ? NIDSD_DELIVERY_ABSENT : NIDSD_DELIVERY_FAILED;
}

static enum nidsd_delivery open_database(void *argument, struct nidsd_error *err)
{
    struct state *state = argument;
    return nidsd_database_open(state->database, err) ? NIDSD_DELIVERY_OK : fail(state, "open", err);
}

static enum nidsd_delivery write_parcel(void *argument, struct nidsd_parcel *parcel,
                                        struct nidsd_error *err)
{
    struct state *state = argument;
    size_t refused;
    if (!nidsd_database_insert(state->database, parcel->records, &refused, err))
        return fail(state, "write", err);
    nidsd_account_written(state->account,
                          nidsd_parcel_take(parcel, parcel->records.length) - refused);
    if (refused)
        nidsd_account_refused(state->account, refused,
                              "the alert database refuses some alerts, which are lost");
    return NIDSD_DELIVERY_OK;
}

static void reopen(void *argument)
{
    struct state *state = argument;
    struct nidsd_error err;
    if (open_database(state, &err) != NIDSD_DELIVERY_OK)
        nidsd_account_say(state->account, NIDSD_LOG_WARNING, err.text);
}

static void close_database(void *argument)
{
    struct state *state = argument;
    nidsd_database_free(state->database);
    free(state);
}

const struct nidsd_destination nidsd_destination_sqlite = {
    .create = create,
    .open = open_database,
    .write = write_parcel,
    .reopen = reopen,
    .close = close_database,
};
