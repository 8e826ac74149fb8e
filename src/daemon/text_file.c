#include "daemon/text_file.h"

#include <errno.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/error.h"
#include "base/json.h"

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

char *nidsd_read_text_file(const char *path, size_t limit, size_t *length, struct nidsd_error *err)
{
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: %s", path, strerror(errno));
        return NULL;
    }
    struct nidsd_json text = { 0 };
    if (!read_all(file, limit, &text, err)) {
        nidsd_error_prefix(err, "%s", path);
        nidsd_json_release(&text);
    }
    gzclose(file);
    *length = text.length;
    return text.data;
}
