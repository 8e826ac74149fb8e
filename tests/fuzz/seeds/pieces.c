/* Seeds from the parts of the library that get their whole input in one call. */
#include <nidsd/nidsd.h>

#include "base/hash.h"
#include "proto/quic/protection.h"
#include "proto/tls/certificate.h"
#include "script/pattern.h"
#include "tests/fuzz/seeds/seed.h"

SEED_WRAP(nidsd_certificate_read);
SEED_WRAP(nidsd_quic_open);
SEED_WRAP(nidsd_pattern_search);
SEED_WRAP(nidsd_matcher_new);

enum nidsd_certificate_fault wrap_nidsd_certificate_read(struct nidsd_certificate *certificate,
                                                         struct nidsd_slice bytes)
{
    seed_save("certificate", bytes);
    return real_nidsd_certificate_read(certificate, bytes);
}

/* In the clear, as no mutation of a protected packet gets past its tag. */
bool wrap_nidsd_quic_open(struct nidsd_quic_ciphers *ciphers,
                          const struct nidsd_quic_packet *packet,
                          struct nidsd_quic_opening *opening)
{
    bool opened = real_nidsd_quic_open(ciphers, packet, opening);
    if (opened && seeds_are_wanted()) {
        struct seed seed = { 0 };
        seed_add_number(&seed, seed_profile(opening->frames), 1);
        if (opening->from_server)
            seed_add_piece(&seed, FUZZ_SEAL << 4, nidsd_slice_text("\1")); /* a PING */
        seed_add_piece(&seed, FUZZ_SEAL << 4 | opening->from_server, opening->frames);
        seed_save("quic", seed_slice(&seed));
    }
    return opened;
}

bool wrap_nidsd_pattern_search(struct nidsd_pattern_match *match, size_t from, bool anchored)
{
    if (seeds_are_wanted()) {
        struct seed seed;
        seed.length = 0;
        seed_add_text(&seed, anchored ? "^" : "");
        seed_add(&seed, match->pattern);
        /* A test generates thousands of patterns, and a few hundred will do. */
        uint64_t key = nidsd_hash_bytes(0, seed_slice(&seed)) % 300;
        seed_add_text(&seed, "\n%1\n");
        seed_add(&seed, nidsd_slice_first(match->subject, UINT8_MAX));
        seed_save_as("lua_patterns", key, seed_slice(&seed));
    }
    return real_nidsd_pattern_search(match, from, anchored);
}

struct nidsd_matcher *wrap_nidsd_matcher_new(const char *name, const struct nidsd_pattern *patterns,
                                             size_t count, struct nidsd_error *err)
{
    enum {
        MOST_PATTERNS = 16,
        LONGEST_PATTERN = 80,
    };
    struct nidsd_matcher *matcher = real_nidsd_matcher_new(name, patterns, count, err);
    if (!matcher || !seeds_are_wanted())
        return matcher;
    struct seed seed = { 0 };
    count = nidsd_min(count, MOST_PATTERNS);
    seed_add_number(&seed, count, 1);
    for (size_t i = 0; i < count; i++) {
        const struct nidsd_pattern *pattern = &patterns[i];
        size_t length = nidsd_min(pattern->length, LONGEST_PATTERN);
        seed_add_number(&seed, length - 1, 1);
        seed_add_number(&seed, pattern->groups << 1 | (pattern->flags & NIDSD_PATTERN_NOCASE), 1);
        seed_add(&seed, nidsd_slice_of(pattern->bytes, length));
    }
    seed_save("matchers", seed_slice(&seed));
    return matcher;
}
