#include "capture/filter.h"

#include <errno.h>
#include <pcap/pcap.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "capture/live/live.h"

enum {
    SNAP_LENGTH = 262144,
    MAX_LENGTH = 128 << 10,
    /* The optimiser's time grows with the cube of the terms, but its code is five times as fast. */
    MAX_OPTIMISED_TERMS = 512,
    /* Without it the time is quadratic, and libpcap recurses: this many hosts take 3 MB of stack.
     */
    MAX_TERMS = 2048,
};

struct nidsd_filter {
    struct bpf_program program;
};

static size_t count_terms(struct nidsd_slice rest)
{
    size_t terms = 1;
    while (rest.length) {
        size_t length = 0;
        while (length < rest.length && nidsd_is_letter(rest.data[length]))
            length++;
        if (nidsd_slice_starts(rest, "&&") || nidsd_slice_starts(rest, "||"))
            length = 2;
        struct nidsd_slice word = nidsd_slice_first(rest, length);
        terms += nidsd_slice_is(word, "||") || nidsd_text_choice(word, "and|or|&&") >= 0;
        rest = nidsd_slice_after(rest, nidsd_max(length, 1));
    }
    return terms;
}

bool nidsd_filter_check_size(const char *expression, struct nidsd_error *err)
{
    static const char advice[] = "put long lists of addresses or ports in a pass rule";
    struct nidsd_slice text = nidsd_slice_text(expression);
    if (text.length > MAX_LENGTH)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the BPF filter is longer than %d KiB; %s",
                               MAX_LENGTH >> 10, advice);
    return count_terms(text) <= MAX_TERMS ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "the BPF filter has more than %d terms; %s",
                           MAX_TERMS, advice);
}

bool nidsd_filter_compile(struct bpf_program *program, const char *expression, uint16_t link_type,
                          int snap_length, struct nidsd_error *err)
{
    if (!nidsd_filter_check_size(expression, err))
        return false;
    pcap_t *compiler =
        pcap_open_dead(link_type == NIDSD_LINKTYPE_RAW_IP ? DLT_RAW : link_type, snap_length);
    if (!compiler)
        return nidsd_error_memory(err);
    bool optimises = count_terms(nidsd_slice_text(expression)) <= MAX_OPTIMISED_TERMS;
    errno = 0;
    bool compiled =
        pcap_compile(compiler, program, expression, optimises, PCAP_NETMASK_UNKNOWN) == 0;
    if (!compiled && errno == ENOMEM)
        nidsd_error_memory(err);
    else if (!compiled)
        nidsd_error_set(err, NIDSD_ERR_INVALID, "the BPF filter '%.200s': %s", expression,
                        pcap_geterr(compiler));
    pcap_close(compiler);
    return compiled;
}

struct nidsd_filter *nidsd_filter_new(const char *expression, uint16_t link_type,
                                      struct nidsd_error *err)
{
    struct nidsd_filter *filter = calloc(1, sizeof(*filter));
    if (!filter)
        nidsd_error_memory(err);
    else if (nidsd_filter_compile(&filter->program, expression, link_type, SNAP_LENGTH, err))
        return filter;
    free(filter);
    return NULL;
}

bool nidsd_filter_matches(const struct nidsd_filter *filter, const struct nidsd_frame *frame)
{
    const struct pcap_pkthdr header = { .caplen = frame->captured, .len = frame->length };
    return pcap_offline_filter(&filter->program, &header, frame->data) != 0;
}

void nidsd_filter_free(struct nidsd_filter *filter)
{
    if (filter)
        pcap_freecode(&filter->program);
    free(filter);
}
