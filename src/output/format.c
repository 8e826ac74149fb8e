#include "output/format.h"

const struct nidsd_format *const nidsd_formats[] = {
    &nidsd_format_eve,        &nidsd_format_fast,          &nidsd_format_snort_fast,
    &nidsd_format_snort_full, &nidsd_format_snort_console, &nidsd_format_snort_csv,
    &nidsd_format_file_store, &nidsd_format_tls_store,     NULL,
};

const struct nidsd_format *nidsd_format_for(const struct nidsd_section *output)
{
    if (strcmp(nidsd_option_text(output, NIDSD_OPTION_FILETYPE), "regular") != 0)
        return NULL;
    for (size_t i = 0; nidsd_formats[i]; i++) {
        if (strcmp(nidsd_formats[i]->name, output->name) == 0)
            return nidsd_formats[i];
    }
    return NULL;
}
