#include "output/destinations/appending.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    AMPLE_SPACE = 1 << 30,
    SEARCH_STEP = 4096,
    LONGEST_TORN_TEXT = 64 << 20,
    SMALLEST_PAGE = 4096,
};

/* Reserving space slows some file systems, and is needless while much of it is free. */
static bool has_ample_space(int fd)
{
    struct statvfs disk;
    return fstatvfs(fd, &disk) == 0 && (uint64_t)disk.f_bavail * disk.f_frsize >= AMPLE_SPACE;
}

/* False if the bytes are known not to fit. Not every file system can tell. */
static bool reserve(int fd, off_t size, size_t length)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (uint64_t)size + length > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    if (has_ample_space(fd) || fallocate(fd, FALLOC_FL_KEEP_SIZE, size, (off_t)length) == 0)
        return true;
    return errno != ENOSPC && errno != EDQUOT && errno != EFBIG;
}

size_t nidsd_write_bytes(int fd, struct nidsd_slice bytes)
{
    size_t written = 0;
    while (written < bytes.length) {
        ssize_t count = write(fd, bytes.data + written, bytes.length - written);
        if (count < 0 && errno == EINTR)
            continue;
        if (count == 0)
            errno = EIO;
        if (count <= 0)
            break;
        written += count;
    }
    return written;
}

static void take_back(int fd, size_t length)
{
    int cause = errno;
    if (length == 0 || ftruncate(fd, lseek(fd, -(off_t)length, SEEK_CUR)) == 0)
        errno = cause;
}

size_t nidsd_append_records(int fd, off_t size, const struct nidsd_parcel *parcel, size_t length)
{
    size_t least = 0;
    while (!reserve(fd, size, length)) {
        least = least ? least : nidsd_parcel_first(parcel).length;
        if (length <= least)
            return 0;
        length = nidsd_max(nidsd_parcel_fit(parcel, length / 2), least);
    }
    size_t written = nidsd_write_bytes(fd, nidsd_slice_first(parcel->records, length));
    size_t whole = written == length ? length : nidsd_parcel_fit(parcel, written);
    take_back(fd, written - whole);
    return whole;
}

bool nidsd_append_whole(int fd, off_t size, struct nidsd_slice bytes)
{
    if (!reserve(fd, size, bytes.length))
        return false;
    size_t written = nidsd_write_bytes(fd, bytes);
    if (written < bytes.length)
        take_back(fd, written);
    return written == bytes.length;
}

/* Where the last record ends, or 0 if none does near the end of the file. */
static off_t last_record_end(FILE *file, off_t size, const char *record_end)
{
    size_t end_length = strlen(record_end);
    for (off_t stop = size; size - stop < LONGEST_TORN_TEXT;) {
        char text[SEARCH_STEP];
        size_t length = (size_t)nidsd_min(stop, (off_t)sizeof(text));
        off_t start = stop - (off_t)length;
        if (pread(fileno(file), text, length, start) != (ssize_t)length)
            break;
        for (size_t end = length; end >= end_length; end--) {
            if (memcmp(text + end - end_length, record_end, end_length) == 0)
                return start + (off_t)end;
        }
        if (start == 0)
            break;
        stop = start + (off_t)end_length - 1;
    }
    return 0;
}

/*
 * Whether the text from "start" on is the beginning of a record, and not what someone else wrote.
 * A kill stops a write between two pages; JSON that is unfinished is of no use whatever stopped it.
 */
static bool is_torn(FILE *file, off_t start, off_t size, const struct nidsd_framing *framing)
{
    char head[16];
    char last;
    ssize_t length = pread(fileno(file), head, sizeof(head), start);
    if (length <= 0 || size - start >= LONGEST_TORN_TEXT ||
        pread(fileno(file), &last, 1, size - 1) != 1)
        return false;
    if (framing->ends_every_record)
        return true;
    const char *expected = framing->record_start;
    if (expected)
        return size % SMALLEST_PAGE == 0 &&
               memcmp(head, expected, nidsd_min(strlen(expected), (size_t)length)) == 0;
    return size % SMALLEST_PAGE == 0 || (head[0] == '{' && last != '}');
}

static enum nidsd_mending cut_at(int fd, off_t whole, off_t size)
{
    return whole == size || ftruncate(fd, whole) == 0 ? NIDSD_MENDED : NIDSD_MEND_FAILED;
}

/* What is kept, or cannot be cut off an append-only file, is ended, so that no record joins it. */
static enum nidsd_mending mend_text(int fd, FILE *file, off_t size,
                                    const struct nidsd_framing *framing)
{
    off_t whole = last_record_end(file, size, framing->record_end);
    if (whole == size || (is_torn(file, whole, size, framing) && ftruncate(fd, whole) == 0))
        return NIDSD_MENDED;
    return nidsd_append_whole(fd, size, nidsd_slice_text(framing->record_end)) ? NIDSD_MENDED
                                                                               : NIDSD_MEND_FAILED;
}

static enum nidsd_mending mend_alone(int fd, const char *path, const struct nidsd_framing *framing)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return NIDSD_MEND_FAILED;
    if (status.st_size == 0 || (!framing->record_end && !framing->whole_length))
        return NIDSD_MENDED;
    FILE *file = fopen(path, "rbe");
    if (!file) /* a text log may be one that can only be written */
        return framing->record_end ? NIDSD_MENDED : NIDSD_MEND_FAILED;
    enum nidsd_mending outcome;
    if (framing->record_end) {
        outcome = mend_text(fd, file, status.st_size, framing);
    } else {
        off_t whole = framing->whole_length(file, status.st_size);
        outcome = whole < 0 ? NIDSD_MEND_FOREIGN : cut_at(fd, whole, status.st_size);
    }
    int cause = errno;
    fclose(file);
    errno = cause;
    return outcome;
}

enum nidsd_mending nidsd_mend(int fd, const char *path, const struct nidsd_framing *framing)
{
    bool is_shared = flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    enum nidsd_mending outcome = is_shared ? NIDSD_MENDED : mend_alone(fd, path, framing);
    if (outcome == NIDSD_MENDED)
        flock(fd, LOCK_SH | LOCK_NB);
    return outcome;
}

off_t nidsd_open_file_size(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_size : 0;
}

bool nidsd_is_in_place(int fd, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

bool nidsd_is_deleted(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_nlink == 0;
}

bool nidsd_is_being_written(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return false;
    bool is_locked = flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(fd);
    return is_locked;
}
