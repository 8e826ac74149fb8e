/* Seeds from a rule set's texts, a file that they read, a script, and their traffic.
 */
#include "ruleset/rules.h"
#include "script/scripts.h"
#include "tests/fuzz/seeds/seed.h"

SEED_WRAP(nidsd_rules_add);
SEED_WRAP(nidsd_rules_destroy);
SEED_WRAP(nidsd_scripts_add);

enum {
    LONGEST_PART = SEED_SIZE / 2
};

static struct seed texts, file, policy;

void seed_rules_saw(struct nidsd_slice frames)
{
    if (!texts.length && !policy.length)
        return;
    struct seed *parts[] = { &texts, &file, &policy };
    struct seed seed = { 0 };
    for (size_t i = 0; i < NIDSD_COUNT_OF(parts); i++) {
        seed_add(&seed, nidsd_slice_first(seed_slice(parts[i]), LONGEST_PART));
        seed_add_text(&seed, FUZZ_PARTING);
        parts[i]->length = 0;
    }
    seed_add(&seed, nidsd_slice_first(frames, LONGEST_PART));
    seed_save("rules", seed_slice(&seed));
}

void seed_rules_read(struct nidsd_slice bytes)
{
    file.length = 0;
    seed_add(&file, bytes);
}

bool wrap_nidsd_rules_add(struct nidsd_rules *rules, enum nidsd_text_kind kind, const char *name,
                          struct nidsd_slice text, struct nidsd_error *err)
{
    /* The built-in texts would be in nearly every seed. */
    if (text.length && strncmp(name, "built-in", strlen("built-in")) != 0 && seeds_lock()) {
        seed_save("rule_text", nidsd_slice_first(text, LONGEST_PART));
        seed_add_text(&texts, texts.length ? "\n" : "");
        seed_add(&texts, text);
        seeds_unlock();
    }
    return real_nidsd_rules_add(rules, kind, name, text, err);
}

void wrap_nidsd_rules_destroy(struct nidsd_rules *rules)
{
    if (seeds_lock()) {
        seed_rules_saw(nidsd_slice_of(NULL, 0));
        seeds_unlock();
    }
    real_nidsd_rules_destroy(rules);
}

struct nidsd_script *wrap_nidsd_scripts_add(struct nidsd_scripts *scripts,
                                            enum nidsd_script_role role, const char *path,
                                            struct nidsd_slice text, struct nidsd_error *err)
{
    if (seeds_lock()) {
        struct seed *part = role == NIDSD_SCRIPT_POLICY ? &policy : &file;
        part->length = 0;
        seed_add(part, text);
        seeds_unlock();
    }
    return real_nidsd_scripts_add(scripts, role, path, text, err);
}
