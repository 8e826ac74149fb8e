#include "output/zeek/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "output/destinations/appending.h"
#include "output/destinations/series.h"
#include "output/zeek/header.h"

/* In a file that is known to be such a log, a last line without its end is a torn row. */
static const struct nidsd_framing rows = { .record_end = "\n", .ends_every_record = true };

bool nidsd_zeek_log_path(const struct nidsd_zeek_folder *folder, const char *name,
                         char path[PATH_MAX])
{
    return snprintf(path, PATH_MAX, "%s/%s.log", folder->spec.folder, name) < PATH_MAX;
}

static bool refuse(const struct nidsd_zeek_log *log, int cause, const char *why,
                   struct nidsd_error *err)
{
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write %s: %s", log->path, why);
    errno = cause;
    return false;
}

static bool fail(const struct nidsd_zeek_log *log, struct nidsd_error *err)
{
    return refuse(log, errno, strerror(errno), err);
}

/* Releases the text. */
static bool append_lines(const struct nidsd_zeek_log *log, off_t size, struct nidsd_json *text)
{
    errno = ENOMEM;
    bool ok = !text->failed &&
              nidsd_append_whole(log->fd, size, nidsd_slice_of(text->data, text->length));
    int cause = errno;
    nidsd_json_release(text);
    errno = cause;
    return ok;
}

static void let_go(struct nidsd_zeek_log *log)
{
    int cause = errno;
    if (log->fd >= 0)
        close(log->fd);
    log->fd = -1;
    errno = cause;
}

/* Readers stop at the footer, so of several writers only the last adds it. */
static void put_footer(const struct nidsd_zeek_log *log)
{
    bool is_shared = flock(log->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    off_t size = nidsd_open_file_size(log->fd);
    if (is_shared || size == 0 || nidsd_zeek_has_footer(log->fd, size))
        return;
    struct nidsd_json footer = { 0 };
    nidsd_zeek_footer(time(NULL), &footer);
    append_lines(log, size, &footer); /* a full disk costs no row here */
}

void nidsd_zeek_log_end(struct nidsd_zeek_log *log)
{
    if (log->fd < 0)
        return;
    if (log->has_header)
        put_footer(log);
    let_go(log);
}

static bool move_to_series(struct nidsd_zeek_log *log, const struct nidsd_log_file_spec *series)
{
    char path[PATH_MAX];
    struct stat status;
    if (log->next_stamp < log->opened)
        log->next_stamp = log->opened;
    do {
        errno = ENAMETOOLONG;
        if (!nidsd_series_path(series, log->next_stamp++, path))
            return false;
    } while (lstat(path, &status) == 0);
    return rename(log->path, path) == 0 || errno == ENOENT;
}

/* Ends the file, and only then names it by its beginning, since such a name invites collectors. */
static bool set_aside(struct nidsd_zeek_log *log, struct nidsd_error *err)
{
    struct nidsd_log_file_spec series = log->folder->spec;
    snprintf(series.name, sizeof(series.name), "%s.%s.log", log->layout.name, NIDSD_ZEEK_DATE);
    bool needs_move = nidsd_is_in_place(log->fd, log->path);
    nidsd_zeek_log_end(log);
    if (needs_move && !move_to_series(log, &series))
        return fail(log, err);
    if (!nidsd_series_prune(&series, log->path, err) && !log->told_of_leftovers) {
        nidsd_account_say(log->folder->account, NIDSD_LOG_WARNING, err->text);
        log->told_of_leftovers = true;
    }
    return true;
}

/* Not every file system knows when a file was made. */
static time_t birth_of(int fd)
{
    struct statx status;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME | STATX_MTIME, &status) != 0)
        return time(NULL);
    return status.stx_mask & STATX_BTIME ? status.stx_btime.tv_sec : status.stx_mtime.tv_sec;
}

static bool prepare(const struct nidsd_zeek_log *log, struct nidsd_error *err)
{
    const struct nidsd_log_file_spec *spec = &log->folder->spec;
    struct stat status;
    if (fstat(log->fd, &status) != 0)
        return fail(log, err);
    if (!S_ISREG(status.st_mode))
        return refuse(log, EINVAL, "it is not a regular file", err);
    bool needs_mode = spec->exact_mode && (status.st_mode & ALLPERMS) != spec->mode;
    return !needs_mode || fchmod(log->fd, spec->mode) == 0 || fail(log, err);
}

