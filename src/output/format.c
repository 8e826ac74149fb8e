#include "output/format.h"

#include "output/destinations/destination.h"

const struct nidsd_format *const nidsd_formats[] = {
    &nidsd_format_eve,           &nidsd_format_fast,
    &nidsd_format_snort_fast,    &nidsd_format_snort_full,
    &nidsd_format_snort_console, &nidsd_format_snort_csv,
    &nidsd_format_snort_syslog,  &nidsd_format_syslog,
    &nidsd_format_file_store,    &nidsd_format_tls_store,
    &nidsd_format_sqlite,        &nidsd_format_kafka,
    &nidsd_format_pcap_log,      &nidsd_format_unified2,
    &nidsd_format_zeek,          NULL,
};

const struct nidsd_framing *nidsd_format_framing(const struct nidsd_format *format)
{
    return format->framing ? format->framing : &nidsd_framing_lines;
}

const struct nidsd_destination *nidsd_format_destination(const struct nidsd_format *format,
                                                         const struct nidsd_list_item *output)
{
    const char *filetype = nidsd_option_text(output, NIDSD_OPTION_FILETYPE);
    if (format->destination) {
        const char *own = format->filetype ? format->filetype : "regular";
        return strcmp(filetype, own) == 0 ? format->destination : NULL;
    }
    const struct nidsd_destination *destination = nidsd_destination_find(filetype);
    bool is_text = !format->attach && nidsd_format_framing(format)->record_end;
    return is_text || destination == &nidsd_destination_file ? destination : NULL;
}

bool nidsd_format_serves(const struct nidsd_format *format, const struct nidsd_list_item *output)
{
    return strcmp(format->name, output->name) == 0 && nidsd_format_destination(format, output);
}

const struct nidsd_format *nidsd_format_for(const struct nidsd_list_item *output)
{
    for (size_t i = 0; nidsd_formats[i]; i++) {
        if (nidsd_format_serves(nidsd_formats[i], output))
            return nidsd_formats[i];
    }
    return NULL;
}

bool nidsd_format_find_output(const struct nidsd_format *format,
                              const struct nidsd_settings *settings, struct nidsd_list_item *output)
{
    struct nidsd_list list = nidsd_list_of_outputs(settings);
    bool found = false;
    for (struct nidsd_list_item item; nidsd_list_next(&list, &item);) {
        if (nidsd_format_for(&item) == format &&
            (!found || nidsd_option(&item, NIDSD_OPTION_ENABLED))) {
            *output = item;
            found = true;
        }
    }
    if (found)
        return true;
    size_t position = 0;
    while (position < NIDSD_MAX_LIST_ITEMS && nidsd_bit_test(list.seen, position))
        position++;
    *output = (struct nidsd_list_item){ .settings = settings };
    snprintf(output->prefix, sizeof(output->prefix), "outputs.%zu.%s.", position, format->name);
    return false;
}
