#include "tests/properties/traffic/delivery.h"

#include "decode/packet.h"
#include "tests/properties/traffic/link.h"

enum {
    USUAL_SEGMENT = 1460,
    JUMBO_SEGMENT = 9000,
    MAX_FLIGHT = 48,
    MAX_FLIGHT_BYTES = 60000, /* without ACKs, a sensor waits for a hole only a little longer */
    MAX_RESENDINGS = 3,
};

struct habits random_habits(void)
{
    struct habits habits = { 0 };
    habits.acks = below(ACK_HABITS);
    habits.ending = below(ENDINGS);
    habits.cuts = !one_in(6);
    habits.reorders = one_in(2);
    habits.repeats = one_in(2);
    habits.fragments = one_in(3);
    habits.chaff = one_in(3);
    habits.ipv6 = one_in(3);
    habits.timestamps = one_in(2);
    habits.wraps = one_in(3);
    habits.data_in_syn = one_in(8);
    return habits;
}

static void acknowledge(struct link *link, enum nidsd_direction direction, size_t position)
{
    send_flags(link, !direction, NIDSD_TCP_ACK, position);
}

static struct segment new_segment(struct link *link, enum nidsd_direction direction, size_t start,
                                  size_t end)
{
    link->ways[direction].clock += below(5);
    return (struct segment){ direction, start, end, link->ways[direction].clock };
}

static void transmit(struct link *link, struct segment segment, bool may_get_lost)
{
    const struct habits *habits = &link->habits;
    struct way *way = &link->ways[segment.direction];
    if (habits->chaff && segment.direction == link->trickster && one_in(4))
        send_chaff(link, segment);
    /* Anywhere else, an early ACK says that the sensor has missed the bytes of a hole. */
    if (habits->acks == ACKS_EARLY && segment.start == way->sent && way->sent == way->unbroken &&
        !may_get_lost && !habits->reorders && one_in(2))
        acknowledge(link, segment.direction, nidsd_min(segment.end, way->text.length));
    send_segment(link, segment, may_get_lost && one_in(10));
    if (habits->acks <= ACKS_EARLY)
        acknowledge(link, segment.direction, way->unbroken);
    else if (habits->acks == ACKS_SPARSE && one_in(4) && way->unbroken > way->acked)
        acknowledge(link, segment.direction, way->unbroken - below(way->unbroken - way->acked));
}

/* Tiny segments are costly, so they are kept for short texts and the surroundings of the mark. */
static size_t cut_flight(struct link *link, enum nidsd_direction direction, size_t limit,
                         struct segment *flight)
{
    static const size_t sizes[] = { 1, 1, 4, 20, 100, 700, USUAL_SEGMENT, JUMBO_SEGMENT };
    const struct way *way = &link->ways[direction];
    size_t at = way->sent;
    size_t most = link->habits.cuts ? PICK(sizes) : USUAL_SEGMENT;
    size_t count = some_size(MAX_FLIGHT);
    size_t mark = way->text.mark;
    if (link->habits.cuts && at < mark && !one_in(4))
        limit = nidsd_min(limit, mark - below(nidsd_min(mark - at, one_in(2) ? 4 : 40)));
    size_t made = 0;
    for (; made < count && at < limit; made++) {
        size_t size = link->habits.cuts && !one_in(3) ? 1 + below(most) : most;
        flight[made] = new_segment(link, direction, at, nidsd_min(at + size, limit));
        at = flight[made].end;
    }
    return made;
}

static void disturb(struct link *link, struct segment *flight, size_t *count)
{
    size_t first = flight[0].start;
    size_t end = flight[*count - 1].end;
    for (size_t copies = link->habits.repeats ? below(*count / 2 + 2) : 0; copies--;) {
        struct segment copy = flight[below(*count)];
        if (one_in(2)) {
            size_t start = copy.start - nidsd_min(some_size(one_in(4) ? 5000 : 20), copy.start);
            size_t longer = copy.end + (one_in(2) ? some_size(end - first) : 0);
            copy = new_segment(link, copy.direction, start, nidsd_min(longer, end));
        }
        size_t at = link->habits.reorders ? below(*count + 1) : *count;
        memmove(&flight[at + 1], &flight[at], ((*count)++ - at) * sizeof(*flight));
        flight[at] = copy;
    }
    bool reverses = one_in(4);
    for (size_t i = 0; link->habits.reorders && i < (reverses ? *count / 2 : *count); i++) {
        size_t other = reverses ? *count - 1 - i : below(*count);
        struct segment moved = flight[i];
        flight[i] = flight[other];
        flight[other] = moved;
    }
}

static bool resend_missing(struct link *link, enum nidsd_direction direction)
{
    struct way *way = &link->ways[direction];
    for (size_t failures = 0; way->unbroken < way->sent;) {
        size_t start = way->unbroken;
        size_t end = nidsd_min(start + some_size(USUAL_SEGMENT) + 200, way->sent);
        transmit(link, new_segment(link, direction, start, end), false);
        failures += way->unbroken == start;
        if (failures == MAX_RESENDINGS)
            return false;
    }
    return true;
}

