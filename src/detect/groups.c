#include "detect/groups.h"

#include <stdlib.h>

/* All but GROUP_OTHER are followed by the one for packets to the client. */
enum {
    GROUP_TCP = 0,
    GROUP_UDP = 2,
    GROUP_OTHER = 4,
    GROUP_STRAY = NIDSD_INDEX_GROUPS,
    GROUP_SERVICES = GROUP_STRAY + 2,
};

_Static_assert(GROUP_OTHER + 1 == GROUP_STRAY, "look-ups have the transports' groups");

/* Any other traffic that meets no more rules than one of these uses its group too. */
static const struct service {
    enum nidsd_transport_kind kind;
    enum nidsd_app_id app;
    uint16_t port; /* the server's; 0 for one like a client's */
} services[] = {
    { NIDSD_KIND_UDP, NIDSD_APP_FAILED, 0 },
    { NIDSD_KIND_TCP, NIDSD_APP_TLS, 443 },
    { NIDSD_KIND_TCP, NIDSD_APP_HTTP, 80 },
};

enum {
    SERVICE_GROUPS = 2 * NIDSD_COUNT_OF(services),
    GROUP_COUNT = GROUP_SERVICES + SERVICE_GROUPS,
    MOST_IN_NARROW_GROUP = 4096,
};

static uint64_t *row_of(const struct nidsd_groups *groups, size_t number)
{
    return groups->service_rows + number * groups->classifier->words;
}

bool nidsd_groups_init(struct nidsd_groups *groups, const struct nidsd_classifier *classifier)
{
    groups->classifier = classifier;
    groups->service_rows = calloc(SERVICE_GROUPS * classifier->words, sizeof(uint64_t));
    uint16_t commonest = nidsd_commonest_port_class(classifier);
    for (size_t number = 0; groups->service_rows && number < SERVICE_GROUPS; number++) {
        const struct service *service = &services[number / 2];
        size_t direction = number % 2;
        uint16_t ports[2] = { commonest, commonest };
        if (service->port)
            ports[!direction] = classifier->ports.class_of_port[service->port];
        nidsd_classifier_headers_by_service(classifier, ports, service->app,
                                            row_of(groups, number));
    }
    return groups->service_rows != NULL;
}

void nidsd_groups_release(struct nidsd_groups *groups)
{
    free(groups->service_rows);
}

uint64_t nidsd_groups_of(const struct nidsd_groups *groups, const struct nidsd_rule *rule,
                         enum nidsd_literal_use use)
{
    const unsigned tcp = 1 << NIDSD_KIND_TCP;
    const unsigned udp = 1 << NIDSD_KIND_UDP;
    const struct nidsd_header *header = &rule->header;
    const uint32_t *ids = groups->classifier->of_rule[rule->info.index].ids;
    uint64_t bits = header->kinds & ~(tcp | udp) ? 1 << GROUP_OTHER : 0;
    bits |= header->kinds & tcp ? header->directions << GROUP_TCP : 0;
    bits |= header->kinds & udp ? header->directions << GROUP_UDP : 0;
    if (use != NIDSD_LITERAL_SCAN)
        return bits;
    if ((header->kinds & tcp) && rule->phase == NIDSD_PHASE_PACKET &&
        !(rule->flags & NIDSD_RULE_ESTABLISHED))
        bits |= header->directions << GROUP_STRAY;
    for (size_t number = 0; number < SERVICE_GROUPS; number++) {
        const uint64_t *row = row_of(groups, number);
        if ((header->kinds >> services[number / 2].kind & 1) &&
            (header->directions >> number % 2 & 1) &&
            (nidsd_bit_test(row, ids[0]) || nidsd_bit_test(row, ids[1])))
            bits |= 1ULL << (GROUP_SERVICES + number);
    }
    return bits;
}

static unsigned whole_of(size_t narrow)
{
    if (narrow < GROUP_SERVICES)
        return GROUP_TCP + narrow - GROUP_STRAY;
    size_t number = narrow - GROUP_SERVICES;
    return (services[number / 2].kind == NIDSD_KIND_TCP ? GROUP_TCP : GROUP_UDP) + number % 2;
}

void nidsd_groups_prune(struct nidsd_groups *groups, struct nidsd_index *index)
{
    size_t sizes[GROUP_COUNT] = { 0 };
    for (size_t i = 0; i < index->patterns.count; i++) {
        for (uint64_t bits = index->patterns.items[i].groups; bits;)
            sizes[nidsd_bit_pop(&bits)]++;
    }
    for (size_t narrow = GROUP_STRAY; narrow < GROUP_COUNT; narrow++) {
        if (sizes[narrow] > nidsd_min(sizes[whole_of(narrow)] * 2 / 3, MOST_IN_NARROW_GROUP))
            groups->dropped |= 1ULL << narrow;
    }
    for (size_t i = 0; i < index->patterns.count; i++)
        index->patterns.items[i].groups &= ~groups->dropped;
}

unsigned nidsd_group_of_transport(const struct nidsd_packet_class *class)
{
    if (class->kind == NIDSD_KIND_TCP)
        return GROUP_TCP + class->direction;
    return class->kind == NIDSD_KIND_UDP ? GROUP_UDP + class->direction : GROUP_OTHER;
}

unsigned nidsd_group_of_strays(const struct nidsd_groups *groups, enum nidsd_direction direction)
{
    unsigned narrow = GROUP_STRAY + direction;
    return groups->dropped >> narrow & 1 ? whole_of(narrow) : narrow;
}

static bool covers(const struct nidsd_groups *groups, size_t number, const uint64_t *scanned,
                   const uint64_t *headers)
{
    const uint64_t *row = row_of(groups, number);
    for (size_t i = 0; scanned && i < groups->classifier->words; i++) {
        if (scanned[i] & headers[i] & ~row[i])
            return false;
    }
    return true;
}

unsigned nidsd_group_to_scan(const struct nidsd_groups *groups, const struct nidsd_index *index,
                             const struct nidsd_packet_class *class, const uint64_t *headers)
{
    for (size_t number = class->direction; number < SERVICE_GROUPS; number += 2) {
        if (services[number / 2].kind == class->kind &&
            !(groups->dropped >> (GROUP_SERVICES + number) & 1) &&
            covers(groups, number, index->scan_headers, headers))
            return GROUP_SERVICES + number;
    }
    return nidsd_group_of_transport(class);
}
