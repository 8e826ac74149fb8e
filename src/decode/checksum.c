#include "decode/checksum.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "decode/decode.h"

enum {
    ALL_ONES = 0xffff, /* the sum of bytes that include their own checksum */
    UDP_CHECKSUM_AT = 6,
    TCP_CHECKSUM_AT = 16,
};

static inline uint64_t add_with_carry(uint64_t sum, uint64_t word)
{
    sum += word;
    return sum + (sum < word);
}

static inline uint16_t fold(uint64_t sum)
{
    /* Adding a word to its own rotation leaves the sum of its halves, carry and all, on top. */
    uint32_t half = (sum + (sum << 32 | sum >> 32)) >> 32;
    return (half + (half << 16 | half >> 16)) >> 16;
}

static inline uint64_t load(const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

static inline uint64_t sum_words(const uint8_t *bytes, size_t length)
{
    uint64_t sum = 0;
    for (; length >= 8; bytes += 8, length -= 8)
        sum = add_with_carry(sum, load(bytes, 8));
    uint64_t tail = 0;
    if (length & 4)
        tail += load(bytes, 4);
    if (length & 2)
        tail += load(bytes + (length & 4), 2);
    if (length & 1)
        tail += load(bytes + (length & 6), 1);
    return add_with_carry(sum, tail);
}

#ifdef __x86_64__
enum {
    VECTOR = 32
};

/*
 * Each 64-bit lane of "whole" sums its words, losing the carries out; "high" sums their upper
 * halves, from which both halves' exact sums follow. That is three operations a vector.
 */
struct vector_sum {
    __m256i whole;
    __m256i high;
};

__attribute__((target("avx2"))) static inline void add_vector(struct vector_sum *sum, __m256i words)
{
    sum->whole = _mm256_add_epi64(sum->whole, words);
    sum->high = _mm256_add_epi64(sum->high, _mm256_srli_epi64(words, 32));
}

__attribute__((target("avx2"))) static inline __m256i load_vector(const uint8_t *bytes)
{
    return _mm256_loadu_si256((const __m256i *)bytes);
}

/* For at least one vector of bytes. */
__attribute__((target("avx2"))) static uint64_t sum_avx2(const uint8_t *bytes, size_t length)
{
    static const uint8_t keep_last[2 * VECTOR] = { [VECTOR... 2 * VECTOR - 1] = 0xff };
    uint64_t odd_byte = length % 2 ? bytes[length - 1] : 0;
    length -= length % 2;

    /* What does not fill a vector is read as the end of one that overlaps those before it. */
    struct vector_sum sum = { _mm256_setzero_si256(), _mm256_setzero_si256() };
    add_vector(&sum, _mm256_and_si256(load_vector(bytes + length - VECTOR),
                                      load_vector(keep_last + length % VECTOR)));
    for (; length >= 4 * VECTOR; bytes += 4 * VECTOR, length -= 4 * VECTOR) {
        for (size_t i = 0; i < 4; i++)
            add_vector(&sum, load_vector(bytes + i * VECTOR));
    }
    for (; length >= VECTOR; bytes += VECTOR, length -= VECTOR)
        add_vector(&sum, load_vector(bytes));

    __m256i low = _mm256_sub_epi64(sum.whole, _mm256_slli_epi64(sum.high, 32));
    __m256i lanes = _mm256_add_epi64(low, sum.high);
    __m128i pair = _mm_add_epi64(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
    return (uint64_t)_mm_cvtsi128_si64(pair) + (uint64_t)_mm_extract_epi64(pair, 1) + odd_byte;
}
#endif

static inline uint64_t sum_bytes(struct nidsd_slice bytes)
{
#ifdef __x86_64__
    if (bytes.length >= VECTOR && __builtin_cpu_supports("avx2"))
        return sum_avx2(bytes.data, bytes.length);
#endif
    return sum_words(bytes.data, bytes.length);
}

uint16_t nidsd_checksum_sum(struct nidsd_slice bytes)
{
    return fold(sum_bytes(bytes));
}

uint16_t nidsd_checksum_sum_portable(struct nidsd_slice bytes)
{
    return fold(sum_words(bytes.data, bytes.length));
}

/* Without the length. IPv4's ::ffff: prefix adds nothing to a one's-complement sum. */
static inline uint64_t sum_pseudo_header(const struct nidsd_tuple *tuple)
{
    uint64_t sum = htons(tuple->protocol);
    for (size_t i = 0; i < 2; i++) {
        sum = add_with_carry(sum, tuple->addresses[i].words[0]);
        sum = add_with_carry(sum, tuple->addresses[i].words[1]);
    }
    return sum;
}

/* A sender that leaves the work to its card stores the pseudo-header's sum, or part of it. */
static enum nidsd_checksum explain_mismatch(const struct nidsd_packet *packet, uint64_t pseudo)
{
    if (packet->skipped == NIDSD_SKIP_TRUNCATED)
        return NIDSD_CHECKSUM_VALID;
    uint8_t protocol = packet->tuple.protocol;
    if (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP)
        return NIDSD_CHECKSUM_WRONG;
    size_t at = protocol == IPPROTO_TCP ? TCP_CHECKSUM_AT : UDP_CHECKSUM_AT;
    uint16_t stored = load(packet->transport.data + at, 2);
    if (protocol == IPPROTO_UDP && stored == 0 && packet->tuple.ip_version == 4)
        return NIDSD_CHECKSUM_VALID;
    if (stored == fold(pseudo) || stored == fold(sum_pseudo_header(&packet->tuple)))
        return NIDSD_CHECKSUM_PARTIAL;
    return NIDSD_CHECKSUM_WRONG;
}

enum nidsd_checksum nidsd_transport_checksum(const struct nidsd_packet *packet)
{
    struct nidsd_slice covered = packet->transport;
    /* A datagram may be shorter than the packet that carries it. */
    if (packet->tuple.protocol == IPPROTO_UDP)
        covered.length = packet->transport_header_length + packet->payload.length;
    uint64_t pseudo = 0;
    if (packet->tuple.protocol != IPPROTO_ICMP)
        pseudo = add_with_carry(sum_pseudo_header(&packet->tuple), htonl(covered.length));
    if (fold(add_with_carry(pseudo, sum_bytes(covered))) == ALL_ONES)
        return NIDSD_CHECKSUM_VALID;
    return explain_mismatch(packet, pseudo);
}

bool nidsd_ipv4_checksum_valid(const struct nidsd_packet *packet)
{
    uint32_t words[5];
    if (packet->ip_header.length != sizeof(words))
        return nidsd_checksum_sum(packet->ip_header) == ALL_ONES;
    /* Each TCP segment comes by here. The version keeps the sum from being 0. */
    memcpy(words, packet->ip_header.data, sizeof(words));
    return ((uint64_t)words[0] + words[1] + words[2] + words[3] + words[4]) % ALL_ONES == 0;
}
