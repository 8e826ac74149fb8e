/* What the random rules and traffic of one round share: a few words, hosts and ports. */
#pragma once

#include <stdio.h>

#include "base/slice.h"
#include "tests/properties/plain/twins.h"

enum {
    WORLD_WORDS = 48,
    WORLD_LONGEST_WORD = 44,
};

struct world {
    uint64_t seed;
    uint8_t words[WORLD_WORDS][WORLD_LONGEST_WORD];
    uint8_t lengths[WORLD_WORDS];
};

void world_init(struct world *world, uint64_t seed);
unsigned world_below(struct world *world, unsigned bound);
bool world_one_in(struct world *world, unsigned count);
/* One of "a|b|c". It lasts as long as the text. */
struct nidsd_slice world_choose(struct world *world, const char *choices);
void world_write_choice(struct world *world, FILE *out, const char *choices);
/* Some words are far commoner than others. A printable one fits in a name or a URI. */
struct nidsd_slice world_word(struct world *world, bool printable);
/* In the text of an address. The first WORLD_IPV4_HOSTS are IPv4. */
extern const char *const world_hosts[];
extern const uint16_t world_ports[];

enum {
    WORLD_IPV4_HOSTS = 6,
    WORLD_HOSTS = 9,
    WORLD_PORTS = 8
};

/* random_rules.c. The caller frees the text. */
char *random_rules(struct world *world, enum nidsd_dialect dialect, unsigned count);

/* random_traffic.c: one conversation, which starts later than the one with a lower number. */
typedef void frame_taker(void *user, struct nidsd_frame frame);
void random_conversation(struct world *world, unsigned number, frame_taker *take, void *user);
