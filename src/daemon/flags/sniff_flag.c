#include "daemon/flags/sniff_flag.h"

#include "base/error.h"
#include "base/text.h"
#include "daemon/settings/config.h"
#include "output/section.h"

bool nidsd_sniff_parse_style(struct nidsd_flags *flags, const char *text, struct nidsd_error *err)
{
    if (text && strcmp(text, "hex") != 0)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "--sniff takes =hex or nothing, not '%s'",
                               text);
    flags->sniffs = true;
    flags->sniffs_bytes |= text != NULL;
    return true;
}

bool nidsd_sniff_parse_count(struct nidsd_flags *flags, const char *text, struct nidsd_error *err)
{
    return (nidsd_text_unsigned(nidsd_slice_text(text), 10, &flags->sniff_count) &&
            flags->sniff_count > 0) ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "--count takes a number from 1, not '%s'", text);
}

bool nidsd_sniff_check_flags(const struct nidsd_flags *flags, struct nidsd_error *err)
{
    if (!flags->sniffs)
        return !flags->sniff_count ||
               nidsd_error_set(err, NIDSD_ERR_INVALID, "--count needs --sniff");
    if (flags->command == NIDSD_COMMAND_EXPLAIN || flags->command == NIDSD_COMMAND_BENCH ||
        flags->daemon)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "--sniff cannot be combined with --explain, --bench or -D");
    return !flags->inputs.count || flags->workers <= 1 ||
           nidsd_error_set(err, NIDSD_ERR_INVALID,
                           "--sniff reads a capture with one worker, to keep its order");
}

bool nidsd_sniff_is_bare(const struct nidsd_flags *flags, const struct nidsd_settings *settings)
{
    if (!flags->sniffs || flags->zeek_format || nidsd_config_given(settings, NIDSD_CONFIG_LOG_DIR))
        return false;
    for (size_t i = 0; i < flags->overrides.count; i++) {
        struct nidsd_slice key = nidsd_slice_text(flags->overrides.items[i].key);
        if (nidsd_slice_is(key, "default-log-dir") || nidsd_slice_starts(key, "outputs."))
            return false;
    }
    return true;
}

bool nidsd_sniff_settle(const struct nidsd_flags *flags, struct nidsd_settings *settings,
                        struct nidsd_error *err)
{
    const struct nidsd_setting_info *queue = &nidsd_option_info[NIDSD_OPTION_SNIFFER_QUEUE];
    return !flags->sniffs || nidsd_settings_lookup(settings, queue->key) ||
           nidsd_config_set(settings, queue->key, queue->fallback, err);
}
