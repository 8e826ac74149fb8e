#include "detect/classifier.h"

#include <stdlib.h>

#include "detect/prefetch.h"

enum {
    MAX_ADDRESS_SETS = 64,
    MAX_PORT_SETS = 1024,
    MAX_CLASSES = 1 << NIDSD_CLASS_BITS,
    ANY = -1, /* as a place among the common lists */
};

/* A header, with its lists as places among the common ones. Compared as bytes. */
struct header_key {
    uint64_t apps;
    int16_t lists[2][2]; /* by enum nidsd_range_kind and side */
    uint32_t services;
    uint16_t kinds;
    uint8_t ip_version;
    uint8_t directions;
};

struct ranked_set {
    const struct nidsd_set *set;
    size_t uses;
};

struct member_bits {
    uint64_t words[NIDSD_BITSET_WORDS(MAX_PORT_SETS)];
};

struct builder {
    const struct nidsd_rules *rules;
    int16_t *place_of_set;
    NIDSD_VECTOR(struct member_bits) members[2]; /* by kind and class: the lists that hold it */
    NIDSD_VECTOR(struct header_key) headers;
    struct nidsd_map header_ids;
};

bool nidsd_set_is_narrow(const struct nidsd_set *set)
{
    for (size_t i = 0; i < set->ranges.list.count; i++) {
        const struct nidsd_range *range = &set->ranges.list.items[i];
        bool is_ipv4 = range->low >> 32 == 0xffff;
        if ((range->high - range->low) >> (is_ipv4 ? 24 : 100))
            return false;
    }
    return true;
}

static int compare_uses(const void *a, const void *b)
{
    const struct ranked_set *left = a;
    const struct ranked_set *right = b;
    int order = NIDSD_COMPARE(right->uses, left->uses);
    return order ? order : NIDSD_COMPARE(left->set->id, right->set->id);
}

/* Fills "ranked" with the lists of one kind that are worth classes, most used first. */
static size_t rank_sets(const struct nidsd_rules *rules, enum nidsd_range_kind kind,
                        struct ranked_set *ranked)
{
    size_t total = rules->sets.things.count;
    for (size_t i = 0; i < total; i++)
        ranked[i] = (struct ranked_set){ rules->sets.things.items[i] };
    for (size_t i = 0; i < 2 * nidsd_rules_count(rules); i++) {
        const struct nidsd_header *header = &nidsd_rules_at(rules, i / 2)->header;
        nidsd_prefetch_header(rules, i / 2);
        ranked[(kind == NIDSD_RANGE_PORTS ? header->ports : header->addresses)[i % 2]->id].uses++;
    }
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        enum {
            FEW_USES = 4
        };
        const struct nidsd_set *set = ranked[i].set;
        bool listed =
            kind == NIDSD_RANGE_ADDRESSES && ranked[i].uses <= FEW_USES && nidsd_set_is_narrow(set);
        if (ranked[i].uses && !set->any && !listed)
            ranked[count++] = ranked[i];
    }
    nidsd_sort(ranked, count, sizeof(*ranked), compare_uses);
    return nidsd_min(count, kind == NIDSD_RANGE_PORTS ? MAX_PORT_SETS : MAX_ADDRESS_SETS);
}

static int compare_numbers(const void *a, const void *b)
{
    return NIDSD_COMPARE(*(const __uint128_t *)a, *(const __uint128_t *)b);
}

static bool cut_intervals(struct nidsd_classes *classes, const struct ranked_set *sets,
                          size_t count)
{
    __uint128_t start = 0;
    classes->starts.count = 0;
    bool ok = NIDSD_VECTOR_PUSH(&classes->starts, &start);
    for (size_t i = 0; i < count; i++) {
        const struct nidsd_ranges *ranges = &sets[i].set->ranges;
        for (size_t j = 0; ok && j < ranges->list.count; j++) {
            start = ranges->list.items[j].high + 1;
            ok = NIDSD_VECTOR_PUSH(&classes->starts, &ranges->list.items[j].low) &&
                 NIDSD_VECTOR_PUSH(&classes->starts, &start);
        }
    }
    __uint128_t *starts = classes->starts.items;
    nidsd_sort(starts, classes->starts.count, sizeof(*starts), compare_numbers);
    size_t kept = 0;
    for (size_t i = 0; i < classes->starts.count; i++) {
        if (i == 0 || starts[i] != starts[kept - 1])
            starts[kept++] = starts[i];
    }
    classes->starts.count = kept;
    return ok;
}

