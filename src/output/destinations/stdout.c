/* filename: stdout. Others share it, so it is never mended, rotated or opened again. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "output/destinations/appending.h"
#include "output/destinations/destination.h"
#include "output/destinations/stream.h"

struct standard_output {
    struct nidsd_account *account;
    struct nidsd_stream stream;
};

/* Several outputs may name it. They have one open file, so a lock on that would not part them. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void *stdout_create(const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    struct standard_output *out = malloc(sizeof(*out));
    if (!out) {
        nidsd_error_memory(err);
        return NULL;
    }
    *out = (struct standard_output){ spec->account, { .fd = -1 } };
    snprintf(spec->account->target, sizeof(spec->account->target), "standard output");
    return out;
}

static enum nidsd_delivery outcome_of(int cause, struct nidsd_error *err)
{
    if (cause == 0)
        return NIDSD_DELIVERY_OK;
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write standard output: %s", strerror(cause));
    return NIDSD_DELIVERY_FAILED;
}

static enum nidsd_delivery stdout_open(void *state, struct nidsd_error *err)
{
    struct standard_output *out = state;
    int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return outcome_of(errno, err);
    out->stream = nidsd_stream_of(fd);
    return NIDSD_DELIVERY_OK;
}

static enum nidsd_delivery write_in_turn(struct standard_output *out, struct nidsd_parcel *parcel,
                                         struct nidsd_error *err)
{
    struct stat status;
    if (out->stream.kind != NIDSD_STREAM_OTHER || fstat(out->stream.fd, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return outcome_of(nidsd_stream_write(&out->stream, parcel, out->account), err);
    size_t length =
        nidsd_append_records(out->stream.fd, status.st_size, parcel, parcel->records.length);
    if (length == 0)
        return outcome_of(errno, err);
    nidsd_account_written(out->account, nidsd_parcel_take(parcel, length));
    return NIDSD_DELIVERY_OK;
}

static enum nidsd_delivery stdout_write(void *state, struct nidsd_parcel *parcel,
                                        struct nidsd_error *err)
{
    pthread_mutex_lock(&turn);
    enum nidsd_delivery outcome = write_in_turn(state, parcel, err);
    pthread_mutex_unlock(&turn);
    return outcome;
}

static void stdout_close(void *state)
{
    struct standard_output *out = state;
    if (out->stream.fd >= 0)
        close(out->stream.fd);
    free(out);
}

const struct nidsd_destination nidsd_destination_stdout = {
    .filetype = "regular",
    .create = stdout_create,
    .open = stdout_open,
    .write = stdout_write,
    .close = stdout_close,
};
