/* The settings loader, and the code that walks what it stored. */
#include "support/fuzz.h"

#include <stdlib.h>

#include "daemon/settings/config.h"
#include "daemon/settings/unused.h"
#include "daemon/settings/yaml_loader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct nidsd_settings *settings = nidsd_settings_new();
    struct nidsd_error err;
    if (nidsd_yaml_load_text(settings, "fuzz", nidsd_slice_of(data, size), &err))
        free(nidsd_unused_settings(settings, size % 2));
    nidsd_settings_free(settings);
    return 0;
}