/* Class 0 is in no list, not even one such as "!80": a packet without ports has it. */
static bool make_classes(struct builder *builder, enum nidsd_range_kind kind,
                         struct nidsd_classes *classes, const struct ranked_set *sets, size_t count)
{
    free(classes->class_of_interval);
    classes->class_of_interval = NULL;
    if (!cut_intervals(classes, sets, count))
        return false;
    classes->class_of_interval = calloc(classes->starts.count + 1, sizeof(uint16_t));
    struct nidsd_map ids = { 0 };
    struct member_bits bits = { 0 };
    builder->members[kind].count = 0;
    bool ok = classes->class_of_interval && NIDSD_VECTOR_PUSH(&builder->members[kind], &bits);
    for (size_t i = 0; ok && i < classes->starts.count && ids.count < MAX_CLASSES; i++) {
        bits = (struct member_bits){ 0 };
        for (size_t place = 0; place < count; place++) {
            if (nidsd_ranges_contain(&sets[place].set->ranges, classes->starts.items[i]))
                nidsd_bit_set(bits.words, place);
        }
        uint32_t id = nidsd_map_intern(&ids, nidsd_slice_of(&bits, sizeof(bits)));
        classes->class_of_interval[i] = id + 1;
        ok = id != NIDSD_MAP_NONE && (id + 1 < builder->members[kind].count ||
                                      NIDSD_VECTOR_PUSH(&builder->members[kind], &bits));
    }
    classes->count = builder->members[kind].count;
    nidsd_map_release(&ids);
    return ok;
}

static bool classify(struct builder *builder, enum nidsd_range_kind kind,
                     struct nidsd_classes *classes)
{
    struct ranked_set *sets = calloc(builder->rules->sets.things.count + 1, sizeof(*sets));
    if (!sets)
        return false;
    size_t count = rank_sets(builder->rules, kind, sets);
    bool ok = make_classes(builder, kind, classes, sets, count);
    while (ok && classes->count > MAX_CLASSES) {
        count /= 2;
        ok = make_classes(builder, kind, classes, sets, count);
    }
    for (size_t place = 0; place < count; place++)
        builder->place_of_set[sets[place].set->id] = (int16_t)place;
    free(sets);
    return ok;
}

static bool spell_out_ports(struct nidsd_classes *ports)
{
    ports->class_of_port = calloc(UINT16_MAX + 1, sizeof(*ports->class_of_port));
    size_t interval = 0;
    for (size_t port = 0; ports->class_of_port && port <= UINT16_MAX; port++) {
        if (interval + 1 < ports->starts.count && ports->starts.items[interval + 1] == port)
            interval++;
        ports->class_of_port[port] = ports->class_of_interval[interval];
    }
    return ports->class_of_port != NULL;
}

static bool number_headers(struct builder *builder, const struct nidsd_header *header,
                           struct nidsd_rule_headers *numbered)
{
    for (size_t turned = 0; turned < 2; turned++) {
        struct header_key key = { header->apps & ~(uint64_t)header->other_services,
                                  { { 0 } },
                                  header->services,
                                  header->kinds,
                                  header->ip_version,
                                  header->directions };
        for (size_t i = 0; i < 4; i++) {
            size_t kind = i / 2;
            const struct nidsd_set *set =
                (kind == NIDSD_RANGE_PORTS ? header->ports : header->addresses)[i % 2];
            key.lists[kind][(i % 2) ^ (turned && header->either_way)] =
                builder->place_of_set[set->id];
            numbered->inexact |= !set->any && builder->place_of_set[set->id] == ANY;
        }
        uint32_t id = nidsd_map_intern(&builder->header_ids, nidsd_slice_of(&key, sizeof(key)));
        if (id == NIDSD_MAP_NONE ||
            (id == builder->headers.count && !NIDSD_VECTOR_PUSH(&builder->headers, &key)))
            return false;
        numbered->ids[turned] = id;
    }
    return true;
}

