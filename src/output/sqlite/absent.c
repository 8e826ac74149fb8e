/* For a build without SQLite. */
#include "base/error.h"
#include "output/sqlite/sqlite.h"

static void *refuse(const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED,
                    "this build has no SQLite output; install libsqlite3-dev and build again");
    return NULL;
}

const struct nidsd_destination nidsd_destination_sqlite = { .create = refuse };
