#include "daemon/account/json_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"

/* On failure, errno says why. */
static bool write_file(const char *path, const struct nidsd_json *json)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
    if (fd < 0)
        return false;
    FILE *file = fdopen(fd, "w");
    if (!file) {
        close(fd);
        return false;
    }
    bool written = fwrite(json->data, json->length, 1, file) == 1;
    return fclose(file) == 0 && written;
}

bool nidsd_json_file_save(const char *folder, const char *name, const struct nidsd_json *json,
                          struct nidsd_error *err)
{
    if (json->failed)
        return nidsd_error_memory(err);
    char path[PATH_MAX];
    char draft[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    if (snprintf(draft, sizeof(draft), "%s/.%s.%d", folder, name, getpid()) >= (int)sizeof(draft))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the log folder's path is too long");
    unlink(draft);
    if (write_file(draft, json) && rename(draft, path) == 0)
        return true;
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return false;
}
