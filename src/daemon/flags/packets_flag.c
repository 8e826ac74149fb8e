#include "daemon/flags/packets_flag.h"

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"
#include "output/format.h"

/*
 * A flag that is typed in passing must not fill the disk. But a limit deletes older files too, so
 * none is put on an archive that the settings keep, or on one that a run on files may be reading.
 */
static const char usual_disk_limit[] = "10 GiB";

bool nidsd_packets_flag_check(const char *choice, struct nidsd_error *err)
{
    const char *choices = nidsd_option_info[NIDSD_OPTION_PCAP_CONDITIONAL].choices;
    return nidsd_text_choice(nidsd_slice_text(choice), choices) >= 0 ||
           nidsd_error_set(err, NIDSD_ERR_INVALID,
                           "--log-packets takes all, alerts or tag, not '%s'", choice);
}

static bool give(struct nidsd_settings *settings, const struct nidsd_list_item *output,
                 const char *name, const char *value, bool overrides, struct nidsd_error *err)
{
    char key[NIDSD_KEY_SIZE];
    snprintf(key, sizeof(key), "%s%s", output->prefix, name);
    return (!overrides && nidsd_settings_lookup(settings, key)) ||
           nidsd_config_set(settings, key, value, err);
}

bool nidsd_packets_flag_apply(const struct nidsd_flags *flags, struct nidsd_settings *settings,
                              struct nidsd_error *err)
{
    const char *choice = flags->logged_packets;
    struct nidsd_list_item output;
    bool is_on = nidsd_format_find_output(&nidsd_format_pcap_log, settings, &output) &&
                 nidsd_option(&output, NIDSD_OPTION_ENABLED);
    if ((is_on || choice) && nidsd_option(&output, NIDSD_OPTION_PCAP_COMPRESSION))
        nidsd_warn("%scompression: lz4 is not supported, so the files are plain pcap",
                   output.prefix);
    if (!choice)
        return true;
    bool needs_limit =
        !is_on && flags->inputs.count == 0 && !nidsd_option(&output, NIDSD_OPTION_MAX_FILES);
    return give(settings, &output, "enabled", "yes", true, err) &&
           give(settings, &output, "conditional", choice, true, err) &&
           (!needs_limit || give(settings, &output, "disk-limit", usual_disk_limit, false, err));
}
