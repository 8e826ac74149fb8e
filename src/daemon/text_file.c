#include "daemon/text_file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/error.h"
#include "daemon/console.h"
#include "daemon/encoding.h"
#include "daemon/rules/rule_archive.h"

enum {
    READ_SIZE = 256 * 1024
};

static bool read_all(gzFile file, size_t limit, struct nidsd_json *text, struct nidsd_error *err)
{
    int count;
    do {
        if (!nidsd_json_reserve(text, READ_SIZE))
            return nidsd_error_memory(err);
        count = gzread(file, text->data + text->length, READ_SIZE);
        text->length += count > 0 ? count : 0;
        if (text->length > limit)
            return nidsd_error_set(err, NIDSD_ERR_INVALID, "larger than %zu MiB", limit >> 20);
    } while (count > 0);

    int cause = errno;
    int status;
    gzerror(file, &status);
    if (status == Z_ERRNO)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s", strerror(cause));
    if (status != Z_OK)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the gzip data is damaged or cut off");
    return true;
}

bool nidsd_read_file(const char *path, size_t limit, struct nidsd_json *bytes,
                     struct nidsd_error *err)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: %s", path, strerror(errno));
    bool done = read_all(file, limit, bytes, err) || nidsd_error_prefix(err, "%s", path);
    gzclose(file);
    return done;
}

bool nidsd_check_rereadable(const char *path, struct nidsd_error *err)
{
    struct stat status;
    return stat(path, &status) != 0 || !S_ISFIFO(status.st_mode) ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "%s is a pipe, and cannot be read again", path);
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