/* Readies the open file for more rows, or sets it aside if they would not belong with its own. */
static bool take_over(struct nidsd_zeek_log *log, struct nidsd_error *err)
{
    const struct nidsd_zeek_folder *folder = log->folder;
    bool is_shared = nidsd_is_being_written(log->path);
    bool empties = !folder->spec.append && !log->opened_before && !is_shared;
    if (empties && ftruncate(log->fd, 0) != 0)
        return fail(log, err);
    log->opened_before = true;
    log->opened = birth_of(log->fd);
    enum nidsd_zeek_content content = nidsd_zeek_examine(log->fd, &log->layout, &log->opened);
    if (content == NIDSD_ZEEK_UNREAD)
        return refuse(log, ENOMEM, strerror(ENOMEM), err);
    enum nidsd_zeek_content own = folder->is_json ? NIDSD_ZEEK_JSON : NIDSD_ZEEK_SAME_COLUMNS;
    log->has_rows = content != NIDSD_ZEEK_NOTHING;
    bool fits = !log->has_rows || content == own;
    if (!fits && is_shared)
        return refuse(log, EBUSY, "another output or sensor is writing it", err);
    if (content != NIDSD_ZEEK_FOREIGN && nidsd_mend(log->fd, log->path, &rows) != NIDSD_MENDED)
        return fail(log, err);
    if (!log->has_rows)
        log->opened = time(NULL);
    log->next_rotation = nidsd_log_file_rotation_after(&folder->spec, log->opened);
    if (!fits) {
        log->has_header = content == NIDSD_ZEEK_SAME_COLUMNS || content == NIDSD_ZEEK_OTHER_COLUMNS;
        return set_aside(log, err);
    }
    log->has_header = !folder->is_json;
    off_t size = nidsd_open_file_size(log->fd);
    return !nidsd_zeek_has_footer(log->fd, size) ||
           ftruncate(log->fd, size - NIDSD_ZEEK_FOOTER_LENGTH) == 0 || fail(log, err);
}

static bool begin(struct nidsd_zeek_log *log, struct nidsd_error *err)
{
    int flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    log->fd = open(log->path, flags, log->folder->spec.mode);
    if (log->fd < 0)
        return fail(log, err);
    if (prepare(log, err) && take_over(log, err))
        return true;
    let_go(log);
    return false;
}

static bool is_due(const struct nidsd_zeek_log *log, time_t now)
{
    return log->has_rows && log->next_rotation && now >= log->next_rotation;
}

/* How much of the parcel a file of this size has room for. The first row of a file always fits. */
static size_t share_of(const struct nidsd_zeek_log *log, const struct nidsd_parcel *parcel,
                       off_t size)
{
    uint64_t limit = log->folder->spec.rotate_size;
    if (!limit)
        return parcel->records.length;
    uint64_t used = (uint64_t)size + (log->has_header ? NIDSD_ZEEK_FOOTER_LENGTH : 0);
    size_t length = nidsd_parcel_fit(parcel, limit - nidsd_min(used, limit));
    return length || log->has_rows ? length : nidsd_parcel_first(parcel).length;
}

static bool fail_to_append(struct nidsd_zeek_log *log, struct nidsd_error *err)
{
    int cause = errno;
    if (nidsd_is_deleted(log->fd))
        let_go(log);
    return refuse(log, cause, strerror(cause), err);
}

static bool append(struct nidsd_zeek_log *log, struct nidsd_parcel *parcel, struct nidsd_error *err)
{
    off_t size = nidsd_open_file_size(log->fd); /* logrotate may have emptied it */
    log->has_rows &= size > 0;
    if (size == 0 && log->has_header) {
        struct nidsd_json header = { 0 };
        nidsd_zeek_header(&log->layout, time(NULL), &header);
        size = (off_t)header.length;
        if (!append_lines(log, 0, &header))
            return fail_to_append(log, err);
    }
    size_t length = share_of(log, parcel, size);
    if (length == 0 || is_due(log, time(NULL)))
        return set_aside(log, err);
    length = nidsd_append_records(log->fd, size, parcel, length);
    if (length == 0)
        return fail_to_append(log, err);
    log->has_rows = true;
    nidsd_account_written(log->folder->account, nidsd_parcel_take(parcel, length));
    return true;
}

bool nidsd_zeek_log_write(struct nidsd_zeek_log *log, const struct nidsd_zeek_layout *layout,
                          struct nidsd_parcel *parcel, struct nidsd_error *err)
{
    if (layout->columns != log->layout.columns && log->has_header)
        nidsd_zeek_log_end(log);
    log->layout = *layout;
    return log->fd < 0 ? begin(log, err) : append(log, parcel, err);
}

/* What fails here is tried again, and reported, with the next row. */
void nidsd_zeek_log_poll(struct nidsd_zeek_log *log, time_t now)
{
    struct nidsd_error unused;
    if (nidsd_log_file_is_far_off(&log->folder->spec, log->next_rotation, now))
        log->next_rotation = nidsd_log_file_rotation_after(&log->folder->spec, now);
    if (log->fd >= 0 && is_due(log, now))
        set_aside(log, &unused);
}

void nidsd_zeek_log_reopen(struct nidsd_zeek_log *log)
{
    if (log->fd >= 0 && !nidsd_is_in_place(log->fd, log->path))
        nidsd_zeek_log_end(log);
}
