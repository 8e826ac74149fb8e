#include "output/destinations/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "output/destinations/appending.h"
#include "output/destinations/series.h"
#include "output/destinations/stream.h"

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    WEEK = 7 * DAY,
    SLACK = HOUR + MINUTE, /* a day may have 25 hours, and records come out of order */
};

struct nidsd_log_file {
    struct nidsd_log_file_spec spec;
    struct nidsd_account *account;
    char path[PATH_MAX];
    struct nidsd_stream stream; /* its fd is -1 while no file is open */
    bool is_regular;
    bool has_records; /* or held something when it was opened */
    bool has_header;  /* which was written by this run, for this variant: */
    uint32_t variant;
    bool opened_before;
    bool told_of_leftovers;
    bool time_went_back;
    time_t next_rotation; /* 0 for never */
    time_t next_stamp;    /* stamps rise, even when files fill within a second */
};

bool nidsd_log_file_interval(struct nidsd_log_file_spec *spec, const char *text)
{
    static const uint64_t units[] = { 1, MINUTE, HOUR, DAY, WEEK };
    struct nidsd_slice given = nidsd_slice_text(text);
    int named = nidsd_text_choice(given, "minute|hour|day");
    spec->rotate_on_the_dot = named >= 0;
    spec->rotate_seconds = named >= 0 ? units[named + 1] : 0;
    if (named >= 0 || given.length == 0)
        return true;
    size_t digits = strspn(text, "0123456789");
    int unit = text[digits] ? nidsd_text_choice(nidsd_slice_after(given, digits), "s|m|h|d|w") : 0;
    uint64_t count;
    if (unit < 0 || !nidsd_text_unsigned(nidsd_slice_first(given, digits), 10, &count) ||
        count > INT32_MAX)
        return false;
    spec->rotate_seconds = count * units[unit];
    return true;
}

time_t nidsd_log_file_rotation_after(const struct nidsd_log_file_spec *spec, time_t time)
{
    time_t interval = (time_t)spec->rotate_seconds;
    struct tm local;
    if (!spec->rotate_on_the_dot || !localtime_r(&time, &local))
        return interval ? time + interval : 0;
    if (interval != DAY)
        return time + interval - (time + local.tm_gmtoff) % interval;
    /* Not every day has 24 hours. */
    struct tm midnight = {
        .tm_year = local.tm_year,
        .tm_mon = local.tm_mon,
        .tm_mday = local.tm_mday + 1,
        .tm_isdst = -1,
    };
    time_t next = mktime(&midnight);
    return next > time ? next : time + HOUR;
}

bool nidsd_log_file_is_far_off(const struct nidsd_log_file_spec *spec, time_t rotation, time_t time)
{
    return rotation - time > (time_t)spec->rotate_seconds + SLACK;
}

struct nidsd_log_file *nidsd_log_file_new(const struct nidsd_log_file_spec *spec,
                                          struct nidsd_account *account, struct nidsd_error *err)
{
    struct nidsd_log_file *file = calloc(1, sizeof(*file));
    if (!file) {
        nidsd_error_memory(err);
        return NULL;
    }
    file->spec = *spec;
    file->account = account;
    file->stream.fd = -1;
    /* Only whole files are deleted, so there must be several. */
    if (spec->disk_limit && (!spec->rotate_size || spec->rotate_size > spec->disk_limit / 2))
        file->spec.rotate_size = nidsd_max(spec->disk_limit / 4, 1);
    return file;
}

static enum nidsd_delivery fail(const char *path, const char *why, struct nidsd_error *err)
{
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write %s: %s", path, why);
    return NIDSD_DELIVERY_FAILED;
}

static void end_file(struct nidsd_log_file *file)
{
    if (file->stream.fd >= 0)
        close(file->stream.fd);
    file->stream.fd = -1;
    file->has_header = false;
}

static bool choose_path(struct nidsd_log_file *file, time_t time, char path[PATH_MAX])
{
    if (!file->spec.stamped)
        return nidsd_series_path(&file->spec, time, path);
    char base[PATH_MAX];
    if (file->next_stamp < time)
        file->next_stamp = time;
    return nidsd_series_path(&file->spec, time, base) &&
           nidsd_series_free_name(&file->spec, base, &file->next_stamp, path);
}

