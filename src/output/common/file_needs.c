#include "output/common/file_needs.h"

#include "proto/file.h"
#include "proto/log_settings.h"

const char *const nidsd_digest_names[] = { "md5", "sha1", "sha256" };

static bool add_digest(void *needs, struct nidsd_slice name)
{
    for (size_t kind = 0; kind < NIDSD_DIGEST_KINDS; kind++) {
        if (nidsd_slice_is_nocase(name, nidsd_digest_names[kind])) {
            *(unsigned *)needs |= 1U << kind;
            return true;
        }
    }
    return false;
}

bool nidsd_read_file_needs(const struct nidsd_list_item *section, unsigned *needs,
                           struct nidsd_error *err)
{
    struct nidsd_log_settings log = { section->settings, section->prefix, err };
    *needs = nidsd_log_switch(&log, "force-magic", false) ? NIDSD_FILE_MAGIC : 0;
    nidsd_log_list(&log, "force-hash", add_digest, needs);
    return !log.failed;
}
