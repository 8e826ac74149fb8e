#include "rows/history.h"

#include "decode/decode.h"
#include "rows/rows.h"

enum {
    CASE_BIT = 0x20,
    ICMP_HEADER = 8,
    LARGEST_WINDOW = 1 << 30,
    LAPSE_SECONDS = 5, /* Zeek's tcp_attempt_delay, tcp_close_delay and tcp_reset_delay */
};

/* A packet on its way into a history. */
struct step {
    struct nidsd_rows *rows;
    struct nidsd_history *history;
    const struct nidsd_tcp_header *header;
    unsigned sender;
    bool from_opener;
    uint32_t length; /* of its payload */
    struct nidsd_history_end *own;
    struct nidsd_history_end *peer;
};

struct nidsd_history_extras *nidsd_history_extras(struct nidsd_rows *rows,
                                                  struct nidsd_history *history)
{
    if (!history->extras) {
        history->extras = nidsd_pool_take_zeroed(&rows->pool, sizeof(*history->extras));
        rows->counters[NIDSD_COUNTER_ROWS_MEMCAP] += !history->extras;
    }
    return history->extras;
}

void nidsd_history_clear(struct nidsd_rows *rows, struct nidsd_history *history)
{
    nidsd_pool_give(&rows->pool, history->extras, sizeof(*history->extras));
    *history = (struct nidsd_history){ 0 };
}

static uint32_t bit_of(char letter)
{
    return 1U << (letter - 'a');
}

static void write_letter(struct nidsd_history *history, unsigned end, char letter)
{
    history->ends[end].letters |= bit_of(letter);
    if (history->length < NIDSD_HISTORY_LETTERS)
        history->letters[history->length++] = (char)(end ? letter : letter ^ CASE_BIT);
}

static void write_once(const struct step *step, char letter)
{
    if (!(step->own->letters & bit_of(letter)))
        write_letter(step->history, step->sender, letter);
}

static void write_control(const struct step *step, char letter, enum nidsd_control control,
                          uint32_t seq)
{
    if (!(step->own->letters & bit_of(letter)) || step->own->control_seqs[control] != seq)
        write_letter(step->history, step->sender, letter);
    step->own->control_seqs[control] = seq;
}

static bool is_power_of_ten(uint32_t number)
{
    while (number >= 10 && number % 10 == 0)
        number /= 10;
    return number == 1;
}

static void write_mishap(const struct step *step, unsigned end, enum nidsd_mishap mishap)
{
    static const char letters[NIDSD_MISHAP_COUNT] = { 'c', 'g', 't', 'w' };
    struct nidsd_history_extras *extras = nidsd_history_extras(step->rows, step->history);
    if (extras && is_power_of_ten(++extras->mishaps[end][mishap]))
        write_letter(step->history, end, letters[mishap]);
}

static void write_flags(const struct step *step)
{
    const struct nidsd_tcp_header *header = step->header;
    bool acks = header->flags & NIDSD_TCP_ACK;
    switch (header->flags & (NIDSD_TCP_SYN | NIDSD_TCP_FIN | NIDSD_TCP_RST)) {
    case 0:
        if (step->length || acks)
            write_once(step, step->length ? 'd' : 'a');
        break;
    case NIDSD_TCP_SYN:
        write_control(step, acks ? 'h' : 's', NIDSD_CONTROL_SYN, header->seq);
        break;
    case NIDSD_TCP_FIN:
        write_control(step, 'f', NIDSD_CONTROL_FIN, header->seq + step->length);
        break;
    case NIDSD_TCP_RST:
        write_control(step, 'r', NIDSD_CONTROL_RST, header->seq);
        break;
    case NIDSD_TCP_SYN | NIDSD_TCP_FIN:
    case NIDSD_TCP_SYN | NIDSD_TCP_RST:
        write_once(step, 'q');
        break;
    default:
        write_once(step, 'i');
    }
}

static bool precedes(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b) < 0;
}

/* Past the most holes, one that is never filled goes uncounted. */
static void open_hole(const struct step *step, uint32_t start, uint32_t end)
{
    struct nidsd_history_extras *extras = nidsd_history_extras(step->rows, step->history);
    if (extras && step->own->hole_count < NIDSD_HISTORY_HOLES)
        extras->holes[step->sender][step->own->hole_count++] = (struct nidsd_hole){ start, end };
}