static enum nidsd_delivery prepare(const struct nidsd_log_file_spec *spec, int fd, const char *path,
                                   struct stat *status, struct nidsd_error *err)
{
    if (fstat(fd, status) != 0)
        return fail(path, strerror(errno), err);
    if (!S_ISREG(status->st_mode))
        return spec->framing->record_end ? NIDSD_DELIVERY_OK
                                         : fail(path, "it is not a regular file", err);
    if (spec->exact_mode && (status->st_mode & ALLPERMS) != spec->mode &&
        fchmod(fd, spec->mode) != 0)
        return fail(path, strerror(errno), err);
    enum nidsd_mending outcome = nidsd_mend(fd, path, spec->framing);
    if (outcome == NIDSD_MEND_FOREIGN) {
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write %s: it holds something other than %s",
                        path, spec->framing->file_kind);
        return NIDSD_DELIVERY_FAILED;
    }
    return outcome == NIDSD_MENDED ? NIDSD_DELIVERY_OK : fail(path, strerror(errno), err);
}

/* A pipe's reader may make it anew when it starts, so no file is put in its place. */
static bool was_pipe(const struct nidsd_log_file *file)
{
    return file->opened_before && file->stream.kind == NIDSD_STREAM_PIPE;
}

static int flags_for(const struct nidsd_log_file *file)
{
    int flags = O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    if (!was_pipe(file))
        flags |= O_CREAT;
    if (file->spec.stamped)
        flags |= O_EXCL;
    if (!file->spec.append && !file->opened_before)
        flags |= O_TRUNC;
    return flags;
}

static enum nidsd_delivery fail_to_open(const struct nidsd_log_file *file, const char *path,
                                        struct nidsd_error *err)
{
    int cause = errno;
    struct stat status;
    bool lacks_reader = cause == ENXIO && stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    if (!lacks_reader && !(cause == ENOENT && was_pipe(file)))
        return fail(path, strerror(cause), err);
    fail(path, "the pipe has no reader", err);
    return NIDSD_DELIVERY_ABSENT;
}

/* A disk limit is kept at the cost of records; a number of files is not. */
static bool make_room(struct nidsd_log_file *file, const char *path, struct nidsd_error *err)
{
    if (nidsd_series_prune(&file->spec, path, err))
        return true;
    if (file->spec.disk_limit)
        return false;
    if (!file->told_of_leftovers)
        nidsd_account_say(file->account, NIDSD_LOG_WARNING, err->text);
    file->told_of_leftovers = true;
    return true;
}

/* The file that is open, if any, is ended only once the new one is ready. */
static enum nidsd_delivery begin_file(struct nidsd_log_file *file, time_t time,
                                      struct nidsd_error *err)
{
    const struct nidsd_log_file_spec *spec = &file->spec;
    char path[PATH_MAX];
    int fd;
    do {
        if (!choose_path(file, time, path))
            return fail(spec->name, strerror(ENAMETOOLONG), err);
        if (!make_room(file, path, err))
            return NIDSD_DELIVERY_FAILED;
        nidsd_series_make_folders(spec, path);
        fd = open(path, flags_for(file), spec->mode);
        file->next_stamp += spec->stamped && (fd >= 0 || errno == EEXIST);
    } while (fd < 0 && spec->stamped && errno == EEXIST); /* another sensor took the name first */
    if (fd < 0)
        return fail_to_open(file, path, err);
    struct stat status;
    if (prepare(spec, fd, path, &status, err) != NIDSD_DELIVERY_OK) {
        close(fd);
        return NIDSD_DELIVERY_FAILED;
    }
    bool goes_on = file->stream.fd >= 0 && status.st_size > 0; /* SIGHUP found it in place */
    end_file(file);
    memcpy(file->path, path, sizeof(path));
    file->stream = nidsd_stream_of(fd);
    file->is_regular = S_ISREG(status.st_mode);
    file->has_records = nidsd_open_file_size(file->stream.fd) > 0;
    file->opened_before = true;
    if (!goes_on)
        file->next_rotation = nidsd_log_file_rotation_after(spec, time);
    return NIDSD_DELIVERY_OK;
}

/* Frees the file's name for the next one. */
static bool set_aside(struct nidsd_log_file *file, time_t time, struct nidsd_error *err)
{
    char stamped[PATH_MAX];
    if (file->next_stamp < time)
        file->next_stamp = time;
    errno = ENAMETOOLONG;
    if (!nidsd_series_free_name(&file->spec, file->path, &file->next_stamp, stamped) ||
        (rename(file->path, stamped) != 0 && errno != ENOENT))
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot rotate %s: %s", file->path,
                               strerror(errno));
    file->next_stamp++;
    return true;
}

