/* The NFQUEUE back end. The kernel keeps each packet, and we get a copy and give a verdict. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/live/live.h"
#include "capture/nfqueue/answers.h"
#include "capture/nfqueue/netlink.h"
#include "capture/nfqueue/verdicts.h"

enum {
    SLOT_COUNT = 256,
    /* The longest packet and its attributes. The odd cache line spreads slots over the cache. */
    BUFFER_SIZE = 65536 + 4096 + 64,
    WARNING_SIZE = 256,
};

struct slot {
    uint8_t *buffer;
    struct nidsd_nfq_ticket ticket;
};

enum phase {
    PHASE_RUNNING,
    PHASE_DRAINING,
    PHASE_ENDED,
};

struct queue {
    struct nidsd_queue base;
    struct nidsd_nfq_socket socket;
    enum phase phase;
    uint8_t *memory; /* of the buffers; only the pages that packets reach are ever resident */
    struct slot slots[SLOT_COUNT]; /* a ring */
    size_t oldest;
    size_t lent;
    uint64_t forwarded;
    uint64_t failed;
};

struct link {
    struct nidsd_link base;
    const struct nidsd_link_config *config;
    struct nidsd_nfq_policy policy;
    struct nidsd_nfq_answers answers;
    struct queue *queues[];
};

static struct link *link_of(const struct queue *queue)
{
    return (struct link *)queue->base.link;
}

static struct slot *slot_at(struct queue *queue, size_t position)
{
    return &queue->slots[(queue->oldest + position) % SLOT_COUNT];
}

static void warn(const struct link *link, const char *message)
{
    if (link->config->warn)
        link->config->warn(link->config->user, message);
}

static bool fails_open(const struct nidsd_link_config *config)
{
    return config->fails_open ||
           nidsd_port_number(&config->ports[0], NIDSD_CAPTURE_NFQUEUE_FAIL_OPEN);
}

static bool check_config(const struct nidsd_link_config *config, struct nidsd_error *err)
{
    if (!config->queue_number_count)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "NFQUEUE needs a queue; name one with -q");
    for (size_t i = 0; i < config->queue_number_count; i++) {
        if (config->queue_numbers[i] > UINT16_MAX)
            return nidsd_error_set(err, NIDSD_ERR_INVALID, "queue %u: the highest number is %u",
                                   config->queue_numbers[i], UINT16_MAX);
    }
    if (!nidsd_port_number(&config->ports[0], NIDSD_CAPTURE_NFQUEUE_LENGTH))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "nfq.queue-length must be at least 1");
    return true;
}

static struct nidsd_link *nfqueue_open(const struct nidsd_link_config *config,
                                       struct nidsd_error *err)
{
    struct nidsd_nfq_policy policy;
    bool shows_drops = false;
    if (!check_config(config, err) || !nidsd_nfq_policy_read(&policy, config, err) ||
        !nidsd_nfq_probe(&shows_drops, err))
        return NULL;

    size_t count = config->queue_number_count;
    struct link *link = calloc(1, sizeof(*link) + count * sizeof(link->queues[0]));
    if (!link) {
        nidsd_error_memory(err);
        return NULL;
    }
    link->base = (struct nidsd_link){
        .ops = &nidsd_live_nfqueue,
        .queue_count = count,
        .link_type = NIDSD_LINKTYPE_RAW_IP,
        .keeps_flows = true,
        .reports_loss = shows_drops && !fails_open(config),
        .detail = fails_open(config) ? "fails open" : NULL,
    };
    link->config = config;
    link->policy = policy;
    uint32_t mark = nidsd_port_number(&config->ports[0], NIDSD_CAPTURE_NFQUEUE_REJECT_MARK);
    if (!nidsd_nfq_answers_open(&link->answers, mark))
        warn(link, "reject rules will only drop: sending resets takes root or CAP_NET_RAW");
    return &link->base;
}