/* Takes a range out of an end's holes, and returns how much of it was in them. */
static uint32_t cut_holes(struct nidsd_history *history, unsigned end, struct nidsd_hole cut)
{
    struct nidsd_hole *holes = history->extras->holes[end];
    struct nidsd_hole left[2 * NIDSD_HISTORY_HOLES];
    size_t count = 0;
    uint32_t removed = 0;
    for (size_t i = 0; i < history->ends[end].hole_count; i++) {
        struct nidsd_hole hole = holes[i];
        uint32_t from = precedes(hole.start, cut.start) ? cut.start : hole.start;
        uint32_t to = precedes(cut.end, hole.end) ? cut.end : hole.end;
        if (!precedes(from, to)) {
            left[count++] = hole;
            continue;
        }
        removed += to - from;
        if (from != hole.start)
            left[count++] = (struct nidsd_hole){ hole.start, from };
        if (to != hole.end)
            left[count++] = (struct nidsd_hole){ to, hole.end };
    }
    history->ends[end].hole_count = nidsd_min(count, NIDSD_HISTORY_HOLES);
    memcpy(holes, left, history->ends[end].hole_count * sizeof(*holes));
    return removed;
}

static void take_sequence(const struct step *step)
{
    struct nidsd_history_end *own = step->own;
    uint8_t flags = step->header->flags;
    uint32_t start = step->header->seq + !!(flags & NIDSD_TCP_SYN);
    uint32_t end = start + step->length;
    if (!own->has_seq || ((flags & NIDSD_TCP_SYN) && !own->bytes && !own->has_fin)) {
        own->has_seq = true;
        own->next_seq = start;
    }
    if (step->length && own->hole_count)
        cut_holes(step->history, step->sender, (struct nidsd_hole){ start, end });
    if (step->length && !precedes(own->next_seq, end))
        write_mishap(step, step->sender, NIDSD_MISHAP_RETRANSMISSION);
    uint32_t advance = end - own->next_seq;
    if (own->has_fin || advance > LARGEST_WINDOW)
        return;
    if (precedes(own->next_seq, start)) {
        if (flags & NIDSD_TCP_SYN)
            return;
        open_hole(step, own->next_seq, start);
    }
    own->bytes += advance;
    own->has_fin = flags & NIDSD_TCP_FIN;
    own->next_seq = end + own->has_fin;
}

static bool has_opened(const struct nidsd_history_end *end)
{
    return end->state == NIDSD_END_OPEN || end->state == NIDSD_END_CLOSED;
}

/* Bytes that are acknowledged, and that the sensor has not seen, are a gap. */
static void take_ack(const struct step *step)
{
    struct nidsd_history_end *peer = step->peer;
    uint32_t ack = step->header->ack;
    uint32_t missed = 0;
    if (peer->hole_count) {
        struct nidsd_hole before = { ack - LARGEST_WINDOW, ack };
        missed = cut_holes(step->history, !step->sender, before);
    }
    /* One more than was seen may be for a FIN. */
    uint32_t beyond = ack - peer->next_seq;
    if (beyond > 1 && beyond <= LARGEST_WINDOW && !peer->has_fin) {
        missed += beyond;
        peer->bytes += beyond;
        peer->next_seq = ack;
    }
    if (!missed || !has_opened(step->own) || !has_opened(peer))
        return;
    write_mishap(step, !step->sender, NIDSD_MISHAP_GAP);
    if (step->history->extras)
        step->history->extras->missed_bytes += missed;
}

static void take_syn(const struct step *step)
{
    struct nidsd_history_end *own = step->own;
    struct nidsd_history_end *peer = step->peer;
    if (own->state > NIDSD_END_OPENING)
        return;
    bool answers = step->header->flags & NIDSD_TCP_ACK;
    if (answers && peer->state == NIDSD_END_OPENING)
        peer->state = own->state = NIDSD_END_OPEN;
    else if (step->from_opener && peer->state != NIDSD_END_OPEN)
        own->state = NIDSD_END_OPENING;
    else
        own->state = answers || step->from_opener ? NIDSD_END_OPEN : NIDSD_END_OPENING;
}