/* Ends the file. A pattern that still gives its name keeps it going, unless it is full. */
static enum nidsd_delivery rotate(struct nidsd_log_file *file, time_t time, bool is_full,
                                  struct nidsd_error *err)
{
    const struct nidsd_log_file_spec *spec = &file->spec;
    char next[PATH_MAX];
    if (!spec->stamped && nidsd_series_path(spec, time, next) && strcmp(next, file->path) == 0 &&
        nidsd_is_in_place(file->stream.fd, file->path)) {
        if (!is_full && (nidsd_series_has_pattern(spec) || !file->has_records)) {
            file->next_rotation = nidsd_log_file_rotation_after(spec, time);
            return NIDSD_DELIVERY_OK;
        }
        if (!set_aside(file, time, err))
            return NIDSD_DELIVERY_FAILED;
    }
    end_file(file);
    return NIDSD_DELIVERY_OK;
}

/* This run will not append to it, but a reader will come to its end. */
static void mend_newest(const struct nidsd_log_file_spec *spec)
{
    char path[PATH_MAX];
    if (!nidsd_series_newest(spec, path))
        return;
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return;
    nidsd_mend(fd, path, spec->framing);
    close(fd);
}

enum nidsd_delivery nidsd_log_file_open(struct nidsd_log_file *file, struct nidsd_error *err)
{
    if (file->spec.stamped || nidsd_series_has_pattern(&file->spec))
        mend_newest(&file->spec);
    return file->spec.lazy ? NIDSD_DELIVERY_OK : begin_file(file, time(NULL), err);
}

static bool is_due(const struct nidsd_log_file *file, time_t time)
{
    return file->next_rotation && time >= file->next_rotation;
}

/*
 * Whether the interval must be counted anew from this time. Once records' time has gone back, that
 * holds for a jump ahead too: a file for each flap would push the older ones out of the series.
 */
static bool has_jumped(const struct nidsd_log_file *file, time_t time)
{
    if (!file->next_rotation)
        return false;
    return nidsd_log_file_is_far_off(&file->spec, file->next_rotation, time) ||
           (file->time_went_back && time - file->next_rotation > SLACK);
}

static void follow_jump(struct nidsd_log_file *file, time_t time)
{
    if (!has_jumped(file, time))
        return;
    file->next_rotation = nidsd_log_file_rotation_after(&file->spec, time);
    file->time_went_back = file->spec.framing->record_time != NULL;
}

/* How much of the parcel belongs in this file, at this size. The first record always does. */
static size_t share_of(const struct nidsd_log_file *file, const struct nidsd_parcel *parcel,
                       uint64_t size)
{
    const struct nidsd_log_file_spec *spec = &file->spec;
    size_t length = parcel->records.length;
    if (spec->rotate_size) {
        length = nidsd_parcel_fit(parcel, spec->rotate_size - nidsd_min(size, spec->rotate_size));
        length = nidsd_max(length, nidsd_parcel_first(parcel).length);
    }
    if (spec->size_limit)
        length = nidsd_parcel_fit(parcel, spec->size_limit - nidsd_min(size, spec->size_limit));
    if (!file->next_rotation || !spec->framing->record_time)
        return length;
    struct nidsd_parcel rest = *parcel;
    size_t timely = 0;
    while (timely < length) {
        time_t time = spec->framing->record_time(rest.records);
        if (timely && (is_due(file, time) || has_jumped(file, time)))
            break;
        timely += nidsd_parcel_first(&rest).length;
        rest.records = nidsd_slice_after(parcel->records, timely);
    }
    return timely;
}

static bool put_header(struct nidsd_log_file *file, uint32_t variant, off_t *size)
{
    struct nidsd_json header = { 0 };
    file->spec.framing->header(variant, &header);
    errno = ENOMEM;
    bool ok = !header.failed && nidsd_append_whole(file->stream.fd, *size,
                                                   nidsd_slice_of(header.data, header.length));
    int cause = errno;
    *size += (off_t)header.length;
    nidsd_json_release(&header);
    errno = cause;
    file->has_header = ok;
    file->variant = variant;
    return ok;
}

