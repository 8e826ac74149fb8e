#include "tests/properties/plain/world.h"

#include "tests/support/random.h"

enum {
    PRINTABLE_WORDS = WORLD_WORDS * 2 / 3
};

const char *const world_hosts[WORLD_HOSTS] = {
    "10.0.0.1",    "10.0.0.2",    "10.0.16.255", "192.168.1.1", "198.51.100.1",
    "203.0.113.9", "2001:db8::1", "2001:db8::2", "fd00::1",
};
const uint16_t world_ports[WORLD_PORTS] = { 21, 25, 53, 80, 81, 443, 1024, 65535 };

unsigned world_below(struct world *world, unsigned bound)
{
    return random_below(&world->seed, bound);
}

bool world_one_in(struct world *world, unsigned count)
{
    return world_below(world, count) == 0;
}

struct nidsd_slice world_choose(struct world *world, const char *choices)
{
    unsigned count = 1;
    for (const char *at = choices; *at; at++)
        count += *at == '|';
    struct nidsd_slice rest = nidsd_slice_text(choices);
    for (unsigned skipped = world_below(world, count); skipped; skipped--)
        nidsd_slice_split(&rest, '|');
    return nidsd_slice_split(&rest, '|');
}

void world_write_choice(struct world *world, FILE *out, const char *choices)
{
    struct nidsd_slice choice = world_choose(world, choices);
    fprintf(out, "%.*s", NIDSD_SLICE_ARGS(choice));
}

/* Words of one byte, runs of one byte, and words longer than the matcher takes are among them. */
void world_init(struct world *world, uint64_t seed)
{
    static const uint8_t alphabet[] = { 'q', 'z', 'Q', 'e', '1', '.', 0, 0, 2, ' ', '\n', 0xe9 };
    world->seed = seed << 32;
    for (size_t i = 0; i < WORLD_WORDS; i++) {
        unsigned letters = i < PRINTABLE_WORDS ? 6 : sizeof(alphabet);
        bool is_run = world_one_in(world, 8);
        world->lengths[i] = 1 + world_below(world, world_one_in(world, 6) ? WORLD_LONGEST_WORD : 7);
        for (size_t j = 0; j < world->lengths[i]; j++)
            world->words[i][j] =
                is_run && j ? world->words[i][0] : alphabet[world_below(world, letters)];
    }
}

struct nidsd_slice world_word(struct world *world, bool printable)
{
    size_t index = world_below(world, printable ? PRINTABLE_WORDS : WORLD_WORDS);
    if (world_one_in(world, 3))
        index %= 4;
    return nidsd_slice_of(world->words[index], world->lengths[index]);
}