/* For an end that starts with something other than a SYN. */
static enum nidsd_end_state state_without_syn(const struct step *step)
{
    bool acks = step->header->flags & NIDSD_TCP_ACK;
    if (acks && step->peer->state == NIDSD_END_OPEN)
        return NIDSD_END_OPEN; /* only its SYN was missed */
    if (!step->length && step->peer->state == NIDSD_END_OPENING)
        return NIDSD_END_SILENT; /* it answers for an earlier connection */
    return NIDSD_END_UNANNOUNCED;
}

static void change_state(const struct step *step)
{
    struct nidsd_history_end *own = step->own;
    uint8_t flags = step->header->flags;
    if (flags & NIDSD_TCP_SYN)
        take_syn(step);
    if (flags & NIDSD_TCP_RST) {
        if (own->state != NIDSD_END_CLOSED || !(step->peer->letters & bit_of('f')))
            own->state = NIDSD_END_RESET;
    } else if (flags & NIDSD_TCP_FIN) {
        if (own->state != NIDSD_END_RESET)
            own->state = NIDSD_END_CLOSED;
    } else if (own->state == NIDSD_END_SILENT) {
        own->state = state_without_syn(step);
    }
}

static bool has_finished(const struct nidsd_history_end *end)
{
    return end->state >= NIDSD_END_CLOSED;
}

/* Most segments are the next in an open connection, and tell nothing new but their length. */
static bool is_routine(const struct step *step)
{
    const struct nidsd_tcp_header *header = step->header;
    const struct nidsd_history_end *own = step->own;
    const struct nidsd_history_end *peer = step->peer;
    const unsigned control = NIDSD_TCP_SYN | NIDSD_TCP_FIN | NIDSD_TCP_RST | NIDSD_TCP_ACK;
    uint32_t letter = step->length ? bit_of('d') : bit_of('a');
    return (header->flags & control) == NIDSD_TCP_ACK && (own->letters & letter) &&
           own->state != NIDSD_END_SILENT && own->has_seq && !own->has_fin &&
           header->seq == own->next_seq && !own->hole_count && !peer->hole_count &&
           peer->next_seq - header->ack <= LARGEST_WINDOW && header->window;
}

static void take_segment(const struct step *step)
{
    const struct nidsd_tcp_header *header = step->header;
    if (is_routine(step)) {
        step->own->bytes += step->length;
        step->own->next_seq += step->length;
        return;
    }
    write_flags(step);
    change_state(step);
    if (header->flags & NIDSD_TCP_RST)
        return;
    if (step->own->state != NIDSD_END_SILENT)
        take_sequence(step);
    if ((header->flags & NIDSD_TCP_ACK) && step->peer->has_seq)
        take_ack(step);
    if (header->window == 0 && !(header->flags & NIDSD_TCP_SYN) && !has_finished(step->own) &&
        !has_finished(step->peer))
        write_mishap(step, step->sender, NIDSD_MISHAP_ZERO_WINDOW);
}

/* As it was on the wire. */
static size_t ip_length(const struct nidsd_packet *packet)
{
    size_t captured = packet->ip_header.length + packet->transport.length;
    if (packet->skipped != NIDSD_SKIP_TRUNCATED)
        return captured;
    const uint8_t *header = packet->ip_header.data;
    if (packet->tuple.ip_version == 4)
        return nidsd_max(captured, header[2] << 8 | header[3]);
    return nidsd_max(captured, NIDSD_IPV6_SIZE + (header[4] << 8 | header[5]));
}

static uint32_t payload_length(const struct nidsd_packet *packet, size_t total)
{
    size_t headers = packet->ip_header.length +
                     (nidsd_packet_is_icmp(packet) ? ICMP_HEADER : packet->transport_header_length);
    return total - nidsd_min(total, headers);
}