static void enter_header(struct nidsd_classifier *classifier, const struct builder *builder,
                         size_t id)
{
    const struct header_key *key = &builder->headers.items[id];
    size_t words = classifier->words;
    for (size_t i = 0; i < 4; i++) {
        size_t kind = i / 2;
        struct nidsd_classes *classes =
            kind == NIDSD_RANGE_PORTS ? &classifier->ports : &classifier->addresses;
        int place = key->lists[kind][i % 2];
        for (size_t class = 0; class < classes->count; class ++) {
            if (place == ANY || nidsd_bit_test(builder->members[kind].items[class].words, place))
                nidsd_bit_set(classes->rows[i % 2] + class * words, id);
        }
    }
    for (size_t row = 0; row < 2 * NIDSD_KIND_COUNT; row++) {
        if ((key->kinds >> row / 2 & 1) && key->ip_version != (row % 2 ? 4 : 6))
            nidsd_bit_set(classifier->kind_rows + row * words, id);
    }
    for (size_t direction = 0; direction < 2; direction++) {
        if (key->directions >> direction & 1)
            nidsd_bit_set(classifier->direction_rows + direction * words, id);
    }
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        if (key->apps >> app & 1)
            nidsd_bit_set(classifier->app_rows + app * words, id);
        if (key->services >> app & 1)
            nidsd_bit_set(classifier->service_rows + app * words, id);
    }
    if (key->services)
        nidsd_bit_set(classifier->service_rows + NIDSD_APP_COUNT * words, id);
}

static bool make_rows(struct nidsd_classifier *classifier, const struct builder *builder)
{
    classifier->words = NIDSD_BITSET_WORDS(builder->headers.count + 1);
    size_t row_size = classifier->words * sizeof(uint64_t);
    classifier->kind_rows = calloc(2 * NIDSD_KIND_COUNT, row_size);
    classifier->direction_rows = calloc(2, row_size);
    classifier->app_rows = calloc(NIDSD_APP_COUNT, row_size);
    classifier->service_rows = calloc(NIDSD_APP_COUNT + 1, row_size);
    bool ok = classifier->kind_rows && classifier->direction_rows && classifier->app_rows &&
              classifier->service_rows;
    for (size_t side = 0; side < 2; side++) {
        classifier->addresses.rows[side] = calloc(classifier->addresses.count, row_size);
        classifier->ports.rows[side] = calloc(classifier->ports.count, row_size);
        ok = ok && classifier->addresses.rows[side] && classifier->ports.rows[side];
    }
    for (size_t id = 0; ok && id < builder->headers.count; id++)
        enter_header(classifier, builder, id);
    return ok;
}

bool nidsd_classifier_build(struct nidsd_classifier *classifier, const struct nidsd_rules *rules)
{
    size_t set_count = rules->sets.things.count;
    struct builder builder = { rules, calloc(set_count + 1, sizeof(*builder.place_of_set)) };
    *classifier = (struct nidsd_classifier){
        .of_rule = calloc(nidsd_rules_count(rules) + 1, sizeof(*classifier->of_rule)),
    };
    bool ok = builder.place_of_set && classifier->of_rule;
    for (size_t i = 0; ok && i < set_count; i++)
        builder.place_of_set[i] = ANY;
    ok = ok && classify(&builder, NIDSD_RANGE_ADDRESSES, &classifier->addresses) &&
         classify(&builder, NIDSD_RANGE_PORTS, &classifier->ports) &&
         spell_out_ports(&classifier->ports);
    for (size_t i = 0; ok && i < nidsd_rules_count(rules); i++) {
        nidsd_prefetch_header(rules, i);
        ok = number_headers(&builder, &nidsd_rules_at(rules, i)->header, &classifier->of_rule[i]);
    }
    ok = ok && make_rows(classifier, &builder);
    free(builder.place_of_set);
    free(builder.members[0].items);
    free(builder.members[1].items);
    free(builder.headers.items);
    nidsd_map_release(&builder.header_ids);
    return ok;
}

