/* Seeds from the frames that a worker gets: as they are, and as the conversations in them. */
#include "engine/worker.h"
#include "tests/fuzz/seeds/seed.h"

SEED_WRAP(nidsd_worker_inspect);
SEED_WRAP(nidsd_worker_free);

enum {
    MOST_CONVERSATIONS = 8
};

struct conversation {
    struct nidsd_tuple tuple;
    const struct nidsd_protocol *protocol;
    struct seed steps;
};

/* One worker at a time is followed, until its frames fill a seed. */
static struct {
    const struct nidsd_worker *worker;
    uint16_t link_type;
    struct seed frames;
    size_t conversation_count;
    struct conversation conversations[MOST_CONVERSATIONS];
} tape;

static bool is_from(const struct nidsd_tuple *tuple, const struct nidsd_tuple *packet, unsigned end)
{
    return tuple->protocol == packet->protocol && tuple->ports[end] == packet->ports[0] &&
           tuple->ports[!end] == packet->ports[1] &&
           memcmp(&tuple->addresses[end], &packet->addresses[0], sizeof(packet->addresses[0])) == 0;
}

static struct conversation *conversation_of(const struct nidsd_tuple *tuple)
{
    struct conversation *found = tape.conversations;
    for (; found < tape.conversations + tape.conversation_count; found++) {
        if (is_from(&found->tuple, tuple, 0) || is_from(&found->tuple, tuple, 1))
            return found;
    }
    if (tape.conversation_count == MOST_CONVERSATIONS)
        return NULL;
    tape.conversation_count++;
    *found = (struct conversation){ *tuple };
    return found;
}

static const struct nidsd_protocol *recognise(const struct nidsd_probe *probe)
{
    unsigned transport = probe->tuple->protocol == IPPROTO_TCP ? NIDSD_OVER_TCP : NIDSD_OVER_UDP;
    for (size_t app = NIDSD_APP_FIRST; app < NIDSD_APP_COUNT; app++) {
        const struct nidsd_protocol *protocol = nidsd_protocols[app];
        if ((protocol->transports & transport) && protocol->probe &&
            protocol->probe(probe) > NIDSD_PROBE_MAYBE)
            return protocol;
    }
    return NULL;
}

/* In the order of arrival, which for nearly every test is that of the stream. */
static void note_payload(const struct nidsd_frame *frame)
{
    static uint64_t counters[NIDSD_COUNTER_COUNT];
    struct nidsd_packet packet;
    nidsd_decode_frame(&tape.worker->ruleset->decoder, frame, &packet, counters);
    if (!nidsd_packet_is(&packet, IPPROTO_TCP) && !nidsd_packet_is(&packet, IPPROTO_UDP))
        return;
    struct conversation *conversation = conversation_of(&packet.tuple);
    if (!conversation || !packet.payload.length)
        return;
    enum nidsd_direction direction = !is_from(&conversation->tuple, &packet.tuple, 0);
    if (!conversation->protocol)
        conversation->protocol =
            recognise(&(struct nidsd_probe){ packet.payload, &conversation->tuple, direction });
    seed_add_piece(&conversation->steps, direction, packet.payload);
}

static void note_frame(const struct nidsd_frame *frame)
{
    if (tape.frames.length == 0) {
        tape.link_type = frame->link_type;
        seed_add_number(&tape.frames, frame->link_type, 2);
    }
    if (frame->link_type != tape.link_type)
        return;
    seed_add_piece(&tape.frames, frame->captured < frame->length ? FUZZ_CUT_SHORT : 0,
                   nidsd_slice_of(frame->data, frame->captured));
    note_payload(frame);
}

static void save_conversation(const struct conversation *conversation)
{
    struct nidsd_slice steps = seed_slice(&conversation->steps);
    struct seed seed = { 0 };
    bool is_udp = conversation->tuple.protocol == IPPROTO_UDP;
    seed_add_number(&seed, conversation->tuple.ports[1], 2);
    seed_add_number(&seed, seed_profile(steps) | (is_udp ? FUZZ_UDP : 0), 1);
    seed_add(&seed, steps);
    seed_save("rows", seed_slice(&seed));
    const char *harness = seed_harness_of(conversation->protocol->name);
    if (harness)
        seed_save(harness, nidsd_slice_after(seed_slice(&seed), 2));
}

static void save_tape(void)
{
    struct nidsd_slice frames = seed_slice(&tape.frames);
    struct seed seed = { 0 };
    seed_add_number(&seed, seed_profile(frames), 1);
    seed_add(&seed, frames);
    seed_save("engine", seed_slice(&seed));
    seed_rules_saw(frames);
    for (size_t i = 0; i < tape.conversation_count; i++) {
        if (tape.conversations[i].protocol)
            save_conversation(&tape.conversations[i]);
    }
    tape.worker = NULL;
    tape.frames.length = tape.conversation_count = 0;
}

void wrap_nidsd_worker_inspect(struct nidsd_worker *worker, struct nidsd_frame *frames,
                               size_t count)
{
    if (count && seeds_lock()) {
        tape.worker = tape.worker ? tape.worker : worker;
        for (size_t i = 0; i < count && tape.worker == worker && tape.frames.length < SEED_SIZE;
             i++)
            note_frame(&frames[i]);
        seeds_unlock();
    }
    real_nidsd_worker_inspect(worker, frames, count);
}

void wrap_nidsd_worker_free(struct nidsd_worker *worker)
{
    if (worker && seeds_lock()) {
        if (tape.worker == worker)
            save_tape();
        seeds_unlock();
    }
    real_nidsd_worker_free(worker);
}
