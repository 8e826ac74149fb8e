#include "ruleset/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"

enum {
    HIGH_MATCH_LIMIT = 10000000,
    JIT_STACK_START = 32 << 10,
    JIT_STACK_MOST = 1 << 20,
};

struct nidsd_regex {
    pcre2_code *code;
    bool jit;
    bool high_limit;
    atomic_uint holders; /* rule sets */
};

struct nidsd_regex_scratch {
    pcre2_match_data *data;
    pcre2_match_context *contexts[2]; /* the usual limit, and the high one */
    pcre2_jit_stack *stack;
    int groups_set;
};

static uint32_t pcre2_options(unsigned options)
{
    /* In the order of enum nidsd_regex_option. */
    static const uint32_t equivalents[] = {
        PCRE2_CASELESS, PCRE2_DOTALL,         PCRE2_MULTILINE, PCRE2_EXTENDED,
        PCRE2_ANCHORED, PCRE2_DOLLAR_ENDONLY, PCRE2_UNGREEDY,
    };
    uint32_t result = PCRE2_NEVER_UTF;
    for (size_t i = 0; i < NIDSD_COUNT_OF(equivalents); i++)
        result |= options >> i & 1 ? equivalents[i] : 0;
    return result;
}

/* PCRE2 reads "{,5}" as "{0,5}" only from release 10.43 on, and rules rely on it. */
static bool spell_out_minimums(struct nidsd_draft *draft, struct nidsd_slice *pattern)
{
    if (pattern->length == 0 || !memmem(pattern->data, pattern->length, "{,", 2))
        return true;
    uint8_t *out = nidsd_arena_take(&draft->rules->scratch, 2 * pattern->length);
    if (!out)
        return nidsd_error_memory(draft->err);
    size_t length = 0;
    bool in_class = false;
    for (size_t i = 0; i < pattern->length; i++) {
        uint8_t byte = out[length++] = pattern->data[i];
        struct nidsd_slice rest = nidsd_slice_after(*pattern, i + 1);
        if (byte == '\\' && rest.length)
            out[length++] = pattern->data[++i];
        else if (byte == '[' || byte == ']')
            in_class = byte == '[';
        else if (byte == '{' && !in_class && rest.length > 2 && rest.data[0] == ',' &&
                 nidsd_is_digit(rest.data[1]))
            out[length++] = '0';
    }
    *pattern = nidsd_slice_of(out, length);
    return true;
}

static pcre2_code *compile(struct nidsd_draft *draft, struct nidsd_slice pattern, unsigned options)
{
    int error = 0;
    size_t place;
    PCRE2_SPTR text = (PCRE2_SPTR)nidsd_slice_chars(pattern);
    uint32_t flags = pcre2_options(options);
    pcre2_code *code = NULL;
    /* Groups that capture nothing are faster, but a back-reference needs them. */
    if (!(options & NIDSD_REGEX_CAPTURES))
        code = pcre2_compile(text, pattern.length, flags | PCRE2_NO_AUTO_CAPTURE, &error, &place,
                             NULL);
    if (!code && error != PCRE2_ERROR_HEAP_FAILED)
        code = pcre2_compile(text, pattern.length, flags, &error, &place, NULL);
    if (code)
        return code;
    PCRE2_UCHAR message[128];
    pcre2_get_error_message(error, message, sizeof(message));
    if (error == PCRE2_ERROR_HEAP_FAILED)
        nidsd_error_memory(draft->err);
    else if (error == PCRE2_ERROR_UTF_IS_DISABLED)
        nidsd_draft_unsupported(draft, "UTF mode is not supported");
    else
        nidsd_draft_invalid(draft, "%s, at character %zu", (const char *)message, place);
    return NULL;
}

static struct nidsd_regex *create(struct nidsd_draft *draft, struct nidsd_slice pattern,
                                  unsigned options)
{
    pcre2_code *code = compile(draft, pattern, options);
    if (!code)
        return NULL;
    struct nidsd_regex *regex = malloc(sizeof(*regex));
    if (!regex) {
        pcre2_code_free(code);
        nidsd_error_memory(draft->err);
        return NULL;
    }
    size_t jit_size = 0;
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &jit_size);
    *regex = (struct nidsd_regex){ code, jit_size != 0, options & NIDSD_REGEX_HIGH_LIMIT, 1 };
    return regex;
}

/* A second copy would mingle with the first in PCRE2's pages, which then could never be freed. */
static struct nidsd_regex *inherit(const struct nidsd_rules *rules, struct nidsd_slice key)
{
    struct nidsd_regex *regex =
        rules->predecessor ? nidsd_named_find(&rules->predecessor->regexes, key) : NULL;
    if (regex)
        regex->holders++;
    return regex;
}

