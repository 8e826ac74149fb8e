/* Each payload draws a lot, and the lowest lots that fit are kept. One pass serves for a pipe too.
 */
#include "daemon/bench/sample.h"

#include <stdlib.h>

#include "base/error.h"
#include "capture/capture.h"
#include "daemon/bench/random.h"
#include "daemon/offline/file_filter.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"
#include "decode/decode.h"

enum {
    BURST = 64,
    LOT_SEED = 4
};

struct drawn {
    uint64_t lot;
    uint8_t *bytes;
    size_t length;
};

struct sampler {
    struct nidsd_decoder decoder;
    struct nidsd_file_filter filter;
    uint64_t counters[NIDSD_COUNTER_COUNT];
    uint64_t random;
    uint64_t offered;

    NIDSD_VECTOR(struct drawn) kept;
    uint64_t weight;
    uint64_t most_weight;
    uint64_t losing_lot; /* the lowest that has been thrown out */
};

static int compare_lots(const void *a, const void *b)
{
    return NIDSD_COMPARE(((const struct drawn *)a)->lot, ((const struct drawn *)b)->lot);
}

static void trim(struct sampler *sampler)
{
    nidsd_sort(sampler->kept.items, sampler->kept.count, sizeof(struct drawn), compare_lots);
    while (sampler->weight > sampler->most_weight && sampler->kept.count > 1) {
        struct drawn *last = &sampler->kept.items[--sampler->kept.count];
        sampler->weight -= nidsd_bench_payload_weight(last->length);
        sampler->losing_lot = last->lot;
        free(last->bytes);
    }
}

static bool offer(struct sampler *sampler, struct nidsd_slice payload)
{
    sampler->offered++;
    struct drawn drawn = { .lot = nidsd_random_next(&sampler->random), .length = payload.length };
    if (drawn.lot >= sampler->losing_lot)
        return true;
    drawn.bytes = malloc(payload.length);
    if (!drawn.bytes || !NIDSD_VECTOR_PUSH(&sampler->kept, &drawn)) {
        free(drawn.bytes);
        return false;
    }
    memcpy(drawn.bytes, payload.data, payload.length);
    sampler->weight += nidsd_bench_payload_weight(payload.length);
    if (sampler->weight > 2 * sampler->most_weight)
        trim(sampler);
    return true;
}

/* That of the innermost packet. The decoder bounds the depth. */
static struct nidsd_slice payload_of(struct sampler *sampler, struct nidsd_packet *packet)
{
    struct nidsd_packet carried;
    if (packet->tunnel != NIDSD_TUNNEL_NONE &&
        nidsd_decode_tunnel(&sampler->decoder, packet, &carried, sampler->counters))
        return payload_of(sampler, &carried);
    if (nidsd_packet_is(packet, IPPROTO_TCP) || nidsd_packet_is(packet, IPPROTO_UDP))
        return packet->payload;
    return nidsd_slice_of(NULL, 0);
}

static bool offer_frames(struct sampler *sampler, struct nidsd_frame *frames, size_t count)
{
    if (*sampler->filter.expression)
        count = nidsd_file_filter_apply(&sampler->filter, frames, count);
    for (size_t i = 0; i < count; i++) {
        struct nidsd_packet packet;
        nidsd_decode_frame(&sampler->decoder, &frames[i], &packet, sampler->counters);
        struct nidsd_slice payload = payload_of(sampler, &packet);
        if (payload.length && !offer(sampler, payload))
            return false;
    }
    return true;
}

static bool offer_capture(struct sampler *sampler, const char *path, struct nidsd_error *err)
{
    const struct nidsd_capture_config config = { .source = path, .warn = nidsd_hear_warning };
    struct nidsd_capture *capture = nidsd_capture_file.open(&config, err);
    if (!capture)
        return false;
    enum nidsd_capture_status status = NIDSD_CAPTURE_IDLE;
    bool ok = true;
    while (ok && status != NIDSD_CAPTURE_END) {
        struct nidsd_frame frames[BURST];
        size_t count;
        status = capture->ops->receive(capture, frames, BURST, &count, err);
        ok = status != NIDSD_CAPTURE_FAILED;
        if (status == NIDSD_CAPTURE_FRAMES) {
            ok = offer_frames(sampler, frames, count) || nidsd_error_memory(err);
            capture->ops->release(capture, frames, count);
        }
    }
    capture->ops->close(capture);
    return ok;
}

static bool conclude(struct sampler *sampler, struct nidsd_bench_sample *sample,
                     struct nidsd_error *err)
{
    trim(sampler);
    sample->offered = sampler->offered;
    size_t count = sampler->kept.count;
    if (count == 0)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s: no TCP or UDP payload to scan",
                               sample->path);
    struct nidsd_slice *items = calloc(count, sizeof(*items));
    if (!items)
        return nidsd_error_memory(err);
    for (size_t i = 0; i < count; i++)
        items[i] = nidsd_slice_of(sampler->kept.items[i].bytes, sampler->kept.items[i].length);
    return nidsd_bench_payloads_lay_out(&sample->payloads, items, count) || nidsd_error_memory(err);
}

bool nidsd_bench_sample_read(struct nidsd_bench_sample *sample,
                             const struct nidsd_settings *settings, uint64_t bytes,
                             struct nidsd_error *err)
{
    struct sampler sampler = {
        .filter.expression = nidsd_config_text(settings, NIDSD_CONFIG_FILTER),
        .random = LOT_SEED,
        .most_weight = bytes,
        .losing_lot = UINT64_MAX,
    };
    bool ok = nidsd_decoder_init(&sampler.decoder, settings, err) &&
              offer_capture(&sampler, sample->path, err) && conclude(&sampler, sample, err);
    for (size_t i = 0; i < sampler.kept.count; i++)
        free(sampler.kept.items[i].bytes);
    free(sampler.kept.items);
    nidsd_file_filter_release(&sampler.filter);
    return ok;
}
