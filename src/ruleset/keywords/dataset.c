/*
 * dataset and datarep. A rule's buffers may be tested many times over, so a test changes nothing:
 * it leaves a finding, on which an effect acts once the whole rule has matched.
 */
#include <limits.h>

#include "base/error.h"
#include "base/text.h"
#include "datasets/datasets.h"
#include "ruleset/comparison.h"

/* The first four in the order of their spellings. */
enum command {
    SET,
    UNSET,
    ISSET,
    ISNOTSET,
    SCORE,
};

enum option {
    TYPE,
    LOAD,
    SAVE,
    STATE,
    MEMCAP,
    HASHSIZE,
    FORMAT,
    VALUE_KEY,
    ARRAY_KEY,
    CONTEXT_KEY,
    REMOVE_KEY,
};

static const char option_names[] =
    "type|load|save|state|memcap|hashsize|format|value_key|array_key|context_key|remove_key";

struct set_test {
    struct nidsd_dataset *set;
    enum command command;
    int finding; /* its place in the match, or -1 */
    struct nidsd_comparison score;
    struct nidsd_slice context_key; /* as JSON, with its colon; or empty */
};

struct options {
    struct nidsd_dataset_spec spec;
    const char *context_key;
};

static void count_overflow(struct nidsd_match *match)
{
    nidsd_match_gave_up(match, NIDSD_COUNTER_DATASET_MEMCAP);
}

static void leave_finding(const struct set_test *test, struct nidsd_match *match,
                          struct nidsd_slice bytes)
{
    match->set_findings[test->finding] = bytes;
    match->set_findings_left |= 1U << test->finding;
}

/* Copies it, as the buffer may be reused before the rule is decided. */
static bool leave_value(const struct set_test *test, struct nidsd_match *match,
                        struct nidsd_slice value)
{
    const void *copy = nidsd_arena_copy(match->scratch, value.data, value.length);
    if (copy)
        leave_finding(test, match, nidsd_slice_of(copy, value.length));
    else
        count_overflow(match);
    return copy != NULL;
}

static bool match_new(const struct set_test *test, struct nidsd_match *match,
                      struct nidsd_slice value)
{
    enum nidsd_dataset_addition outcome = nidsd_dataset_foresee(test->set, value);
    if (outcome == NIDSD_DATASET_FULL)
        count_overflow(match);
    return outcome == NIDSD_DATASET_ADDED && leave_value(test, match, value);
}

static bool match_set(const void *data, struct nidsd_match *match, const struct nidsd_view *view,
                      struct nidsd_position *position)
{
    const struct set_test *test = data;
    if (test->command == SET)
        return !view->provisional && match_new(test, match, view->bytes);
    struct nidsd_dataset_note note;
    if (!nidsd_dataset_find(test->set, view->bytes, &note))
        return test->command == ISNOTSET && !view->provisional;
    if (test->command == UNSET)
        return leave_value(test, match, view->bytes);
    if (test->command == SCORE)
        return nidsd_comparison_holds(&test->score, note.score);
    if (test->context_key.length)
        leave_finding(test, match, note.context);
    return test->command == ISSET;
}

static void add_context(struct nidsd_match *match, struct nidsd_slice key,
                        struct nidsd_slice object)
{
    const char *earlier = match->alert_context ? match->alert_context : "";
    char *members = nidsd_arena_take(match->scratch,
                                     strlen(earlier) + key.length + object.length + sizeof(","));
    if (!members)
        return;
    char *out = mempcpy(stpcpy(members, earlier), key.data, key.length);
    memcpy(mempcpy(out, object.data, object.length), ",", sizeof(","));
    match->alert_context = members;
}

static void act_on_finding(const void *data, struct nidsd_match *match)
{
    const struct set_test *test = data;
    if (!(match->set_findings_left >> test->finding & 1))
        return;
    struct nidsd_slice bytes = match->set_findings[test->finding];
    if (test->command == ISSET)
        add_context(match, test->context_key, bytes);
    else if (test->command == UNSET)
        nidsd_dataset_remove(test->set, bytes);
    else if (nidsd_dataset_add(test->set, bytes, NULL) == NIDSD_DATASET_FULL)
        count_overflow(match);
}

const char *nidsd_step_dataset_lack(const struct nidsd_step *step, const struct nidsd_view *view,
                                    int *score)
{
    const struct set_test *test = step->data;
    struct nidsd_slice value = view->bytes;
    struct nidsd_dataset_note note;
    *score = -1;
    if (step->match != match_set)
        return NULL;
    if (nidsd_dataset_find(test->set, value, &note)) {
        *score = test->command == SCORE ? note.score : -1;
        return "The value is in the set";
    }
    if (!nidsd_value_normalise(test->set->type, &value))
        return "The buffer's length does not suit the set's type";
    if (test->command == SET && nidsd_dataset_foresee(test->set, value) == NIDSD_DATASET_FULL)
        return "The value is new, but the set is at its memcap";
    return "The value is not in the set";
}

static bool take_text(struct nidsd_draft *draft, struct nidsd_slice value, const char **text)
{
    if (value.length == 0 || value.length >= PATH_MAX)
        return false;
    *text = nidsd_draft_text(draft, value);
    return *text != NULL;
}

