/*
 * The input has four parts (forms.h): a text that is loaded as every kind, in any dialect; the file
 * that each of its lists and scripts turns out to be; a policy script; and frames for what loads.
 * Its length chooses the manner of the run.
 */
#include "daemon/explain/text.h"
#include "engine/worker.h"
#include "script/scripts.h"
#include "tests/fuzz/forms.h"
#include "tests/fuzz/sensor.h"
#include "tests/ruleset/every_kind.h"

enum manner {
    INLINE,
    EXPLAINED,
    RELOADED,
    MANNERS = 5, /* the others are plain */
};

struct input {
    struct nidsd_slice text;
    struct memory_file file;
    struct nidsd_slice policy;
    struct nidsd_slice frames;
};

static bool load(struct nidsd_ruleset *ruleset, struct nidsd_slice text, struct nidsd_slice policy)
{
    struct nidsd_error err;
    every_kind_add(ruleset, text);
    bool has_script = policy.length && nidsd_scripts_add(ruleset->scripts, NIDSD_SCRIPT_POLICY,
                                                         "input.lua", policy, &err);
    if (!has_script && !nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK))
        return false;
    fuzz_expect(nidsd_ruleset_compile(ruleset, &err), &err);
    return true;
}

/* A script may fail in its worker. The successor and the explainer may be NULL. */
static void run(const struct nidsd_ruleset *ruleset, const struct nidsd_ruleset *successor,
                struct nidsd_explainer *explainer, struct nidsd_slice frames)
{
    struct nidsd_error err;
    struct fuzz_sensor sensor;
    if (!fuzz_sensor_open(&sensor, ruleset, false, &err))
        return;
    sensor.successor = successor;
    if (explainer)
        nidsd_worker_explain(sensor.worker, explainer);
    if (frames.length)
        fuzz_sensor_play(&sensor, frames);
    else
        fuzz_sensor_play_sample(&sensor);
    fuzz_sensor_close(&sensor);
}

/* The first rules lack the text's first line, if it has several, and their successor its last. */
static void run_reloaded(struct nidsd_ruleset *ruleset, struct input *input)
{
    struct nidsd_slice text = nidsd_slice_trim(input->text);
    const uint8_t *last = memrchr(nidsd_slice_chars(text), '\n', text.length);
    if (!load(ruleset, last ? nidsd_slice_after(text, nidsd_slice_find(text, '\n')) : text,
              input->policy))
        return;
    struct nidsd_ruleset *successor = every_kind_successor(ruleset, &input->file);
    if (load(successor, last ? nidsd_slice_first(text, last - text.data) : text, input->policy))
        run(ruleset, successor, NULL, input->frames);
    nidsd_ruleset_free(successor);
}

static void explain(struct nidsd_ruleset *ruleset, const struct nidsd_explain_report *report,
                    struct nidsd_slice frames)
{
    const struct nidsd_rule *rule = nidsd_rule_sources_rule(report->sources, &ruleset->rules);
    if (!rule) {
        nidsd_explain_print_unloaded(report);
    } else if (!rule->header.kinds) {
        nidsd_explain_print_inert(report);
    } else {
        struct nidsd_explainer *explainer =
            nidsd_explainer_new(&ruleset->rules, rule, &report->sources->outline);
        run(ruleset, NULL, explainer, frames);
        nidsd_explain_print(report, nidsd_explainer_finish(explainer));
        nidsd_explainer_free(explainer);
    }
}

/* As with --explain 1. Neither rules nor traffic may steer the terminal. */
static void run_explained(struct nidsd_ruleset *ruleset, const struct input *input)
{
    struct nidsd_rule_sources sources = { 0 };
    char *text = NULL;
    size_t length;
    struct nidsd_explain_report report = { open_memstream(&text, &length), ruleset->settings,
                                           &sources, .verbose = true };
    ruleset->rules.observer =
        nidsd_rule_sources_observe(&sources, (struct nidsd_rule_id){ .gid = 1, .sid = 1 });
    load(ruleset, input->text, input->policy);
    explain(ruleset, &report, input->frames);
    fclose(report.out);
    fuzz_require(!memchr(text, '\033', length));
    free(text);
    nidsd_rule_sources_release(&sources);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = { .frames = nidsd_slice_of(data, size) };
    input.text = fuzz_next_part(&input.frames);
    input.file = (struct memory_file){ fuzz_next_part(&input.frames), SIZE_MAX };
    input.policy = fuzz_next_part(&input.frames);
    enum manner manner = size % MANNERS;
    struct nidsd_ruleset *ruleset =
        every_kind_new(manner == INLINE ? FUZZ_INLINE : FUZZ_STOCK, &input.file);
    if (manner == EXPLAINED)
        run_explained(ruleset, &input);
    else if (manner == RELOADED)
        run_reloaded(ruleset, &input);
    else if (load(ruleset, input.text, input.policy))
        run(ruleset, NULL, NULL, input.frames);
    nidsd_ruleset_free(ruleset);
    return 0;
}
