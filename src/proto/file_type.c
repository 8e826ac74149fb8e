#include "proto/file_type.h"

#include <errno.h>
#include <magic.h>
#include <sys/stat.h>

#include "base/error.h"

struct nidsd_file_types *nidsd_file_types_new(const struct nidsd_settings *settings,
                                              struct nidsd_error *err)
{
    const char *path = nidsd_setting_text(settings, NIDSD_SETTING_MAGIC_FILE);
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        nidsd_error_set(err, NIDSD_ERR_INVALID, "magic-file: %s: not a regular file", path);
        return NULL;
    }
    /* Looking inside archives would start other programs. */
    magic_t magic = magic_open(MAGIC_NO_CHECK_COMPRESS);
    if (!magic) {
        nidsd_error_memory(err);
        return NULL;
    }
    errno = 0;
    if (magic_load(magic, *path ? path : NULL) == 0)
        return (struct nidsd_file_types *)magic;
    bool lacks_memory = errno == ENOMEM || magic_errno(magic) == ENOMEM;
    const char *cause = magic_error(magic);
    if (lacks_memory)
        nidsd_error_memory(err);
    else
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "magic-file: %s",
                        cause ? cause : "it does not load");
    magic_close(magic);
    return NULL;
}

void nidsd_file_types_free(struct nidsd_file_types *types)
{
    if (types)
        magic_close((magic_t)types);
}

struct nidsd_slice nidsd_file_type(struct nidsd_file_types *types, struct nidsd_slice head)
{
    const char *text = types ? magic_buffer((magic_t)types, head.data, head.length) : NULL;
    return nidsd_slice_text(text ? text : "");
}
