#include "rows/uid.h"

#include "rows/annex.h"

enum {
    BASE = 62,
    FIRST_DIGITS = 9,
    FINAL_ROUNDS = 3,
};

/*
 * SipHash's rounds, with a fixed key. The tables' hash is faster, but has only 64 bits and loses
 * its state on some inputs, which would let a sender give its connection another's uid.
 */
struct sponge {
    uint64_t v[4];
};

static uint64_t rotate(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

static inline void stir(struct sponge *sponge)
{
    uint64_t *v = sponge->v;
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotate(v[1], 13) ^ v[0];
    v[3] = rotate(v[3], 16) ^ v[2];
    v[0] = rotate(v[0], 32) + v[3];
    v[2] += v[1];
    v[1] = rotate(v[1], 17) ^ v[2];
    v[3] = rotate(v[3], 21) ^ v[0];
    v[2] = rotate(v[2], 32);
}

static inline void absorb(struct sponge *sponge, uint64_t word)
{
    sponge->v[3] ^= word;
    stir(sponge);
    sponge->v[0] ^= word;
}

static inline uint64_t squeeze(struct sponge *sponge)
{
    sponge->v[2] ^= 0xff;
    for (size_t round = 0; round < FINAL_ROUNDS; round++)
        stir(sponge);
    return sponge->v[0] ^ sponge->v[1] ^ sponge->v[2] ^ sponge->v[3];
}

static void write_digits(char *text, size_t count, uint64_t number)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    for (size_t i = 0; i < count; i++, number /= BASE)
        text[i] = digits[number % BASE];
}

static struct nidsd_uid spell(char letter, struct sponge *sponge)
{
    struct nidsd_uid uid = { { letter } };
    write_digits(uid.text + 1, FIRST_DIGITS, squeeze(sponge));
    write_digits(uid.text + 1 + FIRST_DIGITS, NIDSD_UID_LENGTH - 1 - FIRST_DIGITS, squeeze(sponge));
    return uid;
}

static size_t lower_side(const struct nidsd_tuple *tuple)
{
    __uint128_t client = nidsd_address_number(&tuple->addresses[0]);
    __uint128_t server = nidsd_address_number(&tuple->addresses[1]);
    return client == server ? tuple->ports[1] < tuple->ports[0] : server < client;
}

static struct sponge absorb_tuple(const struct nidsd_tuple *tuple)
{
    struct sponge sponge = {
        { 0x736f6d6570736575, 0x646f72616e646f6d, 0x6c7967656e657261, 0x7465646279746573 },
    };
    size_t low = lower_side(tuple);
    for (size_t end = 0; end < 2; end++) {
        absorb(&sponge, tuple->addresses[end ^ low].words[0]);
        absorb(&sponge, tuple->addresses[end ^ low].words[1]);
    }
    absorb(&sponge, (uint64_t)tuple->protocol << 32 | (uint64_t)tuple->ports[low] << 16 |
                        tuple->ports[!low]);
    return sponge;
}

/* The flow's id adds its VLANs and its depth in tunnels, as they were at its first packet. */
static struct sponge absorb_flow(const struct nidsd_flow *flow)
{
    struct sponge sponge = absorb_tuple(&flow->tuple);
    absorb(&sponge, flow->first_ns);
    absorb(&sponge, nidsd_flow_id(flow));
    return sponge;
}

struct nidsd_uid nidsd_flow_uid(const struct nidsd_flow *flow)
{
    struct nidsd_annex *annex = nidsd_annex_of(flow);
    if (annex && annex->uid.text[0])
        return annex->uid;
    struct sponge sponge = absorb_flow(flow);
    struct nidsd_uid uid = spell('C', &sponge);
    if (annex)
        annex->uid = uid;
    return uid;
}

struct nidsd_uid nidsd_flow_part_uid(const struct nidsd_flow *flow, uint64_t first_ns)
{
    struct sponge sponge = absorb_flow(flow);
    absorb(&sponge, first_ns);
    return spell('C', &sponge);
}

struct nidsd_uid nidsd_tunnel_uid(const struct nidsd_tuple *tuple)
{
    struct sponge sponge = absorb_tuple(tuple);
    return spell('C', &sponge);
}

struct nidsd_uid nidsd_file_uid(const struct nidsd_flow *flow, uint64_t tx_id,
                                enum nidsd_direction direction, uint32_t number)
{
    struct sponge sponge = absorb_flow(flow);
    absorb(&sponge, tx_id);
    absorb(&sponge, (uint64_t)number << 1 | direction);
    return spell('F', &sponge);
}