void nidsd_history_add(struct nidsd_rows *rows, struct nidsd_history *history,
                       const struct nidsd_packet *packet, unsigned sender, unsigned opener)
{
    size_t total = ip_length(packet);
    const struct step step = {
        .rows = rows,
        .history = history,
        .header = &packet->tcp,
        .sender = sender,
        .from_opener = sender == opener,
        .length = payload_length(packet, total),
        .own = &history->ends[sender],
        .peer = &history->ends[!sender],
    };
    if (!history->length && !step.own->packets && !step.peer->packets) {
        history->first_ns = history->last_ns = packet->time_ns;
        history->first_sender = sender;
    }
    if (nidsd_rows_is_damaged(rows, packet)) {
        write_mishap(&step, sender, NIDSD_MISHAP_CHECKSUM);
        return;
    }
    step.own->packets++;
    step.own->ip_bytes += total;
    /* The duration leaves out the last ACK. */
    if (step.length || !has_finished(step.own) || !has_finished(step.peer))
        history->last_ns = nidsd_max(history->last_ns, packet->time_ns);
    if (packet->tuple.protocol == IPPROTO_TCP) {
        take_segment(&step);
        return;
    }
    step.own->bytes += step.length;
    if (packet->tuple.protocol == IPPROTO_UDP)
        write_once(&step, 'd');
}

bool nidsd_history_has_lapsed(const struct nidsd_history *history, unsigned opener,
                              uint64_t time_ns)
{
    const uint64_t lapse_ns = LAPSE_SECONDS * NIDSD_NS_PER_SECOND;
    if (time_ns <= history->first_ns + lapse_ns)
        return false;
    uint8_t orig = history->ends[opener].state;
    uint8_t resp = history->ends[!opener].state;
    if (orig == NIDSD_END_OPENING && resp == NIDSD_END_SILENT)
        return true;
    if (time_ns <= history->last_ns + lapse_ns)
        return false;
    if (orig == NIDSD_END_RESET || resp == NIDSD_END_RESET)
        return true;
    if (orig == NIDSD_END_CLOSED)
        return resp == NIDSD_END_CLOSED || resp == NIDSD_END_SILENT;
    return resp == NIDSD_END_CLOSED && orig == NIDSD_END_SILENT;
}

static const char *tcp_state(const struct nidsd_history_end *orig,
                             const struct nidsd_history_end *resp)
{
    /* By the originator's state, and then the responder's. */
    static const char *const names[][NIDSD_END_RESET + 1] = {
        [NIDSD_END_SILENT] = { "OTH", "OTH", "OTH", "OTH", "SHR", "RSTRH" },
        [NIDSD_END_UNANNOUNCED] = { "OTH", "OTH", "OTH", "OTH", "SHR", "RSTRH" },
        [NIDSD_END_OPENING] = { "S0", "OTH", "OTH", "OTH", "S3", "REJ" },
        [NIDSD_END_OPEN] = { "OTH", "OTH", "OTH", "S1", "S3", "RSTR" },
        [NIDSD_END_CLOSED] = { "SH", "SH", "S2", "S2", "SF", "RSTR" },
        [NIDSD_END_RESET] = { "RSTOS0", "RSTOS0", "RSTO", "RSTO", "RSTO", "RSTR" },
    };
    if (orig->state == NIDSD_END_RESET) {
        const uint32_t went_on = bit_of('a') | bit_of('f') | bit_of('h');
        bool only_asked = (orig->letters & (bit_of('s') | went_on)) == bit_of('s');
        if (resp->state <= NIDSD_END_UNANNOUNCED && !only_asked)
            return "OTH";
        if (resp->state == NIDSD_END_RESET && !orig->bytes && !resp->bytes)
            return "REJ";
    }
    return names[orig->state][resp->state];
}

const char *nidsd_history_state(const struct nidsd_history *history, uint8_t protocol,
                                unsigned opener)
{
    const struct nidsd_history_end *orig = &history->ends[opener];
    const struct nidsd_history_end *resp = &history->ends[!opener];
    if (protocol == IPPROTO_TCP)
        return tcp_state(orig, resp);
    if (protocol != IPPROTO_UDP)
        return "OTH";
    if (!orig->packets)
        return resp->packets ? "SHR" : "OTH";
    return resp->packets ? "SF" : "S0";
}

size_t nidsd_history_text(const struct nidsd_history *history, unsigned opener,
                          char text[NIDSD_HISTORY_LETTERS + 1])
{
    size_t length = 0;
    if (history->first_sender != opener)
        text[length++] = '^';
    for (size_t i = 0; i < history->length; i++)
        text[length++] = (char)(history->letters[i] ^ (opener ? CASE_BIT : 0));
    return length;
}
