#include "daemon/flags/alert_flag.h"

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "output/format.h"

/* In the order of the spellings below. */
enum choice {
    FAST,
    FULL,
    CONSOLE,
    CSV,
    UNIFIED2,
    NONE
};

static const struct nidsd_format *const formats[] = {
    [FAST] = &nidsd_format_snort_fast,       [FULL] = &nidsd_format_snort_full,
    [CONSOLE] = &nidsd_format_snort_console, [CSV] = &nidsd_format_snort_csv,
    [UNIFIED2] = &nidsd_format_unified2,
};

bool nidsd_alert_flag_parse(unsigned *chosen, const char *text, struct nidsd_error *err)
{
    struct nidsd_slice word = nidsd_slice_text(text);
    if (nidsd_slice_starts(word, "alert_")) /* Snort 3's names */
        word = nidsd_slice_after(word, strlen("alert_"));
    int choice = nidsd_text_choice(word, "fast|full|console|csv|unified2|none");
    if (choice < 0)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "-A takes fast, full, console, csv, unified2 or none, not '%s'",
                               text);
    *chosen |= 1U << choice;
    if ((*chosen & 1U << FAST) && (*chosen & 1U << FULL))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "-A fast and -A full write the same file; choose one");
    return true;
}

static bool enable(struct nidsd_settings *settings, const struct nidsd_list_item *output,
                   bool enabled, struct nidsd_error *err)
{
    char key[NIDSD_PREFIX_SIZE + sizeof("enabled")];
    snprintf(key, sizeof(key), "%senabled", output->prefix);
    return nidsd_settings_set(settings, key, enabled ? "yes" : "no", err);
}

static unsigned bit_of(const struct nidsd_format *format)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(formats); i++) {
        if (formats[i] == format)
            return 1U << i;
    }
    return 0;
}

bool nidsd_alert_flag_apply(unsigned chosen, struct nidsd_settings *settings,
                            struct nidsd_error *err)
{
    if (!chosen)
        return true;
    /* An output that the settings have already keeps its file name. */
    unsigned listed = 0;
    struct nidsd_list list = nidsd_list_of_outputs(settings);
    struct nidsd_list_item output;
    while (nidsd_list_next(&list, &output)) {
        const struct nidsd_format *format = nidsd_format_for(&output);
        if (!format || format == &nidsd_format_eve || format->destination || format->attach)
            continue;
        listed |= bit_of(format);
        if (!enable(settings, &output, chosen & bit_of(format), err))
            return false;
    }
    size_t position = 0;
    for (size_t i = 0; i < NIDSD_COUNT_OF(formats); i++) {
        if (!(chosen & ~listed & 1U << i))
            continue;
        while (position < NIDSD_MAX_LIST_ITEMS && nidsd_bit_test(list.seen, position))
            position++;
        snprintf(output.prefix, sizeof(output.prefix), "outputs.%zu.%s.", position++,
                 formats[i]->name);
        if (!enable(settings, &output, true, err))
            return false;
    }
    return true;
}
