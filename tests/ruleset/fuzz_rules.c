/*
 * The input has four parts (forms.h): a text that is loaded as every kind, in any dialect; the file
 * that each of its lists and scripts turns out to be; a policy script; and frames for what loads.
 */
#include "engine/ruleset.h"
#include "script/scripts.h"
#include "tests/datasets/memory_files.h"
#include "tests/fuzz/forms.h"
#include "tests/fuzz/profiles.h"
#include "tests/fuzz/sensor.h"
#include "tests/support/fuzz.h"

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

/* From a block of its own, so that a read past its end, or after the call, is seen. */
static void add(struct nidsd_ruleset *ruleset, enum nidsd_text_kind kind, struct nidsd_slice text)
{
    struct nidsd_error err;
    char *exact = memcpy(malloc(text.length), nidsd_slice_chars(text), text.length);
    nidsd_ruleset_add(ruleset, kind, "input", exact, text.length, &err);
    free(exact);
}

static bool load(struct nidsd_ruleset *ruleset, struct nidsd_slice text, struct memory_file *file,
                 struct nidsd_slice policy)
{
    struct nidsd_error err;
    fuzz_expect(nidsd_ruleset_read_data(ruleset, memory_file_read, file, &err), &err);
    nidsd_ruleset_find_countries(ruleset, find_country, NULL);
    add(ruleset, NIDSD_TEXT_CLASSIFICATIONS, text);
    add(ruleset, NIDSD_TEXT_REFERENCES, text);
    add(ruleset, NIDSD_TEXT_THRESHOLDS, text);
    add(ruleset, NIDSD_TEXT_RULES, text);
    bool has_script = policy.length && nidsd_scripts_add(ruleset->scripts, NIDSD_SCRIPT_POLICY,
                                                         "input.lua", policy, &err);
    return has_script || nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK);
}

/* A script may fail in its worker, and a rule may need a library that fails to start. */
static void run(const struct nidsd_ruleset *ruleset, struct nidsd_slice frames)
{
    struct nidsd_error err;
    struct fuzz_sensor sensor;
    if (!fuzz_sensor_open(&sensor, ruleset, false, &err))
        return;
    if (frames.length)
        fuzz_sensor_play(&sensor, frames);
    else
        fuzz_sensor_play_sample(&sensor);
    fuzz_sensor_close(&sensor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct nidsd_slice rest = nidsd_slice_of(data, size);
    struct nidsd_slice text = fuzz_next_part(&rest);
    struct memory_file file = { fuzz_next_part(&rest), SIZE_MAX };
    struct nidsd_slice policy = fuzz_next_part(&rest);
    struct nidsd_error err;
    struct nidsd_ruleset *ruleset = nidsd_ruleset_new(
        fuzz_settings(size % 4 ? FUZZ_STOCK : FUZZ_INLINE), check_message, NULL, &err);
    fuzz_expect(ruleset, &err);
    if (load(ruleset, text, &file, policy)) {
        fuzz_expect(nidsd_ruleset_compile(ruleset, &err), &err);
        run(ruleset, rest);
    }
    nidsd_ruleset_free(ruleset);
    return 0;
}
