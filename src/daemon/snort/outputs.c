/* Snort's alert outputs, which are written beside the usual logs. */
#include "base/text.h"
#include "daemon/config.h"
#include "daemon/snort/import.h"
#include "output/format.h"

static const struct nidsd_format *const formats[] = { &nidsd_format_snort_fast,
                                                      &nidsd_format_snort_full,
                                                      &nidsd_format_snort_csv };

static int find_format(struct nidsd_slice name)
{
    return nidsd_text_choice(name, "alert_fast|alert_full|alert_csv");
}

bool nidsd_snort_is_output(struct nidsd_slice name)
{
    return find_format(name) >= 0;
}

bool nidsd_snort_add_output(struct nidsd_snort_import *import, struct nidsd_slice name,
                            struct nidsd_slice file)
{
    const struct nidsd_format *format = formats[find_format(name)];
    const char *filename = file.length ? nidsd_snort_keep(import, file) : format->filename;
    if (!filename || !nidsd_config_default_outputs(import->settings, import->err))
        return false;
    char key[NIDSD_KEY_SIZE];
    size_t position = 0;
    struct nidsd_list list = nidsd_list_of_outputs(import->settings);
    for (struct nidsd_section output; nidsd_list_next(&list, &output); position++) {
        const struct nidsd_format *other = nidsd_format_for(&output);
        const char *given = nidsd_option_text(&output, NIDSD_OPTION_FILENAME);
        if (other && !other->attach && strcmp(*given ? given : other->filename, filename) == 0) {
            snprintf(key, sizeof(key), "%.*s (its file is another log's)", NIDSD_SLICE_ARGS(name));
            return nidsd_snort_ignore(import, key, NULL);
        }
    }
    snprintf(key, sizeof(key), "outputs.%zu.%s.filename", position, format->name);
    return nidsd_config_set(import->settings, key, filename, import->err);
}
