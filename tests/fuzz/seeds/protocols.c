/* Seeds from the tests that drive one parser. */
#include "tests/fuzz/seeds/seed.h"
#include "tests/support/protocol_rig.h"

SEED_WRAP(protocol_rig_send);
SEED_WRAP(protocol_rig_gap);
SEED_WRAP(protocol_rig_close);

/* One rig at a time is followed. */
static const struct protocol_rig *followed;
static struct seed steps;

static bool follows(const struct protocol_rig *rig)
{
    if (!followed && seeds_are_wanted())
        followed = rig;
    return followed == rig;
}

void wrap_protocol_rig_send(struct protocol_rig *rig, enum nidsd_direction direction,
                            struct nidsd_slice bytes)
{
    /* Its harness corrects the checksums, and can then change the rest. */
    uint8_t action = rig->parser.protocol == &nidsd_protocol_dnp3 ? FUZZ_SEAL : 0;
    if (follows(rig))
        seed_add_piece(&steps, action << 4 | direction, bytes);
    real_protocol_rig_send(rig, direction, bytes);
}

void wrap_protocol_rig_gap(struct protocol_rig *rig, enum nidsd_direction direction,
                           uint64_t length)
{
    if (follows(rig)) {
        seed_add_number(&steps, FUZZ_GAP << 4 | direction, 1);
        seed_add_number(&steps, nidsd_min(length - 1, UINT16_MAX), 2);
    }
    real_protocol_rig_gap(rig, direction, length);
}

/* Tests that cut a message at every place would each give a seed for every place. */
static bool is_like_last(void)
{
    static uint64_t last_sum;
    uint64_t sum = 0;
    for (struct nidsd_cursor rest = nidsd_cursor_of(seed_slice(&steps)); rest.left;) {
        struct fuzz_step step = fuzz_next_step(&rest);
        sum += step.action == FUZZ_GAP;
        for (size_t i = 0; i < step.bytes.length; i++)
            sum = 31 * sum + step.bytes.data[i];
    }
    bool is_alike = sum == last_sum;
    last_sum = sum;
    return is_alike;
}

/* Only these need theirs to be recognised. */
static uint16_t port_of(const struct nidsd_protocol *protocol)
{
    static const struct {
        const char *name;
        uint16_t port;
    } services[] = {
        { "dhcp", 67 },    { "dnp3", 20000 }, { "dns", 53 },   { "ftp", 21 },  { "krb5", 88 },
        { "modbus", 502 }, { "quic", 443 },   { "sip", 5060 }, { "smtp", 25 },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(services); i++) {
        if (strcmp(services[i].name, protocol->name) == 0)
            return services[i].port;
    }
    return 80;
}

static void save(const struct protocol_rig *rig)
{
    const char *harness = seed_harness_of(rig->parser.protocol->name);
    uint8_t choices = seed_profile(seed_slice(&steps));
    choices |= rig->flow.tuple.protocol == IPPROTO_UDP ? FUZZ_UDP : 0;
    choices |= rig->parser.protocol == &nidsd_protocol_doh2 ? FUZZ_VARIANT : 0;
    struct seed seed = { 0 };
    seed_add_number(&seed, port_of(rig->parser.protocol), 2);
    seed_add_number(&seed, choices, 1);
    seed_add(&seed, seed_slice(&steps));
    seed_save("rows", seed_slice(&seed));
    if (harness)
        seed_save(harness, nidsd_slice_after(seed_slice(&seed), 2));
}

void wrap_protocol_rig_close(struct protocol_rig *rig)
{
    if (followed == rig) {
        if (steps.length && !is_like_last())
            save(rig);
        followed = NULL;
        steps.length = 0;
    }
    real_protocol_rig_close(rig);
}
