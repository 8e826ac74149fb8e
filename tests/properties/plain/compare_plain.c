/* compare_plain RULES CAPTURE [SETTINGS]: the comparison of test_plain.c, on real files. */
#include <inttypes.h>
#include <pcap.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/properties/plain/twins.h"

static char *read_text(const char *path)
{
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    ssize_t length = getdelim(&text, &capacity, '\0', file);
    fclose(file);
    if (length > 0)
        return text;
    free(text);
    return NULL;
}

static bool replay(struct twins *twins, pcap_t *pcap)
{
    struct pcap_pkthdr *header;
    const uint8_t *data;
    int status;
    while ((status = pcap_next_ex(pcap, &header, &data)) == 1) {
        uint64_t time_ns = header->ts.tv_sec * NIDSD_NS_PER_SECOND + header->ts.tv_usec * 1000;
        twins_inspect(twins, (struct nidsd_frame){ data, header->caplen, header->len, time_ns,
                                                   .link_type = pcap_datalink(pcap) });
    }
    twins_flush(twins);
    return status != PCAP_ERROR;
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 4) {
        fputs("usage: compare_plain RULES CAPTURE ['KEY=VALUE' lines]\n", stderr);
        return 2;
    }
    char problem[PCAP_ERRBUF_SIZE] = "the rule file is empty, or cannot be read";
    char *rules = read_text(argv[1]);
    pcap_t *pcap = rules ? pcap_open_offline(argv[2], problem) : NULL;
    if (!pcap) {
        fprintf(stderr, "%s\n", problem);
        free(rules);
        return 1;
    }
    struct twins twins;
    twins_open(&twins, rules, argv[3]);
    free(rules);
    bool whole = replay(&twins, pcap);
    if (!whole)
        fprintf(stderr, "%s\n", pcap_geterr(pcap));
    size_t count = nidsd_rules_count(&twins.plain.ruleset->rules);
    size_t fired = 0;
    for (size_t i = 0; i < count; i++)
        fired += twins.fired[i];
    printf("%" PRIu64 " frames, %" PRIu64 " alerts from %zu of %zu rules, %" PRIu64
           " differences\n",
           twins.frames, twins.alerts, fired, count, twins.differences);
    bool agree = twins.differences == 0;
    twins_close(&twins);
    pcap_close(pcap);
    return whole && agree ? 0 : 1;
}