static enum nidsd_delivery fail_to_append(struct nidsd_log_file *file, struct nidsd_error *err)
{
    fail(file->path, strerror(errno), err);
    if (nidsd_is_deleted(file->stream.fd))
        end_file(file);
    return NIDSD_DELIVERY_FAILED;
}

static enum nidsd_delivery append(struct nidsd_log_file *file, struct nidsd_parcel *parcel,
                                  off_t size, struct nidsd_error *err)
{
    if (size == 0 && file->spec.framing->header && !put_header(file, parcel->variant, &size))
        return fail_to_append(file, err);
    size_t length = share_of(file, parcel, (uint64_t)size);
    if (length == 0) {
        nidsd_error_set(err, NIDSD_ERR_SYSTEM,
                        "%s is at %s; further records are counted, not logged", file->path,
                        file->spec.size_limit_key);
        nidsd_account_refused(file->account, nidsd_parcel_take(parcel, parcel->records.length),
                              err->text);
        return NIDSD_DELIVERY_OK;
    }
    length = nidsd_append_records(file->stream.fd, size, parcel, length);
    if (length == 0)
        return fail_to_append(file, err);
    file->has_records = true;
    nidsd_account_written(file->account, nidsd_parcel_take(parcel, length));
    return NIDSD_DELIVERY_OK;
}

/* Closing a pipe discards what its last reader left, which may begin in mid-record. */
static enum nidsd_delivery write_stream(struct nidsd_log_file *file, struct nidsd_parcel *parcel,
                                        struct nidsd_error *err)
{
    int cause = nidsd_stream_write(&file->stream, parcel, file->account);
    if (cause == EPIPE)
        end_file(file);
    if (cause == 0)
        return NIDSD_DELIVERY_OK;
    fail(file->path, strerror(cause), err);
    return cause == EPIPE ? NIDSD_DELIVERY_ABSENT : NIDSD_DELIVERY_FAILED;
}

static bool is_full_for(const struct nidsd_log_file *file, const struct nidsd_parcel *parcel,
                        uint64_t size)
{
    if (file->has_header && file->variant != parcel->variant)
        return true;
    return file->spec.rotate_size && file->has_records && size &&
           size + nidsd_parcel_first(parcel).length > file->spec.rotate_size;
}

enum nidsd_delivery nidsd_log_file_write(struct nidsd_log_file *file, struct nidsd_parcel *parcel,
                                         struct nidsd_error *err)
{
    const struct nidsd_framing *framing = file->spec.framing;
    time_t now = framing->record_time ? framing->record_time(parcel->records) : time(NULL);
    if (file->stream.fd < 0) {
        enum nidsd_delivery outcome = begin_file(file, now, err);
        if (outcome != NIDSD_DELIVERY_OK)
            return outcome;
    }
    if (!file->is_regular)
        return write_stream(file, parcel, err);
    follow_jump(file, now);
    off_t size = nidsd_open_file_size(file->stream.fd); /* logrotate may have emptied it */
    bool is_full = is_full_for(file, parcel, (uint64_t)size);
    if (is_full || is_due(file, now))
        return rotate(file, now, is_full, err);
    return append(file, parcel, size, err);
}

/* What fails here is tried again, and reported, with the next record. */
void nidsd_log_file_poll(struct nidsd_log_file *file)
{
    struct nidsd_error unused;
    time_t now = time(NULL);
    bool is_open = file->stream.fd >= 0;
    if (is_open && !file->is_regular && nidsd_stream_lost_reader(&file->stream))
        end_file(file);
    bool follows_clock = is_open && file->is_regular && !file->spec.framing->record_time;
    if (follows_clock)
        follow_jump(file, now);
    if (follows_clock && is_due(file, now))
        rotate(file, now, false, &unused);
    if (file->stream.fd < 0 && !file->spec.lazy)
        begin_file(file, now, &unused);
}

void nidsd_log_file_reopen(struct nidsd_log_file *file)
{
    if (file->spec.lazy) {
        end_file(file);
        return;
    }
    struct nidsd_error err;
    if (file->stream.fd < 0 || file->stream.sent ||
        begin_file(file, time(NULL), &err) != NIDSD_DELIVERY_FAILED)
        return;
    nidsd_error_prefix(&err, "keeping the old file");
    nidsd_account_say(file->account, NIDSD_LOG_ERROR, err.text);
}

void nidsd_log_file_close(struct nidsd_log_file *file)
{
    end_file(file);
    free(file);
}
