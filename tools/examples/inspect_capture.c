/*
 * Prints the alerts that a file of rules raises on a capture.
 *
 *     cc inspect_capture.c -o inspect_capture $(pkg-config --cflags --libs nidsd libpcap)
 *     ./inspect_capture local.rules traffic.pcap
 */
#include <arpa/inet.h>
#include <inttypes.h>
#include <nidsd/nidsd.h>
#include <pcap/pcap.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LINKTYPE_RAW = 101
};

static void print_problem(void *user, enum nidsd_load_outcome outcome, const char *message)
{
    fprintf(stderr, "%s\n", message);
}

/* Only alerts come, since nothing else is subscribed to. */
static void print_alert(void *user, const struct nidsd_event *event)
{
    uint8_t source[16];
    uint8_t destination[16];
    char from[INET6_ADDRSTRLEN] = "-";
    char to[INET6_ADDRSTRLEN] = "-";
    size_t length = nidsd_event_addresses(event, source, destination);
    if (length) {
        inet_ntop(length == 4 ? AF_INET : AF_INET6, source, from, sizeof(from));
        inet_ntop(length == 4 ? AF_INET : AF_INET6, destination, to, sizeof(to));
    }
    printf("%" PRIu32 " %s:%" PRIu64 " -> %s:%" PRIu64 " %s\n", nidsd_event_sid(event), from,
           nidsd_event_number(event, NIDSD_NUMBER_SOURCE_PORT), to,
           nidsd_event_number(event, NIDSD_NUMBER_DESTINATION_PORT), nidsd_event_message(event));
}

static void fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static struct nidsd_ruleset *load_rules(const char *path)
{
    /* A text has no NUL, so this reads all of it. */
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    ssize_t length = file ? getdelim(&text, &capacity, '\0', file) : -1;
    if (length < 0)
        fail("the rule file is empty, or cannot be read");
    fclose(file);

    struct nidsd_error err;
    struct nidsd_settings *settings = nidsd_settings_new();
    if (!settings)
        fail("out of memory");
    struct nidsd_ruleset *ruleset = nidsd_ruleset_new(settings, print_problem, NULL, &err);
    if (!ruleset || !nidsd_ruleset_add(ruleset, NIDSD_TEXT_RULES, path, text, length, &err) ||
        !nidsd_ruleset_compile(ruleset, &err))
        fail(err.text);
    nidsd_settings_free(settings);
    free(text);
    return ruleset;
}

static void inspect(struct nidsd_worker *worker, const char *path)
{
    char problem[PCAP_ERRBUF_SIZE];
    pcap_t *pcap =
        pcap_open_offline_with_tstamp_precision(path, PCAP_TSTAMP_PRECISION_NANO, problem);
    if (!pcap)
        fail(problem);
    /* libpcap has a number of its own for raw IP. */
    int link_type = pcap_datalink(pcap) == DLT_RAW ? LINKTYPE_RAW : pcap_datalink(pcap);

    struct pcap_pkthdr *header;
    const uint8_t *data;
    int status;
    for (uint64_t number = 1; (status = pcap_next_ex(pcap, &header, &data)) == 1; number++) {
        struct nidsd_frame frame = {
            .data = data,
            .captured = header->caplen,
            .length = header->len,
            .time_ns = (uint64_t)header->ts.tv_sec * 1000000000 + header->ts.tv_usec,
            .number = number,
            .link_type = (uint16_t)link_type,
        };
        nidsd_worker_inspect(worker, &frame, 1);
    }
    nidsd_worker_flush(worker);
    if (status == PCAP_ERROR)
        fail(pcap_geterr(pcap));
    pcap_close(pcap);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        fail("usage: inspect_capture RULES CAPTURE");
    struct nidsd_error err;
    struct nidsd_ruleset *ruleset = load_rules(argv[1]);
    struct nidsd_worker *worker = nidsd_worker_new(ruleset, 1, print_alert, NULL, &err);
    if (!worker)
        fail(err.text);
    inspect(worker, argv[2]);
    nidsd_worker_free(worker);
    nidsd_ruleset_free(ruleset);
    return 0;
}