static void check_buffer(const struct queue *queue, uint64_t wanted)
{
    uint64_t size = nidsd_nfq_buffer_size(&queue->socket);
    wanted = nidsd_min(wanted, INT_MAX);
    if (size >= wanted / 2)
        return;
    char message[WARNING_SIZE];
    snprintf(message, sizeof(message),
             "queue %u: its socket holds only %" PRIu64 " KiB, so bursts will be lost; as root, "
             "run sysctl net.core.rmem_max=%" PRIu64,
             queue->socket.number, size / 1024, wanted / 2);
    warn(link_of(queue), message);
}

static struct nidsd_queue *nfqueue_open_queue(struct nidsd_link *base, unsigned port,
                                              unsigned index, struct nidsd_error *err)
{
    struct link *link = (struct link *)base;
    struct queue *queue = calloc(1, sizeof(*queue));
    link->queues[index] = queue;
    if (queue)
        queue->memory = malloc((size_t)SLOT_COUNT * BUFFER_SIZE);
    if (!queue || !queue->memory) {
        nidsd_error_memory(err);
        return NULL;
    }
    for (size_t i = 0; i < SLOT_COUNT; i++)
        queue->slots[i].buffer = queue->memory + i * BUFFER_SIZE;

    const struct nidsd_port_config *options = &link->config->ports[0];
    const struct nidsd_nfq_request request = {
        .number = link->config->queue_numbers[index],
        .length = nidsd_port_number(options, NIDSD_CAPTURE_NFQUEUE_LENGTH),
        .buffer_size = nidsd_port_number(options, NIDSD_CAPTURE_NFQUEUE_BUFFER_SIZE),
        .fails_open = fails_open(link->config),
    };
    if (!nidsd_nfq_bind(&queue->socket, &request, err))
        return NULL;
    queue->base.link = base;
    queue->base.fd = mnl_socket_get_fd(queue->socket.netlink);
    if (index == 0)
        check_buffer(queue, request.buffer_size);
    return &queue->base;
}

/* A queue holds its packets from the moment that it is bound. */
static bool nfqueue_start(struct nidsd_link *link, struct nidsd_error *err)
{
    return true;
}

/* Lends the packet in a message, unless it is none, or is our own answer on its way out. */
static bool lend(struct queue *queue, struct slot *filled, size_t length, struct nidsd_frame *frame)
{
    const struct link *link = link_of(queue);
    struct nidsd_nfq_ticket ticket;
    if (!nidsd_nfq_parse(nidsd_slice_of(filled->buffer, length), frame, &ticket))
        return false;
    struct nidsd_slice packet = nidsd_slice_of(frame->data, frame->captured);
    if (nidsd_nfq_is_answer(&link->answers, packet, ticket.mark)) {
        nidsd_nfq_allow(&queue->socket, &link->policy, ticket);
        return false;
    }
    /* The slots that are out must be consecutive, so this one may trade buffers with a gap. */
    struct slot *next = slot_at(queue, queue->lent++);
    uint8_t *buffer = filled->buffer;
    filled->buffer = next->buffer;
    *next = (struct slot){ buffer, ticket };
    return true;
}

/* Returns how many messages were read, or -1 with errno. */
static int read_burst(struct queue *queue, struct nidsd_frame *frames, size_t max, size_t *count)
{
    struct iovec buffers[NIDSD_MAX_BURST];
    struct mmsghdr messages[NIDSD_MAX_BURST];
    size_t first = queue->lent;
    for (size_t i = 0; i < max; i++) {
        buffers[i] = (struct iovec){ slot_at(queue, first + i)->buffer, BUFFER_SIZE };
        messages[i].msg_hdr = (struct msghdr){ .msg_iov = &buffers[i], .msg_iovlen = 1 };
    }
    int received = recvmmsg(queue->base.fd, messages, max, MSG_DONTWAIT, NULL);
    uint64_t time_ns = received > 0 ? nidsd_clock_ns(CLOCK_REALTIME) : 0;
    for (int i = 0; i < received; i++) {
        if (lend(queue, slot_at(queue, first + i), messages[i].msg_len, &frames[*count]))
            frames[(*count)++].time_ns = time_ns;
    }
    return received;
}

/* Until it is unbound, a stopped queue blocks traffic. But unbinding drops what has no verdict. */
static void unbind_if_done(struct queue *queue)
{
    if (queue->phase == PHASE_ENDED && !queue->lent)
        nidsd_nfq_unbind(&queue->socket);
}