const struct nidsd_regex *nidsd_regex_compile(struct nidsd_draft *draft, struct nidsd_slice pattern,
                                              unsigned options)
{
    struct nidsd_rules *rules = draft->rules;
    struct nidsd_slice key;
    if (!spell_out_minimums(draft, &pattern) ||
        !nidsd_rules_key(rules, nidsd_slice_of(&options, sizeof(options)), pattern, &key,
                         draft->err))
        return NULL;
    struct nidsd_regex *regex = nidsd_named_find(&rules->regexes, key);
    if (regex)
        return regex;

    regex = inherit(rules, key);
    if (!regex)
        regex = create(draft, pattern, options);
    if (!regex || nidsd_named_put(&rules->regexes, key, regex))
        return regex;
    nidsd_regex_release(regex);
    nidsd_error_memory(draft->err);
    return NULL;
}

void nidsd_regex_release(struct nidsd_regex *regex)
{
    if (--regex->holders > 0)
        return;
    pcre2_code_free(regex->code);
    free(regex);
}

void nidsd_regex_trim(void)
{
    pcre2_jit_free_unused_memory(NULL);
}

bool nidsd_regex_is_anchored(const struct nidsd_regex *regex)
{
    uint32_t options = 0;
    pcre2_pattern_info(regex->code, PCRE2_INFO_ALLOPTIONS, &options);
    return options & PCRE2_ANCHORED;
}

unsigned nidsd_regex_group_count(const struct nidsd_regex *regex)
{
    uint32_t count = 0;
    pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count;
}

const char *nidsd_regex_group_name(const struct nidsd_regex *regex, unsigned group)
{
    uint32_t count = 0;
    uint32_t size = 0;
    PCRE2_SPTR entry = NULL;
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMEENTRYSIZE, &size);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMETABLE, &entry);
    for (; count--; entry += size) {
        if ((unsigned)(entry[0] << 8 | entry[1]) == group)
            return (const char *)entry + 2;
    }
    return NULL;
}

enum nidsd_regex_result nidsd_regex_run(const struct nidsd_regex *regex, struct nidsd_match *match,
                                        struct nidsd_slice subject, size_t start)
{
    struct nidsd_regex_scratch *scratch = match->regex;
    PCRE2_SPTR text = (PCRE2_SPTR)nidsd_slice_chars(subject);
    pcre2_match_context *context = scratch->contexts[regex->high_limit];
    int result =
        regex->jit
            ? pcre2_jit_match(regex->code, text, subject.length, start, 0, scratch->data, context)
            : pcre2_match(regex->code, text, subject.length, start, 0, scratch->data, context);
    if (result == PCRE2_ERROR_NOMATCH)
        return NIDSD_REGEX_NO_MATCH;
    if (result < 0) {
        nidsd_match_gave_up(match, NIDSD_COUNTER_PCRE_LIMIT);
        return NIDSD_REGEX_GAVE_UP;
    }
    scratch->groups_set = result ? result : NIDSD_REGEX_GROUPS;
    return NIDSD_REGEX_MATCH;
}

bool nidsd_regex_group(const struct nidsd_match *match, unsigned group, size_t *start, size_t *end)
{
    if (group >= (unsigned)match->regex->groups_set)
        return false;
    const PCRE2_SIZE *places = pcre2_get_ovector_pointer(match->regex->data);
    *start = places[2 * group];
    *end = places[2 * group + 1];
    return *start != PCRE2_UNSET && *start <= *end;
}

struct nidsd_regex_scratch *nidsd_regex_scratch_new(const struct nidsd_settings *settings)
{
    struct nidsd_regex_scratch *scratch = calloc(1, sizeof(*scratch));
    if (!scratch)
        return NULL;
    scratch->data = pcre2_match_data_create(NIDSD_REGEX_GROUPS, NULL);
    scratch->contexts[0] = pcre2_match_context_create(NULL);
    scratch->contexts[1] = pcre2_match_context_create(NULL);
    scratch->stack = pcre2_jit_stack_create(JIT_STACK_START, JIT_STACK_MOST, NULL);
    if (!scratch->data || !scratch->contexts[0] || !scratch->contexts[1]) {
        nidsd_regex_scratch_free(scratch);
        return NULL;
    }
    uint32_t limit = nidsd_setting(settings, NIDSD_SETTING_PCRE_MATCH_LIMIT);
    uint32_t depth = nidsd_setting(settings, NIDSD_SETTING_PCRE_DEPTH_LIMIT);
    pcre2_set_match_limit(scratch->contexts[0], limit ? limit : HIGH_MATCH_LIMIT);
    pcre2_set_depth_limit(scratch->contexts[0], depth ? depth : HIGH_MATCH_LIMIT);
    pcre2_set_match_limit(scratch->contexts[1], HIGH_MATCH_LIMIT);
    for (size_t i = 0; i < 2; i++)
        pcre2_jit_stack_assign(scratch->contexts[i], NULL, scratch->stack);
    return scratch;
}

void nidsd_regex_scratch_free(struct nidsd_regex_scratch *scratch)
{
    if (!scratch)
        return;
    pcre2_match_data_free(scratch->data);
    pcre2_match_context_free(scratch->contexts[0]);
    pcre2_match_context_free(scratch->contexts[1]);
    pcre2_jit_stack_free(scratch->stack);
    free(scratch);
}
