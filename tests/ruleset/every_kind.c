#include "tests/ruleset/every_kind.h"

#include "base/clock.h"
#include "tests/fuzz/records.h"

enum {
    CLOCK_SPEED = 20 /* a script's top level gets one second, in place of 20 */
};

static void check_message(void *user, enum nidsd_load_outcome outcome, const char *message)
{
    for (; *message; message++)
        fuzz_require((uint8_t)*message >= ' ');
}

static bool find_country(void *user, const uint8_t *address, size_t length, char country[2])
{
    country[0] = 'D';
    country[1] = 'E';
    return address[length - 1] % 2;
}

static uint64_t fast_clock(void)
{
    return nidsd_clock_ns(CLOCK_MONOTONIC) * CLOCK_SPEED;
}

static struct nidsd_ruleset *equip(struct nidsd_ruleset *ruleset, struct memory_file *file,
                                   struct nidsd_error *err)
{
    fuzz_expect(ruleset && nidsd_ruleset_read_data(ruleset, memory_file_read, file, err), err);
    nidsd_ruleset_find_countries(ruleset, find_country, NULL);
    nidsd_ruleset_time_scripts(ruleset, fast_clock);
    return ruleset;
}

struct nidsd_ruleset *every_kind_new(enum fuzz_profile profile, struct memory_file *file)
{
    struct nidsd_error err;
    return equip(nidsd_ruleset_new(fuzz_settings(profile), check_message, NULL, &err), file, &err);
}

struct nidsd_ruleset *every_kind_successor(const struct nidsd_ruleset *ruleset,
                                           struct memory_file *file)
{
    struct nidsd_error err;
    return equip(
        nidsd_ruleset_new_successor(ruleset, fuzz_settings(FUZZ_STOCK), check_message, NULL, &err),
        file, &err);
}

void every_kind_add_as(struct nidsd_ruleset *ruleset, enum nidsd_text_kind kind,
                       struct nidsd_slice text)
{
    struct nidsd_error err;
    char *exact = fuzz_copy(text);
    nidsd_ruleset_add(ruleset, kind, "input", exact, text.length, &err);
    free(exact);
}

void every_kind_add(struct nidsd_ruleset *ruleset, struct nidsd_slice text)
{
    every_kind_add_as(ruleset, NIDSD_TEXT_CLASSIFICATIONS, text);
    every_kind_add_as(ruleset, NIDSD_TEXT_REFERENCES, text);
    every_kind_add_as(ruleset, NIDSD_TEXT_THRESHOLDS, text);
    every_kind_add_as(ruleset, NIDSD_TEXT_RULES, text);
}