static void release_classes(struct nidsd_classes *classes)
{
    free(classes->starts.items);
    free(classes->class_of_interval);
    free(classes->class_of_port);
    free(classes->rows[0]);
    free(classes->rows[1]);
}

void nidsd_classifier_release(struct nidsd_classifier *classifier)
{
    release_classes(&classifier->addresses);
    release_classes(&classifier->ports);
    free(classifier->kind_rows);
    free(classifier->direction_rows);
    free(classifier->app_rows);
    free(classifier->service_rows);
    free(classifier->of_rule);
}

uint16_t nidsd_address_class(const struct nidsd_classifier *classifier,
                             const struct nidsd_address *address)
{
    const struct nidsd_classes *classes = &classifier->addresses;
    __uint128_t number = nidsd_address_number(address);
    size_t interval = 0;
    for (size_t left = classes->starts.count; left > 1; left -= left / 2)
        interval += classes->starts.items[interval + left / 2] <= number ? left / 2 : 0;
    return classes->class_of_interval[interval];
}

uint16_t nidsd_commonest_port_class(const struct nidsd_classifier *classifier)
{
    uint32_t sizes[1 << NIDSD_CLASS_BITS] = { 0 };
    uint16_t commonest = 0;
    for (size_t port = 0; port <= UINT16_MAX; port++) {
        uint16_t class = classifier->ports.class_of_port[port];
        sizes[class]++;
        commonest = sizes[class] > sizes[commonest] ? class : commonest;
    }
    return commonest;
}

void nidsd_classifier_headers_by_service(const struct nidsd_classifier *classifier,
                                         const uint16_t ports[2], unsigned app, uint64_t *headers)
{
    size_t words = classifier->words;
    for (size_t i = 0; i < words; i++) {
        uint64_t by_ports = classifier->ports.rows[0][ports[0] * words + i] &
                            classifier->ports.rows[1][ports[1] * words + i];
        headers[i] = (by_ports | classifier->service_rows[app * words + i]) &
                     classifier->app_rows[app * words + i];
    }
}

void nidsd_classifier_headers(const struct nidsd_classifier *classifier,
                              const struct nidsd_packet_class *class, uint64_t *headers,
                              uint64_t *headers_of_any_app)
{
    size_t words = classifier->words;
    for (size_t i = 0; i < words; i++) {
        uint64_t bits = classifier->kind_rows[(2 * class->kind + class->ipv6) * words + i] &
                        classifier->direction_rows[class->direction * words + i];
        uint64_t ports = UINT64_MAX;
        for (size_t side = 0; side < 2; side++) {
            bits &= classifier->addresses.rows[side][class->addresses[side] * words + i];
            ports &= classifier->ports.rows[side][class->ports[side] * words + i];
        }
        headers_of_any_app[i] =
            bits & (ports | classifier->service_rows[NIDSD_APP_COUNT * words + i]);
        bits &= ports | classifier->service_rows[class->app * words + i];
        headers[i] = bits & classifier->app_rows[class->app * words + i];
    }
}

static bool side_fits(const struct nidsd_header *header, size_t side,
                      const struct nidsd_packet *packet, size_t packet_side, uint32_t apps)
{
    const struct nidsd_set *ports = header->ports[side];
    if (!ports->any && !(header->services & apps) &&
        (!(packet->flags & NIDSD_PACKET_PORTS) ||
         !nidsd_ranges_contain(&ports->ranges, packet->tuple.ports[packet_side])))
        return false;
    return nidsd_ranges_contain(&header->addresses[side]->ranges,
                                nidsd_address_number(&packet->tuple.addresses[packet_side]));
}

bool nidsd_header_fits_turned(const struct nidsd_header *header, const struct nidsd_packet *packet,
                              bool turned, uint32_t apps)
{
    return (side_fits(header, 0, packet, turned, apps) &&
            side_fits(header, 1, packet, !turned, apps)) ||
           (header->either_way && side_fits(header, 0, packet, !turned, apps) &&
            side_fits(header, 1, packet, turned, apps));
}

bool nidsd_header_fits_exactly(const struct nidsd_header *header, const struct nidsd_packet *packet,
                               unsigned app)
{
    return nidsd_header_fits_turned(header, packet, false, 1U << app);
}
