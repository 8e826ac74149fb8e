/*
 * The simd matcher's tables. Nearly every place in a payload starts no pattern, so it rules places
 * out 64 at a time, and only then looks at patterns.
 *
 * 1. Each pattern is known by an *anchor*, its rarest few bytes. Rarity counts both ordinary
 *    traffic and the other patterns, so that patterns with a common prefix do not share one.
 * 2. Data is copied, a block at a time, between margins, so that no later step tests for an edge or
 *    reads past the caller's buffer. A buffer of up to one vector is filtered where it lies.
 * 3. The triple filter, whose tables lie in registers, finds anchors of up to three bytes. In a
 *    group of up to 64 patterns it takes them all, if it stays selective; and of up to 160, for
 *    data that looks encrypted or compressed.
 * 4. The gram filter, of at most 128 KiB, finds the rest. A long pattern has one anchor at an even
 *    offset and one at an odd offset, so that one of them lies at an even place.
 * 5. Places inside a run of one byte are skipped, unless some anchor is such a run.
 * 6. Each survivor's exact key is tested against a bitmap, without a branch.
 * 7. A directory for each kind of anchor lists the patterns for a key. A full bucket is a tree, so
 *    that traffic made to resemble many patterns meets only a few of them.
 */
#pragma once

#include "matchers/matcher.h"

enum nidsd_anchor_kind {
    NIDSD_ANCHOR_TRIPLE, /* up to 3 bytes, found by the triple filter */
    NIDSD_ANCHOR_QUAD,   /* 4 bytes, found by the gram filter */
    NIDSD_ANCHOR_OCTET,  /* 8 bytes, found by the gram filter at even places only */
    NIDSD_ANCHOR_KINDS,
};

enum {
    NIDSD_TRIPLE = 3,
    NIDSD_QUAD = 4,
    NIDSD_OCTET = 8,
    NIDSD_TRIPLE_BUCKETS = 8,
    NIDSD_TRIPLE_ROWS = NIDSD_TRIPLE + 1,
    NIDSD_CASE_BIT = 0x20,
    NIDSD_SIMD_BLOCK = 2048,
    NIDSD_SIMD_STEP = 64, /* the filters take this many places at a time */
};

/*
 * Each of three bytes selects a set of buckets, and so does a mixture of the first two, which tells
 * pairs apart. A place where all four sets share a bucket is a candidate.
 */
struct nidsd_triple_filter {
    /* By a byte's low seven bits. The mixture is the mean. */
    uint8_t wide[NIDSD_TRIPLE_ROWS][128];
    /* Coarser, for AVX2: by each half of a byte. The mixture crosses the two bytes' halves. */
    uint8_t low[NIDSD_TRIPLE_ROWS][16];
    uint8_t high[NIDSD_TRIPLE_ROWS][16];
    bool is_sparse; /* no two anchors share a bucket, so the mixture rules out nothing */
};

static inline uint8_t nidsd_mean(uint8_t first, uint8_t second)
{
    return (first + second + 1) / 2;
}

/*
 * A Bloom filter that is read once for every two bytes. At an even place, bytes 1 to 3 choose a
 * word, and three marks are tested in it: of bytes 0 to 3, of 1 to 4, and of 0 to 7.
 */
struct nidsd_gram_filter {
    uint16_t *words; /* a mark clears bits; NULL if no pattern needs it */
    unsigned shift;  /* from a hash to a word's index */
};

/* One pattern, as a directory lists it. The first two test up to 8 of its bytes at once. */
struct nidsd_simd_entry {
    uint64_t value;
    uint64_t significant;
    uint32_t pattern;
    uint32_t stored_at; /* in the matcher's bytes, if it is longer than that */
    uint16_t length;
    uint16_t anchor; /* its offset in the pattern */
    uint16_t back;   /* how far before the anchor the tested bytes start */
};

enum {
    NIDSD_ROOMY_BUCKET = 8 /* the most entries that are simply tried in turn */
};

/* What an entry needs of one bit of the data. */
enum nidsd_branch {
    NIDSD_BRANCH_CLEAR,
    NIDSD_BRANCH_SET,
    NIDSD_BRANCH_EITHER,
    NIDSD_BRANCHES,
};

struct nidsd_fork_test {
    int16_t offset; /* of a byte, from the anchor */
    uint8_t bit;    /* 0 in a leaf */
};

/* A fuller bucket is a tree of these, in which each test rules out one branch. */
struct nidsd_fork {
    uint32_t first, end; /* its entries */
    uint32_t branches;   /* the first of its three forks */
    struct nidsd_fork_test test;
};

struct nidsd_directory {
    uint64_t fold, keep; /* make a key of the 8 bytes at a place */
    uint64_t *present;   /* a bit for each key's hash */
    uint32_t *starts;    /* of each bucket's entries */
    struct nidsd_simd_entry *entries;
    struct nidsd_fork *forks;
    uint32_t *roots; /* of the trees, by a bucket's start divided by NIDSD_ROOMY_BUCKET */
    uint32_t count;  /* of entries; an empty directory is still asked about false candidates */
    unsigned present_shift, bucket_shift;
    uint64_t live_runs[256 / 64]; /* the bytes of which a run holds one of its anchors */
};

