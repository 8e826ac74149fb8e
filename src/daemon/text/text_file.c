#include "daemon/text/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "daemon/text/console.h"
#include "daemon/text/encoding.h"

enum {
    READ_SIZE = 256 * 1024,
    SILENT_WAIT_MS = 5000,
};

static bool fail_system(struct nidsd_error *err)
{
    return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s", strerror(errno));
}

static bool fail_large(size_t limit, struct nidsd_error *err)
{
    return nidsd_error_set(err, NIDSD_ERR_INVALID, "larger than %zu MiB", limit >> 20);
}

/* /dev/null is the usual way to name no file. */
static bool is_device(const struct stat *status)
{
    struct stat null;
    if (!S_ISCHR(status->st_mode))
        return S_ISBLK(status->st_mode);
    return stat("/dev/null", &null) != 0 || null.st_rdev != status->st_rdev;
}

/* A named pipe reads as empty until it has had a writer. */
static bool await_stream(int fd, const char *path, struct nidsd_error *err)
{
    struct pollfd waiting = { .fd = fd, .events = POLLIN };
    int ready = poll(&waiting, 1, SILENT_WAIT_MS);
    if (ready == 0)
        nidsd_note("waiting for something to write to %s", path);
    while (ready == 0 || (ready < 0 && errno == EINTR))
        ready = poll(&waiting, 1, -1);
    return (ready > 0 && fcntl(fd, F_SETFL, 0) == 0) || fail_system(err);
}

/* A regular file keeps O_NONBLOCK, since some in /proc wait for data too. */
static bool prepare(int fd, const char *path, size_t limit, struct nidsd_error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail_system(err);
    if (S_ISFIFO(status.st_mode) || (is_device(&status) && isatty(fd)))
        return await_stream(fd, path, err);
    if (is_device(&status))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "a device, not a file");
    return (uint64_t)status.st_size <= limit || !S_ISREG(status.st_mode) || fail_large(limit, err);
}

static gzFile open_file(const char *path, size_t limit, struct nidsd_error *err)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        fail_system(err);
        return NULL;
    }
    if (prepare(fd, path, limit, err)) {
        gzFile file = gzdopen(fd, "rb");
        if (file)
            return file;
        nidsd_error_memory(err);
    }
    close(fd);
    return NULL;
}

static bool read_all(gzFile file, size_t limit, struct nidsd_json *text, struct nidsd_error *err)
{
    int count;
    do {
        if (!nidsd_json_reserve(text, READ_SIZE))
            return nidsd_error_memory(err);
        count = gzread(file, text->data + text->length, READ_SIZE);
        text->length += count > 0 ? count : 0;
        if (text->length > limit)
            return fail_large(limit, err);
    } while (count > 0);

    int cause = errno;
    int status;
    gzerror(file, &status);
    if (status == Z_ERRNO)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s", strerror(cause));
    if (status == Z_MEM_ERROR)
        return nidsd_error_memory(err);
    if (status != Z_OK)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the gzip data is damaged or cut off");
    return true;
}

bool nidsd_read_file(const char *path, size_t limit, struct nidsd_json *bytes,
                     struct nidsd_error *err)
{
    gzFile file = open_file(path, limit, err);
    if (!file)
        return nidsd_error_prefix(err, "%s", path);
    bool done = read_all(file, limit, bytes, err) || nidsd_error_prefix(err, "%s", path);
    gzclose(file);
    return done;
}

static bool refuse_stream(const char *path, const char *reason, struct nidsd_error *err)
{
    struct stat status;
    if (stat(path, &status) != 0 || (!S_ISFIFO(status.st_mode) && !is_device(&status)))
        return true;
    return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s is a %s, %s", path,
                           S_ISFIFO(status.st_mode) ? "pipe" : "device", reason);
}

bool nidsd_check_rereadable(const char *path, struct nidsd_error *err)
{
    return refuse_stream(path, "and cannot be read again", err);
}

bool nidsd_check_stored(const char *path, struct nidsd_error *err)
{
    return refuse_stream(path, "not a file", err);
}

bool nidsd_decode_file(const char *name, struct nidsd_json *bytes, struct nidsd_error *err)
{
    if (nidsd_is_tar(nidsd_slice_of(bytes->data, bytes->length)))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%s: the file is a tar archive, which only a rule path may be",
                               name);
    size_t raw_line;
    if (!nidsd_encoding_normalise(bytes, &raw_line, err))
        return nidsd_error_prefix(err, "%s", name);
    if (raw_line)
        nidsd_warn("%s:%zu: a pattern has bytes that are not UTF-8, and matches just those bytes; "
                   "write them in hexadecimal to be sure",
                   name, raw_line);
    return true;
}

char *nidsd_read_text_file(const char *path, size_t limit, size_t *length, struct nidsd_error *err)
{
    struct nidsd_json text = { 0 };
    if (!nidsd_read_file(path, limit, &text, err) || !nidsd_decode_file(path, &text, err))
        nidsd_json_release(&text);
    *length = text.length;
    return text.data;
}
