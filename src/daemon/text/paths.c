#include "daemon/text/paths.h"

#include <stdio.h>

#include "base/error.h"

struct nidsd_slice nidsd_path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return nidsd_slice_of(path, slash ? slash + 1 - path : 0);
}

bool nidsd_path_join(char path[PATH_MAX], struct nidsd_slice folder, const char *name,
                     struct nidsd_error *err)
{
    if (*name == '/' || nidsd_slice_is(folder, "."))
        folder.length = 0;
    const char *slash = folder.length && folder.data[folder.length - 1] != '/' ? "/" : "";
    return snprintf(path, PATH_MAX, "%.*s%s%s", (int)folder.length, nidsd_slice_chars(folder),
                    slash, name) < PATH_MAX ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "%.80s: the path is too long", name);
}