struct nidsd_simd_group {
    struct nidsd_triple_filter triples;
    struct nidsd_gram_filter grams;
    struct nidsd_simd_group *for_noise; /* optional: the same patterns, without the gram filter */
    struct nidsd_directory directories[NIDSD_ANCHOR_KINDS];
};

enum {
    /* A candidate is a place in the block, with the kind of anchor above these bits. */
    NIDSD_PLACE_BITS = 14,
    NIDSD_MAX_CANDIDATES = NIDSD_ANCHOR_KINDS * NIDSD_SIMD_BLOCK,
};

/*
 * Lists a block's candidates, and returns how many; it may write a few more. "length" is a multiple
 * of the step, and a step's worth of bytes after it can be read too.
 */
typedef size_t nidsd_simd_filter(const struct nidsd_simd_group *group, const uint8_t *block,
                                 size_t length, uint16_t *candidates);

nidsd_simd_filter nidsd_simd_filter_portable, nidsd_simd_filter_avx2, nidsd_simd_filter_avx512;
/* For a buffer of at most one vector, where it lies: reading a fresh copy would take longer. */
nidsd_simd_filter nidsd_simd_short_filter_avx2, nidsd_simd_short_filter_avx512;

struct nidsd_simd_filters {
    nidsd_simd_filter *block;
    nidsd_simd_filter *short_buffer; /* optional */
    size_t short_length;             /* the most that it takes */
};

struct nidsd_simd {
    struct nidsd_matcher head;
    struct nidsd_simd_filters filters;
    /* Each long pattern's bytes, and then which bits of each count. */
    uint8_t *bytes;
    struct nidsd_simd_group *groups[NIDSD_MATCHER_GROUPS]; /* NULL for an empty one */
};

struct nidsd_matcher *nidsd_simd_build(const struct nidsd_matcher_ops *ops,
                                       struct nidsd_simd_filters filters,
                                       const struct nidsd_pattern *patterns, size_t count,
                                       struct nidsd_error *err);
void nidsd_simd_scan(const struct nidsd_matcher *matcher, struct nidsd_scratch *scratch,
                     unsigned number, struct nidsd_slice data, nidsd_hit_callback *callback,
                     void *user);
void nidsd_simd_free(struct nidsd_matcher *matcher);

static inline size_t nidsd_candidate(enum nidsd_anchor_kind kind, size_t place)
{
    return (size_t)kind << NIDSD_PLACE_BITS | place;
}

static inline enum nidsd_anchor_kind nidsd_candidate_kind(uint16_t candidate)
{
    return candidate >> NIDSD_PLACE_BITS;
}

static inline size_t nidsd_candidate_place(uint16_t candidate)
{
    return candidate & ((1 << NIDSD_PLACE_BITS) - 1);
}

static inline uint64_t nidsd_load64(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof(word));
    return word;
}

static inline uint64_t nidsd_directory_hash(const struct nidsd_directory *directory,
                                            const uint8_t *place)
{
    return ((nidsd_load64(place) | directory->fold) & directory->keep) * 0x9e3779b97f4a7c15;
}

/* The gram filter's hashes, of 16 bits each so that a vector holds many. kernel.h has the same. */

enum {
    NIDSD_GRAM_FOLD = NIDSD_CASE_BIT << 8 | NIDSD_CASE_BIT,
    NIDSD_GRAM_K0 = 0x6b53,
    NIDSD_GRAM_K1 = 0x1e37,
    NIDSD_GRAM_K2 = 0x4f1b,
    NIDSD_GRAM_K4 = 0x3c6f,
    NIDSD_GRAM_K6 = 0x58e5,
};

/* Sixteen ways to set two bits of a byte. */
extern const uint8_t nidsd_gram_marks[16];

static inline uint32_t nidsd_gram_pair(const uint8_t *place, size_t at)
{
    return (place[at] | place[at + 1] << 8) | NIDSD_GRAM_FOLD;
}

static inline uint16_t nidsd_gram_word_hash(const uint8_t *place)
{
    return nidsd_gram_pair(place, 1) * NIDSD_GRAM_K1 + nidsd_gram_pair(place, 2) * NIDSD_GRAM_K2;
}

static inline uint16_t nidsd_gram_even_hash(const uint8_t *place, uint16_t word_hash)
{
    return word_hash + nidsd_gram_pair(place, 0) * NIDSD_GRAM_K0;
}

static inline uint16_t nidsd_gram_odd_hash(const uint8_t *place, uint16_t word_hash)
{
    return word_hash + (place[4] | NIDSD_CASE_BIT) * NIDSD_GRAM_K4;
}

static inline uint16_t nidsd_gram_octet_hash(const uint8_t *place, uint16_t even_hash)
{
    return even_hash + nidsd_gram_pair(place, 4) * NIDSD_GRAM_K4 +
           nidsd_gram_pair(place, 6) * NIDSD_GRAM_K6;
}

static inline uint16_t nidsd_gram_mark(uint16_t hash)
{
    return nidsd_gram_marks[hash >> 4 & 15] | nidsd_gram_marks[hash >> 12] << 8;
}
