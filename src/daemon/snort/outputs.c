/* Snort's outputs, which are written beside the usual logs. */
#include "base/error.h"
#include "base/text.h"
#include "daemon/settings/config.h"
#include "daemon/snort/import.h"
#include "output/destinations/syslog.h"
#include "output/format.h"

/* In the order of the spellings below. */
enum output {
    FAST,
    FULL,
    CSV,
    UNIFIED2,
    ALERT_UNIFIED2,
    LOG_UNIFIED2,
    LOG_TCPDUMP,
    LOG_PCAP,
};

static int find_output(struct nidsd_slice name)
{
    return nidsd_text_choice(name, "alert_fast|alert_full|alert_csv|unified2|alert_unified2|"
                                   "log_unified2|log_tcpdump|log_pcap");
}

enum nidsd_snort_output_kind nidsd_snort_output_kind(struct nidsd_slice name)
{
    int output = find_output(name);
    if (output < 0)
        return NIDSD_SNORT_NO_OUTPUT;
    if (output < UNIFIED2)
        return NIDSD_SNORT_ALERT_TEXT;
    return output < LOG_TCPDUMP ? NIDSD_SNORT_UNIFIED2 : NIDSD_SNORT_PCAP;
}

static bool set(struct nidsd_snort_import *import, const char *prefix, const char *name,
                const char *value)
{
    char key[NIDSD_KEY_SIZE];
    snprintf(key, sizeof(key), "%s%s", prefix, name);
    return nidsd_config_set(import->settings, key, value, import->err);
}

/* Leaves the prefix of its keys empty if it is ignored. */
static bool add_item(struct nidsd_snort_import *import, const struct nidsd_format *format,
                     struct nidsd_slice name, struct nidsd_slice file,
                     char prefix[NIDSD_PREFIX_SIZE])
{
    prefix[0] = '\0';
    const char *filename = file.length ? nidsd_snort_keep(import, file) : format->filename;
    if (!filename || !nidsd_config_default_outputs(import->settings, import->err))
        return false;
    char key[NIDSD_KEY_SIZE];
    size_t position = 0;
    struct nidsd_list list = nidsd_list_of_outputs(import->settings);
    for (struct nidsd_list_item output; nidsd_list_next(&list, &output); position++) {
        const struct nidsd_format *other = nidsd_format_for(&output);
        const char *given = nidsd_option_text(&output, NIDSD_OPTION_FILENAME);
        if (other && other->filename && strcmp(*given ? given : other->filename, filename) == 0) {
            snprintf(key, sizeof(key), "%.*s (its file is another log's)", NIDSD_SLICE_ARGS(name));
            return nidsd_snort_ignore(import, key, NULL);
        }
    }
    snprintf(prefix, NIDSD_PREFIX_SIZE, "outputs.%zu.%s.", position, format->name);
    return set(import, prefix, "filename", filename);
}

/* Snort logs the packet of every alert there, beside those that rules and tags ask for. */
static bool use_packet_log(struct nidsd_snort_import *import, struct nidsd_slice file)
{
    const char *filename = nidsd_snort_keep(import, file);
    return filename && set(import, NIDSD_PACKET_LOG, "alerts", "yes") &&
           (!file.length || set(import, NIDSD_PACKET_LOG, "filename", filename));
}

bool nidsd_snort_add_output(struct nidsd_snort_import *import, struct nidsd_slice name,
                            struct nidsd_slice file)
{
    static const struct nidsd_format *const formats[] = {
        [FAST] = &nidsd_format_snort_fast,
        [FULL] = &nidsd_format_snort_full,
        [CSV] = &nidsd_format_snort_csv,
    };
    if (nidsd_snort_output_kind(name) == NIDSD_SNORT_PCAP)
        return use_packet_log(import, file);
    char prefix[NIDSD_PREFIX_SIZE];
    return add_item(import, formats[find_output(name)], name, file, prefix);
}

bool nidsd_snort_add_unified2(struct nidsd_snort_import *import, struct nidsd_slice name,
                              const struct nidsd_snort_unified2 *options)
{
    uint64_t megabytes;
    if (!nidsd_text_unsigned(options->megabytes, 10, &megabytes) || megabytes > UINT32_MAX)
        return nidsd_error_set(import->err, NIDSD_ERR_INVALID,
                               "%.*s's limit is a number of megabytes", NIDSD_SLICE_ARGS(name));
    char prefix[NIDSD_PREFIX_SIZE];
    if (!add_item(import, &nidsd_format_unified2, name, options->file, prefix))
        return false;
    if (!*prefix)
        return true;
    char limit[sizeof("4294967295 MiB")];
    snprintf(limit, sizeof(limit), "%u MiB", (unsigned)megabytes);
    return set(import, prefix, "limit", limit) &&
           set(import, prefix, "nostamp", options->nostamp ? "yes" : "no") &&
           set(import, prefix, "events", find_output(name) == LOG_UNIFIED2 ? "no" : "yes") &&
           set(import, prefix, "payload", find_output(name) == ALERT_UNIFIED2 ? "no" : "yes");
}

static bool set_syslog(struct nidsd_snort_import *import, size_t position, const char *option,
                       struct nidsd_slice value)
{
    char key[NIDSD_KEY_SIZE];
    char text[NIDSD_KEY_SIZE];
    snprintf(key, sizeof(key), "outputs.%zu.%s.%s", position, nidsd_format_snort_syslog.name,
             option);
    snprintf(text, sizeof(text), "%.*s", NIDSD_SLICE_ARGS(value));
    return nidsd_config_set(import->settings, key, text, import->err);
}

bool nidsd_snort_add_syslog(struct nidsd_snort_import *import, struct nidsd_slice words)
{
    struct nidsd_slice facility = nidsd_slice_text("auth");
    struct nidsd_slice level = nidsd_slice_text("alert");
    while (words.length) {
        size_t length = 0;
        while (length < words.length && !strchr(" \t,", words.data[length]))
            length++;
        struct nidsd_slice word = nidsd_slice_first(words, length);
        words = nidsd_slice_after(words, nidsd_min(length + 1, words.length));
        if (nidsd_text_choice(nidsd_slice_first(word, strlen("log_")), "log_") == 0)
            word = nidsd_slice_after(word, strlen("log_"));
        if (nidsd_syslog_facility(word) >= 0)
            facility = word;
        else if (nidsd_syslog_level(word) >= 0)
            level = word;
        else if (word.length && nidsd_text_choice(word, "pid|ndelay") < 0 &&
                 !nidsd_snort_ignore(import, "alert_syslog's options", NULL))
            return false;
    }
    if (!nidsd_config_default_outputs(import->settings, import->err))
        return false;
    size_t position = 0;
    struct nidsd_list list = nidsd_list_of_outputs(import->settings);
    for (struct nidsd_list_item output; nidsd_list_next(&list, &output);)
        position++;
    return set_syslog(import, position, "identity", nidsd_slice_text("snort")) &&
           set_syslog(import, position, "facility", facility) &&
           set_syslog(import, position, "level", level);
}
