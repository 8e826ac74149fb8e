/* pcre, and the variables that its groups can fill. */
#include "base/text.h"
#include "flow/variables.h"
#include "ruleset/regex.h"

struct pcre_test {
    const struct nidsd_regex *regex;
    bool negated;
    bool relative;
    bool tests_end;
    uint8_t capture_count;
    const struct nidsd_capture *captures; /* for groups 1 and up */
};

static void note_captures(const struct pcre_test *test, struct nidsd_match *match,
                          struct nidsd_slice subject)
{
    for (unsigned i = 0; i < test->capture_count; i++) {
        size_t start;
        size_t end;
        if (!nidsd_regex_group(match, i + 1, &start, &end))
            continue;
        unsigned slot = 0;
        while (slot < match->capture_count &&
               match->captures[slot].variable != test->captures[i].variable)
            slot++;
        if (slot == NIDSD_MAX_CAPTURES)
            return;
        match->capture_count += slot == match->capture_count;
        match->captures[slot] = test->captures[i];
        match->captures[slot].text = nidsd_slice_after(nidsd_slice_first(subject, end), start);
    }
}

/* "$" also matches before a last line feed. */
static bool is_at_end(struct nidsd_slice subject, size_t place)
{
    return place == subject.length || (place + 1 == subject.length && subject.data[place] == '\n');
}

static bool match_pcre(const void *data, struct nidsd_match *match, const struct nidsd_view *view,
                       struct nidsd_position *position)
{
    const struct pcre_test *test = data;
    size_t base = test->relative ? position->cursor : 0;
    struct nidsd_slice subject = nidsd_slice_after(view->bytes, base);
    if (position->resume > subject.length || (test->negated && view->provisional))
        return false;
    enum nidsd_regex_result result = nidsd_regex_run(test->regex, match, subject, position->resume);
    if (test->negated)
        return result == NIDSD_REGEX_NO_MATCH;
    size_t start;
    size_t end;
    if (result != NIDSD_REGEX_MATCH || !nidsd_regex_group(match, 0, &start, &end))
        return false;
    if (view->open_ended && test->tests_end && is_at_end(subject, end))
        return false;
    note_captures(test, match, subject);
    position->cursor = base + end;
    position->resume = nidsd_max(start, position->resume) + 1;
    return true;
}

static void store_captures(const void *data, struct nidsd_match *match)
{
    for (unsigned i = 0; i < match->capture_count; i++) {
        const struct nidsd_capture *capture = &match->captures[i];
        if (capture->for_flow && !match->flow)
            continue;
        struct nidsd_variable **list =
            capture->for_flow ? &match->flow->variables : &match->packet_variables;
        if (!nidsd_variable_set_text(match->flow_pool, list, capture->variable, capture->text))
            match->counters[NIDSD_COUNTER_STATE_MEMCAP]++;
    }
    match->capture_count = 0;
}

/* "flow:name" or "pkt:name"; as the name of a group, "flow_name" or "pkt_name". */
static bool parse_capture(struct nidsd_draft *draft, struct nidsd_slice text, uint8_t separator,
                          struct nidsd_capture *capture)
{
    struct nidsd_slice name = text;
    struct nidsd_slice kind = nidsd_slice_split(&name, separator);
    capture->for_flow = nidsd_slice_is(kind, "flow");
    if (!capture->for_flow && !nidsd_slice_is(kind, "pkt"))
        return nidsd_draft_unsupported(draft, "'%.*s' is not a flow: or pkt: variable",
                                       NIDSD_SLICE_ARGS(text));
    int64_t id = nidsd_draft_variable(
        draft, capture->for_flow ? NIDSD_STATE_FLOW_TEXT : NIDSD_STATE_PACKET_TEXT,
        nidsd_slice_trim(name), true);
    capture->variable = id;
    return id >= 0;
}

static bool parse_captures(struct nidsd_draft *draft, struct nidsd_slice list,
                           struct pcre_test *test)
{
    struct nidsd_capture captures[NIDSD_MAX_CAPTURES] = { 0 };
    unsigned groups = nidsd_regex_group_count(test->regex);
    bool by_name = list.length == 0;
    unsigned count = 0;
    for (; count < groups; count++) {
        const char *name = by_name ? nidsd_regex_group_name(test->regex, count + 1) : NULL;
        struct nidsd_slice text = name ? nidsd_slice_text(name) : nidsd_value_item(&list);
        bool is_variable = nidsd_slice_starts(text, "flow_") || nidsd_slice_starts(text, "pkt_");
        if (by_name ? !is_variable : text.length == 0)
            break;
        if (count == NIDSD_MAX_CAPTURES)
            return nidsd_draft_unsupported(draft, "more than %d variables", NIDSD_MAX_CAPTURES);
        if (!parse_capture(draft, text, by_name ? '_' : ':', &captures[count]))
            return false;
    }
    if (list.length)
        return nidsd_draft_invalid(draft, "there are more variables than groups");
    if (count == 0)
        return true;
    test->capture_count = count;
    test->captures = nidsd_draft_keep(draft, captures, count * sizeof(*captures));
    return test->captures && nidsd_draft_effect(draft, store_captures, NULL, 0);
}

static const char *buffer_of_flag(uint8_t flag)
{
    static const char flags[] = "UIPQHDMCSYVWZK";
    static const char *const buffers[] = {
        "http.uri",       "http.uri.raw",    "http.request_body", "http.response_body",
        "http.header",    "http.header.raw", "http.method",       "http.cookie",
        "http.stat_code", "http.stat_msg",   "http.user_agent",   "http.host",
        "http.host.raw",  "http.cookie",
    };
    const char *found = strchr(flags, flag);
    return found ? buffers[found - flags] : NULL;
}