/* False if the sensor does not let it through. */
static bool send_up_to(struct link *link, enum nidsd_direction direction, size_t end)
{
    struct way *way = &link->ways[direction];
    while (way->sent < end) {
        if (way->window_end <= way->sent)
            acknowledge(link, direction, way->unbroken);
        if (way->window_end <= way->sent)
            return false;
        struct segment flight[2 * MAX_FLIGHT] = { 0 };
        size_t limit = nidsd_min(nidsd_min(end, way->window_end), way->sent + MAX_FLIGHT_BYTES);
        size_t count = cut_flight(link, direction, limit, flight);
        disturb(link, flight, &count);
        for (size_t i = 0; i < count; i++)
            transmit(link, flight[i], link->habits.repeats);
        if (!resend_missing(link, direction))
            return false;
    }
    return true;
}

static void open_link(struct link *link, const struct conversation *conversation)
{
    static const uint16_t windows[] = { 600, 4000, UINT16_MAX, UINT16_MAX };
    struct path path = { link->habits.ipv6,
                         { { 10 }, { 198, 51, 100, 1 } },
                         { 1024 + below(60000), conversation->port } };
    for (size_t i = 1; i < 4; i++)
        path.addresses[0][i] = link->delivery->client >> 8 * (3 - i);
    link->window = link->habits.cuts ? PICK(windows) : UINT16_MAX;
    link->scale = below(8);
    link->trickster = one_in(3) ? below(2) : conversation->said[SERVER].mark != 0;
    for (size_t side = 0; side < 2; side++) {
        struct way *way = &link->ways[side];
        way->path = side == CLIENT ? path : path_back(path);
        way->text = conversation->said[side];
        way->received = round_memory(way->text.length + 2);
        size_t wrap_at =
            way->text.mark && one_in(2) ? way->text.mark - 1 : below(way->text.length + 2);
        way->first_seq = link->habits.wraps ? -(uint32_t)wrap_at : below(UINT32_MAX);
        way->clock = link->habits.wraps ? -1 - below(300) : 1 + below(INT32_MAX);
    }
}

static bool shake_hands(struct link *link, const struct conversation *conversation)
{
    const struct turn *first = &conversation->turns[0];
    bool has_data = link->habits.data_in_syn && first->direction == CLIENT && first->end;
    size_t most = nidsd_min(first->end, nidsd_min(link->window, JUMBO_SEGMENT));
    size_t length = !has_data ? 0 : one_in(2) ? most : some_size(most);
    if (!send_syn(link, CLIENT, length) || !send_syn(link, SERVER, 0))
        return false;
    acknowledge(link, SERVER, 0);
    return true;
}

static void end_link(struct link *link, enum nidsd_direction last_speaker)
{
    if (link->habits.ending == ENDS_WITH_RESET) {
        enum nidsd_direction direction = below(2);
        send_flags(link, direction, NIDSD_TCP_RST | NIDSD_TCP_ACK, link->ways[!direction].acked);
    } else if (link->habits.ending == ENDS_WITH_FIN) {
        for (size_t turn = 0; turn < 2; turn++) {
            enum nidsd_direction direction = last_speaker ^ turn;
            if (!send_up_to(link, direction, link->ways[direction].text.length + 1))
                return;
            acknowledge(link, direction, link->ways[direction].unbroken);
        }
    }
}

static void note_arrivals(const struct link *link)
{
    for (size_t side = 0; side < 2; side++) {
        const struct way *way = &link->ways[side];
        size_t mark = way->text.mark;
        size_t length = nidsd_min(planting.target_length, mark);
        link->delivery->arrived &= way->unbroken >= way->text.length;
        link->delivery->mark_arrived |= mark && way->unbroken >= mark;
        link->delivery->needle_waited |=
            mark && !memchr(way->received + mark - length, false, length);
    }
}

static bool take_turn(struct link *link, const struct conversation *conversation, size_t index)
{
    struct turn turn = conversation->turns[index];
    struct way *way = &link->ways[turn.direction];
    if (!conversation->over_udp) {
        bool brings_fin = turn.end == way->text.length && link->habits.ending == ENDS_WITH_FIN &&
                          link->habits.cuts && one_in(2);
        return send_up_to(link, turn.direction, turn.end + brings_fin);
    }
    struct text datagram =
        udp_datagram(&way->path, part_of(way->text, turn.start, turn.end - turn.start));
    bool crossed = send_ip(link, turn.direction, IPPROTO_UDP, datagram);
    way->unbroken = crossed ? turn.end : way->unbroken;
    return crossed;
}

static void carry(struct delivery *delivery, const struct conversation *conversation)
{
    struct link link = { delivery, delivery->habits, .ip_id = conversation->port * 1000 };
    /* Only a whole handshake claims an announced channel, as docs/prevention.md says. */
    link.habits.data_in_syn &= !conversation->is_announced;
    open_link(&link, conversation);
    bool goes_on = conversation->over_udp || shake_hands(&link, conversation);
    for (size_t i = 0; goes_on && i < conversation->turn_count; i++) {
        if (conversation->channel && i == conversation->channel_turn)
            carry(delivery, conversation->channel);
        goes_on = take_turn(&link, conversation, i);
    }
    if (goes_on && !conversation->over_udp)
        end_link(&link, conversation->turns[conversation->turn_count - 1].direction);
    note_arrivals(&link);
}

void deliver(struct delivery *delivery, const struct conversation *conversation)
{
    delivery->arrived = true;
    carry(delivery, conversation);
}
