/*
 * A text that is only loaded, as every kind. A rule set takes far longer to make than a text to
 * parse, so one serves many inputs. fuzz_rules.c compiles and runs what loads.
 */
#include "tests/ruleset/every_kind.h"

enum {
    INPUTS_FOR_A_SET = 200
};

int LLVMFuzzerInitialize(int *count, char ***arguments);

/* Each input leaves memory in the set, and would start a search for leaks. One at exit will do. */
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    static char **longer;
    longer = calloc(*count + 2, sizeof(*longer));
    memcpy(longer, *arguments, *count * sizeof(*longer));
    longer[(*count)++] = "-detect_leaks=0";
    *arguments = longer;
    return 0;
}

/* Options reach their keywords far sooner with a sound header before them. */
static void add_as_options(struct nidsd_ruleset *ruleset, const char *head, struct nidsd_slice text)
{
    struct nidsd_json rule = { 0 };
    nidsd_json_raw(&rule, head, strlen(head));
    nidsd_json_raw(&rule, text.data, text.length);
    nidsd_json_raw(&rule, ")", 1);
    every_kind_add_as(ruleset, NIDSD_TEXT_RULES, nidsd_slice_of(rule.data, rule.length));
    nidsd_json_release(&rule);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct memory_file file = { { (const uint8_t *)"YQ==\n", 5 }, SIZE_MAX };
    static struct nidsd_ruleset *ruleset;
    static size_t inputs;
    if (inputs++ % INPUTS_FOR_A_SET == 0) {
        nidsd_ruleset_free(ruleset);
        ruleset = every_kind_new(FUZZ_STOCK, &file);
    }
    struct nidsd_slice text = nidsd_slice_of(data, size);
    every_kind_add(ruleset, text);
    if (nidsd_slice_find(text, '(') == size)
        add_as_options(ruleset, "alert tcp any any -> any any (sid:1;", text);
    return 0;
}