static enum nidsd_capture_status nfqueue_receive(struct nidsd_queue *base,
                                                 struct nidsd_frame *frames, size_t max,
                                                 size_t *count, struct nidsd_error *err)
{
    struct queue *queue = (struct queue *)base;
    *count = 0;
    if (queue->phase == PHASE_ENDED)
        return NIDSD_CAPTURE_END;
    if (!queue->lent)
        queue->oldest = 0; /* those buffers are still in the cache */
    max = nidsd_min(nidsd_min(max, NIDSD_MAX_BURST), SLOT_COUNT - queue->lent);
    if (!max)
        return NIDSD_CAPTURE_IDLE;

    if (read_burst(queue, frames, max, count) >= 0 || errno == EINTR || errno == ENOBUFS)
        return *count ? NIDSD_CAPTURE_FRAMES : NIDSD_CAPTURE_IDLE;
    if (errno != EAGAIN) {
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "queue %u: %s", queue->socket.number,
                        strerror(errno));
        return NIDSD_CAPTURE_FAILED;
    }
    if (queue->phase == PHASE_RUNNING)
        return NIDSD_CAPTURE_IDLE;
    queue->phase = PHASE_ENDED;
    unbind_if_done(queue);
    return NIDSD_CAPTURE_END;
}

static void nfqueue_release(struct nidsd_queue *base, const struct nidsd_frame *frames,
                            size_t count)
{
    struct queue *queue = (struct queue *)base;
    struct nidsd_nfq_ticket tickets[NIDSD_MAX_BURST];
    size_t passed = 0;
    for (size_t i = 0; i < count; i++) {
        tickets[i] = slot_at(queue, i)->ticket;
        passed += frames[i].verdict == NIDSD_VERDICT_PASS;
    }
    if (nidsd_nfq_decide(&queue->socket, &link_of(queue)->policy, frames, tickets, count))
        queue->forwarded += passed;
    else
        queue->failed += passed;
    queue->oldest = (queue->oldest + count) % SLOT_COUNT;
    queue->lent -= count;
    unbind_if_done(queue);
}

/* The packet's own destination says which way it goes. */
static bool nfqueue_inject(struct nidsd_queue *base, enum nidsd_way way, struct nidsd_slice frame)
{
    const struct link *link = link_of((struct queue *)base);
    return way != NIDSD_WAY_DIVERT && nidsd_nfq_answer(&link->answers, frame);
}

static void nfqueue_count(struct nidsd_queue *base, uint64_t counters[NIDSD_PORT_COUNTER_COUNT])
{
    struct queue *queue = (struct queue *)base;
    counters[NIDSD_PORT_RING_FULL] = nidsd_nfq_drops(&queue->socket);
    counters[NIDSD_PORT_FORWARDED] = queue->forwarded;
    counters[NIDSD_PORT_FORWARD_FAILED] = queue->failed;
}

static void nfqueue_stop(struct nidsd_queue *base)
{
    struct queue *queue = (struct queue *)base;
    if (queue->phase == PHASE_RUNNING)
        queue->phase = nidsd_nfq_admit_none(&queue->socket) ? PHASE_DRAINING : PHASE_ENDED;
}

static void nfqueue_close(struct nidsd_link *base)
{
    struct link *link = (struct link *)base;
    for (size_t i = 0; i < base->queue_count; i++) {
        struct queue *queue = link->queues[i];
        if (!queue)
            continue;
        nidsd_nfq_close(&queue->socket);
        free(queue->memory);
        free(queue);
    }
    nidsd_nfq_answers_close(&link->answers);
    free(link);
}

const struct nidsd_live_ops nidsd_live_nfqueue = {
    .name = "nfqueue",
    .open = nfqueue_open,
    .open_queue = nfqueue_open_queue,
    .start = nfqueue_start,
    .receive = nfqueue_receive,
    .release = nfqueue_release,
    .inject = nfqueue_inject,
    .count = nfqueue_count,
    .stop = nfqueue_stop,
    .close = nfqueue_close,
};