static bool parse_flags(struct nidsd_draft *draft, struct nidsd_slice flags, struct pcre_test *test,
                        unsigned *options, const char **buffer)
{
    static const char option_letters[] = "ismxAEGO"; /* in the order of enum nidsd_regex_option */
    for (size_t i = 0; i < flags.length; i++) {
        uint8_t flag = flags.data[i];
        const char *option = strchr(option_letters, flag);
        if (option)
            *options |= 1U << (option - option_letters);
        else if (flag == 'R')
            test->relative = true;
        else if (flag == 'K' && draft->dialect == NIDSD_DIALECT_SURICATA)
            return nidsd_draft_invalid(draft, "the flag K is Snort 2's");
        else if (buffer_of_flag(flag) && *buffer && *buffer != buffer_of_flag(flag))
            return nidsd_draft_invalid(draft, "the flags name two buffers");
        else if (buffer_of_flag(flag))
            *buffer = buffer_of_flag(flag);
        else if (flag != 'B')
            return nidsd_draft_invalid(draft, "'%c' is not a flag", flag);
    }
    return true;
}

/* Errs towards yes, which only keeps a rule from looking back over earlier chunks. */
static bool may_be_anchored(struct nidsd_slice pattern, unsigned options, bool relative)
{
    if (!relative && (options & NIDSD_REGEX_ANCHORED))
        return true;
    bool by_line = options & NIDSD_REGEX_MULTILINE;
    for (size_t i = 0; i < pattern.length; i++) {
        uint8_t byte = pattern.data[i];
        uint8_t next = i + 1 < pattern.length ? pattern.data[i + 1] : ' ';
        if (byte == '\\' && (next == 'z' || next == 'Z' || (next == 'A' && !relative)))
            return true;
        if (!by_line && (byte == '$' || (byte == '^' && !relative)))
            return true;
        i += byte == '\\' || (byte == '[' && next == '^');
    }
    return false;
}

static bool add_pattern(struct nidsd_draft *draft, struct nidsd_slice value, struct pcre_test test,
                        unsigned options)
{
    nidsd_value_unquote(&value);
    if (nidsd_slice_starts(value, "m/"))
        value = nidsd_slice_after(value, 1);
    if (nidsd_slice_starts(value, "!/"))
        return nidsd_draft_unsupported(draft, "to negate it, put the ! before the quotes");
    if (!nidsd_slice_starts(value, "/"))
        return nidsd_draft_bad_value(draft, value);
    const uint8_t *last_slash = memrchr(value.data, '/', value.length);
    if (last_slash == value.data)
        return nidsd_draft_bad_value(draft, value);
    struct nidsd_slice pattern = nidsd_slice_of(value.data + 1, last_slash - value.data - 1);
    struct nidsd_slice variables = nidsd_slice_after(value, pattern.length + 2);
    struct nidsd_slice flags = nidsd_value_item(&variables);

    options |= variables.length ? NIDSD_REGEX_CAPTURES : 0;
    const char *buffer = NULL;
    if (!parse_flags(draft, flags, &test, &options, &buffer))
        return false;
    test.regex = nidsd_regex_compile(draft, pattern, options);
    if (!test.regex || !parse_captures(draft, variables, &test))
        return false;

    /* Asked as for a relative pattern, so that only an anchor to the end counts. */
    test.tests_end = may_be_anchored(pattern, 0, true);
    struct nidsd_step step = { match_pcre, &test, test.relative ? NIDSD_STEP_RELATIVE : 0 };
    if (!test.negated)
        step.flags |= NIDSD_STEP_FINDS | NIDSD_STEP_JUMPS;
    if (may_be_anchored(pattern, options, test.relative))
        step.flags |= NIDSD_STEP_ANCHORED;
    if (!nidsd_regex_is_anchored(test.regex))
        step.flags |= NIDSD_STEP_ROAMS;
    return nidsd_draft_step(draft, buffer, false, step, sizeof(test)) != NULL;
}

static bool parse_pcre(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct pcre_test test = { .negated = nidsd_value_negated(&value) };
    return add_pattern(draft, value, test, 0);
}

static bool parse_regex(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct pcre_test test = { .negated = nidsd_value_negated(&value) };
    unsigned options = NIDSD_REGEX_HIGH_LIMIT; /* Snort's own matcher has no limit to reach */
    for (struct nidsd_slice list = nidsd_value_take_modifiers(&value); list.length;) {
        struct nidsd_slice item = nidsd_value_item(&list);
        int option = nidsd_text_choice(item, "nocase|dotall|multiline"); /* as in the enum */
        if (option >= 0)
            options |= 1U << option;
        else if (nidsd_slice_is(item, "relative"))
            test.relative = true;
        else if (!nidsd_slice_is(item, "fast_pattern"))
            return nidsd_draft_bad_value(draft, item);
    }
    return add_pattern(draft, value, test, options);
}

const struct nidsd_keyword nidsd_keywords_pcre[] = {
    { "pcre", "Match a regular expression", "pcre:\"/^GET \\/[a-f0-9]{32}/i\";", parse_pcre },
    { "regex", "The same, with Snort 3's modifiers", "regex:\"/^GET \\/a+/\",nocase,fast_pattern;",
      parse_regex },
    { 0 },
};