static bool take_option(struct nidsd_draft *draft, int option, struct nidsd_slice value,
                        struct options *options)
{
    struct nidsd_dataset_spec *spec = &options->spec;
    int format = nidsd_text_choice(value, "csv|json|ndjson");
    uint64_t unused;
    switch (option) {
    case TYPE:
        spec->type = nidsd_value_type_named(value);
        return spec->type != NIDSD_TYPE_NONE;
    case LOAD:
        return take_text(draft, value, &spec->load);
    case SAVE:
        return take_text(draft, value, &spec->save);
    case STATE:
        return take_text(draft, value, &spec->state);
    case MEMCAP:
        return nidsd_text_size(value, &spec->memcap);
    case HASHSIZE: /* a table grows as it needs to */
        return nidsd_text_size(value, &unused);
    case FORMAT:
        spec->layout.format = format < 0 ? NIDSD_FORMAT_CSV : format;
        return format >= 0;
    case VALUE_KEY:
        return take_text(draft, value, &spec->layout.value_key);
    case ARRAY_KEY:
        return take_text(draft, value, &spec->layout.array_key);
    case CONTEXT_KEY:
        return take_text(draft, value, &options->context_key);
    case REMOVE_KEY:
        spec->layout.remove_key = true;
        return value.length == 0;
    default:
        return false;
    }
}

static bool check_layout(struct nidsd_draft *draft, const struct options *options)
{
    const struct nidsd_dataset_layout *layout = &options->spec.layout;
    if (!nidsd_format_is_json(layout->format))
        return !(*layout->value_key || *layout->array_key || layout->remove_key) ||
               nidsd_draft_invalid(draft, "keys need 'format json' or 'format ndjson'");
    if (!*layout->value_key || !*options->context_key)
        return nidsd_draft_invalid(draft, "a set in JSON needs value_key and context_key");
    return true;
}

static bool parse_options(struct nidsd_draft *draft, struct nidsd_slice name,
                          struct nidsd_slice rest, struct options *options)
{
    *options = (struct options){ nidsd_dataset_spec_empty(), "" };
    options->spec.rules_name = draft->rules->file;
    if (!take_text(draft, name, &options->spec.name))
        return nidsd_draft_invalid(draft, "the set needs a name, as in %s",
                                   draft->keyword->example);
    while (rest.length) {
        struct nidsd_slice item = nidsd_value_item(&rest);
        struct nidsd_slice value = item;
        int option = nidsd_text_choice(nidsd_value_word(&value), option_names);
        nidsd_value_unquote(&value);
        if (item.length && !take_option(draft, option, value, options))
            return nidsd_draft_bad_value(draft, item);
    }
    return check_layout(draft, options);
}

static bool render_context_key(struct nidsd_draft *draft, const char *key, struct set_test *test)
{
    struct nidsd_json json = { 0 };
    nidsd_json_escaped_key(&json, nidsd_slice_text(key));
    const void *kept = json.failed ? NULL : nidsd_draft_keep(draft, json.data, json.length);
    test->context_key = nidsd_slice_of(kept, json.length);
    nidsd_json_release(&json);
    return kept || nidsd_error_memory(draft->err);
}

static bool add_test(struct nidsd_draft *draft, struct set_test test)
{
    test.finding = -1;
    if (test.command <= UNSET || test.context_key.length) {
        if (draft->set_finding_count == NIDSD_MAX_SET_FINDINGS)
            return nidsd_draft_unsupported(draft, "the rule changes or quotes more than %d sets",
                                           NIDSD_MAX_SET_FINDINGS);
        test.finding = (int)draft->set_finding_count++;
        if (!nidsd_draft_effect(draft, act_on_finding, &test, sizeof(test)))
            return false;
    }
    /* Workers may be reading the flag of a set that a predecessor shares. */
    if (test.command <= UNSET && !test.set->written)
        test.set->written = true;
    struct nidsd_step step = { match_set, &test, NIDSD_STEP_ANCHORED };
    return nidsd_draft_step(draft, NULL, false, step, sizeof(test));
}

static bool parse_test(struct nidsd_draft *draft, struct set_test test, struct nidsd_slice name,
                       struct nidsd_slice rest)
{
    struct options options;
    if (!draft->sticky)
        return nidsd_draft_invalid(draft, "it must follow a buffer, such as dns.query or ip.src");
    if (!parse_options(draft, name, rest, &options))
        return false;
    const struct nidsd_declared_dataset *declared =
        nidsd_datasets_declare(draft->rules->datasets, &options.spec, draft->err);
    if (!declared)
        return false;
    bool in_json = nidsd_format_is_json(declared->spec.layout.format);
    if (in_json && test.command != ISSET && test.command != ISNOTSET)
        return nidsd_draft_invalid(draft, "a set in JSON takes only isset and isnotset");
    if (*options.context_key && !in_json)
        return nidsd_draft_invalid(draft, "context_key needs a set in JSON");
    if (*options.context_key && test.command == ISSET &&
        !render_context_key(draft, options.context_key, &test))
        return false;
    test.set = declared->set;
    return add_test(draft, test);
}

static bool parse_dataset(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_slice rest = value;
    int command = nidsd_text_choice(nidsd_value_item(&rest), "set|unset|isset|isnotset");
    struct nidsd_slice name = nidsd_value_item(&rest);
    if (command < 0)
        return nidsd_draft_bad_value(draft, value);
    return parse_test(draft, (struct set_test){ .command = command }, name, rest);
}

static bool parse_datarep(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct set_test test = { .command = SCORE };
    struct nidsd_slice name = nidsd_value_item(&value);
    return nidsd_comparison_parse_items(draft, &value, UINT16_MAX, &test.score) &&
           parse_test(draft, test, name, value);
}

const struct nidsd_keyword nidsd_keywords_dataset[] = {
    { "dataset", "Look the buffer up in a set, add it or remove it",
      "dataset:isnotset,seen,type string;", parse_dataset },
    { "datarep", "Compare the score that the buffer has in a set",
      "datarep:names,>,200,type string;", parse_datarep },
    { 0 },
};
