/* The readers of snort.conf and, after an odd first byte, snort.lua. */
#include "support/fuzz.h"

#include "daemon/snort/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct nidsd_error err;
    struct nidsd_settings_texts texts = { 0 };
    struct nidsd_snort_import import = {
        .path = "fuzz",
        .settings = nidsd_settings_new(),
        .texts = &texts,
        .without_files = true,
        .err = &err,
    };
    struct nidsd_slice text = nidsd_slice_after(nidsd_slice_of(data, size), 1);
    if (size && data[0] % 2)
        nidsd_snort_read_lua(&import, text);
    else
        nidsd_snort_read_conf(&import, import.path, text);
    nidsd_snort_release(&import);
    nidsd_settings_texts_release(&texts);
    nidsd_settings_free(import.settings);
    return 0;
}
