#include "daemon/flags/intel_flag.h"

#include "base/text.h"
#include "daemon/settings/config.h"

bool nidsd_intel_flag_apply(const struct nidsd_flags *flags, struct nidsd_settings *settings,
                            struct nidsd_error *err)
{
    size_t position = 0;
    for (size_t i = 0; i < flags->intel_paths.count; i++) {
        char key[sizeof("intel-files.") + NIDSD_DECIMAL_SIZE];
        do
            snprintf(key, sizeof(key), "intel-files.%zu", position++);
        while (nidsd_settings_lookup(settings, key));
        if (!nidsd_config_set(settings, key, flags->intel_paths.items[i], err))
            return false;
    }
    return true;
}
