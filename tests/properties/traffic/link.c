#include "tests/properties/traffic/link.h"

#include "decode/packet.h"

enum {
    LARGEST_PLAIN_PAYLOAD = 1460,
    MAX_FRAGMENTS = 24,
};

static bool show(struct link *link, enum nidsd_direction direction, struct ip_fields fields,
                 struct text payload)
{
    return link->habits.unseen[direction] ||
           link->delivery->show(ip_packet(&link->ways[direction].path, fields, payload));
}

/* Cuts a payload at multiples of 8, into pieces that may overlap, repeat and come in any order. */
static size_t plan_fragments(struct ip_fields *plan, struct ip_fields whole, size_t size)
{
    size_t blocks = (size + 7) / 8;
    size_t count = 0;
    for (size_t at = 0; at < blocks; count++) {
        size_t start = at - (at && one_in(4) ? below(at) : 0);
        at += count == MAX_FRAGMENTS / 2 ? blocks : some_size(blocks - (at == 0));
        plan[count] = whole;
        plan[count].offset = 8 * start;
        plan[count].length = 8 * (at - start);
    }
    for (size_t copies = one_in(3) ? 1 + below(3) : 0; copies--; count++)
        plan[count] = plan[below(count)];
    for (size_t i = one_in(2) ? count : 0; i > 1; i--) {
        size_t other = below(i);
        struct ip_fields last = plan[i - 1];
        plan[i - 1] = plan[other];
        plan[other] = last;
    }
    return count;
}

static struct text garbage_like(struct text text)
{
    struct text garbage = text_of(slice_of(text));
    memset(garbage.data, 'x', garbage.length);
    return garbage;
}

static bool send_fragments(struct link *link, enum nidsd_direction direction,
                           struct ip_fields whole, struct text payload)
{
    struct ip_fields plan[MAX_FRAGMENTS];
    size_t count = plan_fragments(plan, whole, payload.length);
    size_t blocks = (payload.length + 7) / 8;
    bool *crossed = round_memory(blocks);
    for (size_t i = 0; i < count; i++) {
        if (link->habits.chaff && !link->habits.ipv6 && !whole.wrong_checksum && one_in(8)) {
            struct ip_fields spoilt = plan[i];
            spoilt.wrong_checksum = true;
            show(link, direction, spoilt, garbage_like(payload));
        }
        size_t first = plan[i].offset / 8;
        if (show(link, direction, plan[i], payload))
            memset(crossed + first, true, nidsd_min(plan[i].length / 8, blocks - first));
    }
    return !memchr(crossed, false, blocks);
}

static bool send_somehow(struct link *link, enum nidsd_direction direction, struct ip_fields fields,
                         struct text payload, bool in_fragments)
{
    if (link->habits.ipv6 && link->habits.fragments && one_in(4)) {
        struct text options = { 0 };
        add_big_endian(&options, (uint64_t)fields.protocol << 56 | 0x0104ULL << 32, 8);
        add(&options, payload);
        payload = options;
        fields.protocol = IPPROTO_DSTOPTS;
    }
    fields.id = ++link->ip_id;
    fields.length = payload.length;
    if (in_fragments)
        return send_fragments(link, direction, fields, payload);
    return show(link, direction, fields, payload);
}

bool send_ip(struct link *link, enum nidsd_direction direction, uint8_t protocol,
             struct text payload)
{
    bool crossed = send_somehow(link, direction, (struct ip_fields){ protocol }, payload,
                                link->habits.fragments && one_in(3));
    link->delivery->refused += !crossed;
    return crossed;
}

static struct tcp_fields fields_of(const struct link *link, struct segment segment, size_t acked)
{
    const struct way *own = &link->ways[segment.direction];
    struct tcp_fields fields = { NIDSD_TCP_ACK, own->first_seq + segment.start,
                                 link->ways[!segment.direction].first_seq + acked, link->window };
    if (segment.end > own->text.length)
        fields.flags |= NIDSD_TCP_FIN;
    if (link->habits.timestamps) {
        add_big_endian(&fields.options, 0x0101080a, 4);
        add_big_endian(&fields.options, segment.timestamp, 4);
        add_big_endian(&fields.options, link->ways[!segment.direction].recent, 4);
    }
    return fields;
}

static struct text bytes_of(const struct link *link, struct segment segment)
{
    return part_of(link->ways[segment.direction].text, segment.start, segment.end - segment.start);
}

static bool send_tcp(struct link *link, enum nidsd_direction direction, struct tcp_fields fields,
                     struct text payload)
{
    return send_ip(link, direction, IPPROTO_TCP,
                   tcp_segment(&link->ways[direction].path, fields, payload));
}

static bool is_too_old(const struct link *link, struct segment segment)
{
    uint32_t recent = link->ways[segment.direction].recent; /* Linux takes 0 for none */
    return link->habits.timestamps && recent && (int32_t)(segment.timestamp - recent) < 0;
}

static void receive(struct link *link, struct segment segment)
{
    struct way *way = &link->ways[segment.direction];
    if (is_too_old(link, segment))
        return;
    if (segment.start <= way->acked && segment.end >= way->acked)
        way->recent = segment.timestamp;
    memset(way->received + segment.start, true, segment.end - segment.start);
    while (way->received[way->unbroken])
        way->unbroken++;
}

static void note_ack(struct link *link, enum nidsd_direction direction, size_t acked, size_t window)
{
    struct way *peer = &link->ways[!direction];
    peer->acked = nidsd_max(peer->acked, acked);
    peer->window_end = nidsd_max(peer->window_end, acked + window);
}

