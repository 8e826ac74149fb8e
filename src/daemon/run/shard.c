#include "daemon/run/shard.h"

#include <endian.h>

#include "base/error.h"
#include "base/text.h"
#include "daemon/settings/config.h"

enum {
    PREFETCH_LEAD = 8
};

static bool parse(const struct nidsd_settings *settings, uint64_t *number, uint64_t *count,
                  struct nidsd_error *err)
{
    const char *text = nidsd_config_text(settings, NIDSD_CONFIG_SHARD);
    struct nidsd_slice rest = nidsd_slice_text(*text ? text : "1/1");
    struct nidsd_slice first = nidsd_slice_split(&rest, '/');
    if (nidsd_text_unsigned(first, 10, number) && nidsd_text_unsigned(rest, 10, count) &&
        *number >= 1 && *number <= *count && *count <= NIDSD_MAX_SHARDS)
        return true;
    return nidsd_error_set(err, NIDSD_ERR_INVALID,
                           "a shard is K/N, with K from 1 to N and N up to %d, not '%s'",
                           NIDSD_MAX_SHARDS, text);
}

bool nidsd_shard_check(const struct nidsd_settings *settings, struct nidsd_error *err)
{
    uint64_t number;
    uint64_t count;
    return parse(settings, &number, &count, err);
}

bool nidsd_shard_init(struct nidsd_shard *shard, const struct nidsd_settings *settings,
                      struct nidsd_error *err)
{
    uint64_t number = 1;
    uint64_t count = 1;
    if (!parse(settings, &number, &count, err))
        return false;
    shard->number = number;
    shard->count = count;
    return count == 1 || nidsd_decoder_init(&shard->decoder, settings, err);
}

/*
 * The finaliser of SplitMix64. Sensors of different releases must agree, so this owes nothing to
 * base/hash.h, which may change. Being unrelated to the workers' hash keeps them evenly loaded.
 */
static uint64_t mix(uint64_t word)
{
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

static uint64_t hash_address(const struct nidsd_address *address)
{
    return mix(mix(be64toh(address->words[0])) ^ be64toh(address->words[1]));
}

unsigned nidsd_shard_of(const struct nidsd_address addresses[2], unsigned count)
{
    uint64_t hash = mix(hash_address(&addresses[0]) + hash_address(&addresses[1]));
    return 1 + ((hash >> 32) * count >> 32);
}

bool nidsd_shard_owns(const struct nidsd_shard *shard, const struct nidsd_frame *frame)
{
    struct nidsd_address addresses[2];
    nidsd_decode_dispatch_pair(&shard->decoder, frame, addresses);
    return nidsd_shard_of(addresses, shard->count) == shard->number;
}

size_t nidsd_shard_select(const struct nidsd_shard *shard, struct nidsd_frame *frames, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_LEAD < count)
            __builtin_prefetch(frames[i + PREFETCH_LEAD].data);
        if (nidsd_shard_owns(shard, &frames[i]))
            frames[kept++] = frames[i];
    }
    return kept;
}
