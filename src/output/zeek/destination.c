/* Gives each parcel to the log that its layout names. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "output/zeek/log.h"
#include "output/zeek/zeek.h"

struct state {
    struct nidsd_zeek_folder folder;
    struct nidsd_zeek_catalogue catalogue;
    NIDSD_VECTOR(struct nidsd_zeek_log) logs;
};

struct nidsd_zeek_catalogue *nidsd_zeek_catalogue_of(void *state)
{
    return &((struct state *)state)->catalogue;
}

static bool refuse_other_options(const struct nidsd_list_item *section, struct nidsd_error *err)
{
    const char *given = NULL;
    if (*nidsd_option_text(section, NIDSD_OPTION_PREFIX))
        given = "prefix";
    else if (*nidsd_option_text(section, NIDSD_OPTION_FILENAME))
        given = "filename";
    return !given || nidsd_error_set(err, NIDSD_ERR_INVALID, "%s%s does not suit Zeek's logs",
                                     section->prefix, given);
}

static void *create(const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    struct state *state = calloc(1, sizeof(*state));
    if (!state) {
        nidsd_error_memory(err);
        return NULL;
    }
    state->folder.account = spec->account;
    state->folder.is_json = nidsd_option(spec->section, NIDSD_OPTION_ZEEK_FORMAT);
    pthread_mutex_init(&state->catalogue.lock, NULL);
    if (refuse_other_options(spec->section, err) &&
        nidsd_log_file_read_spec(&state->folder.spec, spec, err))
        return state;
    free(state);
    return NULL;
}

/* No file is made yet, so this shows at the start whether any could be. */
static enum nidsd_delivery check_folder(void *argument, struct nidsd_error *err)
{
    const struct state *state = argument;
    const char *folder = state->folder.spec.folder;
    if (faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) == 0)
        return NIDSD_DELIVERY_OK;
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write in %s: %s", folder, strerror(errno));
    return NIDSD_DELIVERY_FAILED;
}

static struct nidsd_zeek_log *log_for(struct state *state, const struct nidsd_zeek_layout *layout,
                                      struct nidsd_error *err)
{
    for (size_t i = 0; i < state->logs.count; i++) {
        if (strcmp(state->logs.items[i].layout.name, layout->name) == 0)
            return &state->logs.items[i];
    }
    struct nidsd_zeek_log log = { .folder = &state->folder, .layout = *layout, .fd = -1 };
    if (!nidsd_zeek_log_path(&state->folder, layout->name, log.path)) {
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write %s.log: %s", layout->name,
                        strerror(ENAMETOOLONG));
        return NULL;
    }
    if (NIDSD_VECTOR_PUSH(&state->logs, &log))
        return &state->logs.items[state->logs.count - 1];
    nidsd_error_memory(err);
    return NULL;
}

static void poll_logs(void *argument)
{
    struct state *state = argument;
    time_t now = time(NULL);
    for (size_t i = 0; i < state->logs.count; i++)
        nidsd_zeek_log_poll(&state->logs.items[i], now);
}

static bool stops_every_log(int cause)
{
    return cause == ENOSPC || cause == EDQUOT || cause == EROFS || cause == EIO || cause == ENOENT;
}

/* Rows wait for the disk. But those of a file with a fault of its own would hold up all the rest.
 */
static enum nidsd_delivery write_parcel(void *argument, struct nidsd_parcel *parcel,
                                        struct nidsd_error *err)
{
    struct state *state = argument;
    poll_logs(state);
    struct nidsd_zeek_layout layout = nidsd_zeek_catalogue_get(&state->catalogue, parcel->variant);
    struct nidsd_zeek_log *log = log_for(state, &layout, err);
    if (log && nidsd_zeek_log_write(log, &layout, parcel, err))
        return NIDSD_DELIVERY_OK;
    if (log && stops_every_log(errno))
        return NIDSD_DELIVERY_FAILED;
    nidsd_account_failed(state->folder.account, nidsd_parcel_take(parcel, parcel->records.length),
                         err->text);
    return NIDSD_DELIVERY_OK;
}

static void reopen_logs(void *argument)
{
    struct state *state = argument;
    for (size_t i = 0; i < state->logs.count; i++)
        nidsd_zeek_log_reopen(&state->logs.items[i]);
}

static void close_logs(void *argument)
{
    struct state *state = argument;
    for (size_t i = 0; i < state->logs.count; i++)
        nidsd_zeek_log_end(&state->logs.items[i]);
    free(state->logs.items);
    nidsd_zeek_catalogue_release(&state->catalogue);
    free(state);
}

const struct nidsd_destination nidsd_destination_zeek = {
    .create = create,
    .open = check_folder,
    .write = write_parcel,
    .poll = poll_logs,
    .reopen = reopen_logs,
    .close = close_logs,
};
