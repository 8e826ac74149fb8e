#include "tests/datasets/memory_files.h"

bool memory_file_read(void *user, enum nidsd_data_place place, const char *name,
                      const char *rules_name, nidsd_data_sink *sink, void *sink_user,
                      struct nidsd_error *err)
{
    const struct memory_file *file = user;
    for (struct nidsd_slice rest = file->bytes; rest.length;
         rest = nidsd_slice_after(rest, file->piece)) {
        if (!sink(sink_user, rest.data, nidsd_min(rest.length, file->piece)))
            return false;
    }
    return true;
}

bool memory_file_append(void *user, const void *bytes, size_t length)
{
    nidsd_json_raw(user, bytes, length);
    return true;
}