bool send_syn(struct link *link, enum nidsd_direction direction, size_t length)
{
    struct way *own = &link->ways[direction];
    struct segment segment = { direction, 0, length, own->clock };
    size_t acked = link->ways[!direction].unbroken;
    struct tcp_fields fields = fields_of(link, segment, acked);
    fields.flags = direction == CLIENT ? NIDSD_TCP_SYN : NIDSD_TCP_SYN | NIDSD_TCP_ACK;
    fields.ack = direction == CLIENT ? 0 : fields.ack;
    fields.seq--;
    add_big_endian(&fields.options, 0x01030300 | link->scale, 4);
    if (!send_tcp(link, direction, fields, bytes_of(link, segment)))
        return false;
    own->recent = own->clock;
    own->sent = length;
    receive(link, segment);
    if (direction == SERVER)
        note_ack(link, direction, acked, link->window);
    return true;
}

static size_t ack_with_data(const struct link *link, enum nidsd_direction direction)
{
    const struct way *peer = &link->ways[!direction];
    bool withholds = link->habits.acks == ACKS_WITHHELD && direction == link->trickster;
    return withholds ? peer->acked : peer->unbroken;
}

void send_segment(struct link *link, struct segment segment, bool gets_lost)
{
    struct way *own = &link->ways[segment.direction];
    size_t acked = ack_with_data(link, segment.direction);
    own->sent = nidsd_max(own->sent, segment.end);
    struct tcp_fields fields = fields_of(link, segment, acked);
    if (!send_tcp(link, segment.direction, fields, bytes_of(link, segment))) {
        link->delivery->refused -= is_too_old(link, segment); /* its receiver would do the same */
        return;
    }
    note_ack(link, segment.direction, acked, (size_t)link->window << link->scale);
    /* A sensor cannot know that a timestamp never took effect. */
    if (!gets_lost || (link->habits.timestamps && segment.start <= own->acked))
        receive(link, segment);
}

void send_flags(struct link *link, enum nidsd_direction direction, uint8_t flags, size_t acked)
{
    struct way *own = &link->ways[direction];
    struct segment segment = { direction, own->sent, own->sent, ++own->clock };
    struct tcp_fields fields = fields_of(link, segment, acked);
    fields.flags = flags;
    if (!send_tcp(link, direction, fields, words("")))
        return;
    note_ack(link, direction, acked, (size_t)link->window << link->scale);
    receive(link, segment);
}

enum chaff {
    WRONG_TCP_CHECKSUM,
    WRONG_IP_CHECKSUM,
    WITHOUT_ACK,
    STRAY_RESET,
    STRAY_SYN,
    /* Only a sensor that hears both ends can tell the rest. */
    BEYOND_WINDOW,
    OLD_TIMESTAMP,
    WILD_ACK,
    CHAFF_KINDS
};

/* A SYN would then start a new connection. A sensor also counts what got lost behind it. */
static bool may_have_hung_up(const struct link *link, const struct way *own)
{
    return (link->habits.repeats ? own->sent : own->unbroken) > own->text.length;
}

/* False if that kind is not to be had on this link. */
static bool spoil(const struct link *link, enum chaff kind, struct segment segment,
                  struct tcp_fields *fields)
{
    const struct way *own = &link->ways[segment.direction];
    static const uint8_t extra_flags[] = { 0, 0, NIDSD_TCP_FIN, NIDSD_TCP_RST };
    switch (kind) {
    case WITHOUT_ACK:
        fields->flags = NIDSD_TCP_PSH;
        return true;
    case STRAY_RESET:
        fields->flags |= NIDSD_TCP_RST;
        fields->seq += 3U << 29;
        return true;
    case STRAY_SYN:
        fields->flags = NIDSD_TCP_SYN;
        return !may_have_hung_up(link, own) && !link->habits.unseen[!segment.direction];
    case BEYOND_WINDOW:
        fields->seq = own->first_seq + nidsd_max(own->window_end, own->sent) + some_size(3000);
        break;
    case WILD_ACK:
        fields->ack += one_in(2) ? 1U << 30 : -(1U << 30);
        return !link->habits.unseen[!segment.direction];
    case OLD_TIMESTAMP:
        segment.timestamp = own->recent - 2 - (1 << 20);
        *fields = fields_of(link, segment, link->ways[!segment.direction].acked);
        return is_too_old(link, segment) && !link->habits.unseen[!segment.direction];
    default:
        break;
    }
    fields->flags |= PICK(extra_flags);
    return kind == BEYOND_WINDOW ? !link->habits.unseen[!segment.direction]
                                 : kind != WRONG_IP_CHECKSUM || !link->habits.ipv6;
}

void send_chaff(struct link *link, struct segment segment)
{
    enum chaff kind = below(CHAFF_KINDS);
    bool in_fragments = link->habits.fragments && one_in(3);
    struct tcp_fields fields = fields_of(link, segment, link->ways[!segment.direction].acked);
    if (!spoil(link, kind, segment, &fields))
        return;
    /* A larger one in one piece cannot be told from what a network card has merged. */
    if (kind == WRONG_TCP_CHECKSUM && !in_fragments)
        segment.end = nidsd_min(segment.end, segment.start + LARGEST_PLAIN_PAYLOAD);
    struct text bytes = tcp_segment(&link->ways[segment.direction].path, fields,
                                    garbage_like(bytes_of(link, segment)));
    bytes.data[16] ^= kind == WRONG_TCP_CHECKSUM;
    struct ip_fields ip = { IPPROTO_TCP, .wrong_checksum = kind == WRONG_IP_CHECKSUM };
    send_somehow(link, segment.direction, ip, bytes, in_fragments);
}
