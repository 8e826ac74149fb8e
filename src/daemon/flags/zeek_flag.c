#include "daemon/flags/zeek_flag.h"

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "daemon/settings/config.h"
#include "output/format.h"

bool nidsd_zeek_flag_parse(struct nidsd_flags *flags, const char *format, struct nidsd_error *err)
{
    const char *choices = nidsd_option_info[NIDSD_OPTION_ZEEK_FORMAT].choices;
    flags->zeek_format = format ? format : "";
    return !format || nidsd_text_choice(nidsd_slice_text(format), choices) >= 0 ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "--zeek-logs takes tsv or json, not '%s'",
                           format);
}

static bool give(struct nidsd_settings *settings, const struct nidsd_list_item *output,
                 const char *name, const char *value, struct nidsd_error *err)
{
    char key[NIDSD_KEY_SIZE];
    snprintf(key, sizeof(key), "%s%s", output->prefix, name);
    return nidsd_config_set(settings, key, value, err);
}

bool nidsd_zeek_flag_apply(const struct nidsd_flags *flags, struct nidsd_settings *settings,
                           struct nidsd_error *err)
{
    const char *format = flags->zeek_format;
    if (!format)
        return true;
    struct nidsd_list_item output;
    nidsd_format_find_output(&nidsd_format_zeek, settings, &output);
    return give(settings, &output, "enabled", "yes", err) &&
           (!*format || give(settings, &output, "format", format, err));
}
