/* Splits a rule into its header and options, and hands each option to its keyword. */
#include <stddef.h>

#include "base/error.h"
#include "ruleset/keyword.h"

enum {
    MAX_QUOTED = 4096 /* of an option with a bare semicolon in its quotes; bounds the search */
};

/* 0 if the quotes are not closed. */
static size_t length_past_quotes(struct nidsd_slice text)
{
    bool quoted = false;
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == ';' && !quoted)
            return i;
        quoted ^= text.data[i] == '"';
        i += text.data[i] == '\\';
    }
    return quoted ? 0 : text.length;
}

struct nidsd_slice nidsd_next_option(struct nidsd_slice *rest, bool quotes)
{
    size_t length = nidsd_slice_find(*rest, ';');
    while (length && length < rest->length && rest->data[length - 1] == '\\')
        length += 1 + nidsd_slice_find(nidsd_slice_after(*rest, length + 1), ';');
    if (quotes && length_past_quotes(nidsd_slice_first(*rest, length)) == 0)
        length = nidsd_max(length, length_past_quotes(nidsd_slice_first(*rest, MAX_QUOTED)));
    struct nidsd_slice option = nidsd_slice_trim(nidsd_slice_first(*rest, length));
    *rest = nidsd_slice_after(*rest, length + 1);
    return option;
}

/* A keyword of another dialect is welcome, unless the rule would then be read differently. */
static bool choose_keyword(struct nidsd_draft *draft, struct nidsd_slice name)
{
    const struct nidsd_keyword_entry *entry = nidsd_keyword_entry(draft->rules, name);
    if (!entry)
        return nidsd_keyword_explain_missing(name, draft->err);
    if (draft->dialect == NIDSD_DIALECT_SNORT3) {
        draft->keyword = entry->in_snort3;
        return (entry->dialects & NIDSD_IN_SNORT3) || !nidsd_is_content_modifier(name) ||
               nidsd_draft_invalid(draft,
                                   "in Snort 3's syntax, which this rule is read in, %.*s "
                                   "follows its content after a comma",
                                   NIDSD_SLICE_ARGS(name));
    }
    draft->keyword = entry->keyword;
    if (entry->dialects & (NIDSD_IN_SURICATA | 1U << draft->dialect))
        return true;
    return nidsd_draft_invalid(draft, "%.*s is Snort's keyword, and the rule is read as %s's",
                               NIDSD_SLICE_ARGS(name), nidsd_dialect_names[draft->dialect]);
}

static bool parse_option(struct nidsd_draft *draft, struct nidsd_slice name,
                         struct nidsd_slice value)
{
    draft->name = name;
    if (!choose_keyword(draft, name))
        return false;

    bool ok;
    if (value.length == 0 && draft->keyword->value == NIDSD_VALUE_REQUIRED)
        ok = nidsd_draft_invalid(draft, "needs a value, as in %s", draft->keyword->example);
    else if (value.length && draft->keyword->value == NIDSD_VALUE_NONE)
        ok = nidsd_draft_invalid(draft, "takes no value");
    else
        ok = draft->keyword->parse(draft, value);
    const struct nidsd_rule_observer *observer = draft->rules->observer;
    if (ok && observer)
        observer->option(observer->user, draft, name, value);
    return ok || nidsd_error_prefix(draft->err, "%.*s", NIDSD_SLICE_ARGS(name));
}

/* "requires" is read first, because it guards options that this build may not understand. */
static bool parse_options(struct nidsd_draft *draft, struct nidsd_slice options, bool requirements)
{
    while (options.length) {
        struct nidsd_slice value =
            nidsd_next_option(&options, draft->dialect == NIDSD_DIALECT_SNORT3);
        if (value.length == 0)
            continue;
        struct nidsd_slice name = nidsd_slice_trim(nidsd_slice_split(&value, ':'));
        if (nidsd_slice_is_nocase(name, "requires") == requirements &&
            !parse_option(draft, name, nidsd_slice_trim(value)))
            return false;
    }
    return true;
}

static struct nidsd_rule *draft_as(enum nidsd_dialect dialect, struct nidsd_rules *rules,
                                   struct nidsd_slice line, struct nidsd_error *err)
{
    struct nidsd_draft draft;
    memset(&draft, 0, offsetof(struct nidsd_draft, metadata));
    draft.leading_step = -1;
    draft.rules = rules;
    draft.err = err;
    draft.dialect = dialect;
    draft.rule = (struct nidsd_rule){
        .payload_sizes = { 0, UINT16_MAX },
        .header = { .apps = UINT64_MAX, .directions = 3 },
        .info = { .gid = 1, .priority = 3, .message = "", .category = "" },
    };

    struct nidsd_slice options = line;
    struct nidsd_slice header = nidsd_slice_split(&options, '(');
    struct nidsd_slice words = header;
    bool is_bare_log =
        header.length == line.length && nidsd_slice_is_nocase(nidsd_value_word(&words), "log");
    if (!is_bare_log && (options.length == 0 || options.data[options.length - 1] != ')')) {
        nidsd_draft_invalid(&draft, "a rule ends with its options in parentheses");
        return NULL;
    }
    options.length -= !is_bare_log;
    if (!parse_options(&draft, options, true) || !nidsd_draft_header(&draft, header))
        return NULL;
    if (rules->observer)
        rules->observer->header(rules->observer->user, &draft, header);
    if (!parse_options(&draft, options, false))
        return NULL;
    draft.keyword = NULL;
    struct nidsd_rule_info *info = &draft.rule.info;
    info->text = rules->forgets_texts ? "" : nidsd_arena_text(&rules->texts, line);
    if (!info->text)
        nidsd_error_memory(err);
    info->metadata =
        nidsd_draft_text(&draft, nidsd_slice_of(draft.metadata, draft.metadata_length));
    info->references =
        nidsd_draft_text(&draft, nidsd_slice_of(draft.references, draft.references_length));
    return info->text && info->metadata && info->references ? nidsd_draft_finish(&draft) : NULL;
}

static struct nidsd_rule *parse_as(enum nidsd_dialect dialect, struct nidsd_rules *rules,
                                   struct nidsd_slice line, struct nidsd_error *err)
{
    struct nidsd_rule *rule = draft_as(dialect, rules, line, err);
    if (rules->fresh_scripts)
        rules->scripts.settle(rules->scripts.user, rules->fresh_scripts, rule);
    rules->fresh_scripts = 0;
    return rule;
}

/* No rule that is valid in its file's dialect is read in another. */
struct nidsd_rule *nidsd_rule_parse(struct nidsd_rules *rules, struct nidsd_slice line,
                                    struct nidsd_error *err)
{
    struct nidsd_rule *rule = parse_as(rules->dialect, rules, line, err);
    if (rule || rules->dialect_given || err->code == NIDSD_ERR_MEMORY)
        return rule;
    struct nidsd_dialect_signs signs = nidsd_dialect_signs(rules, line);
    enum nidsd_dialect shown = signs.snort3 ? NIDSD_DIALECT_SNORT3 : NIDSD_DIALECT_SNORT2;
    if (!signs.snort || shown <= rules->dialect)
        return NULL;
    rule = parse_as(shown, rules, line, err);
    rules->mixed |= rule && signs.snort3;
    return rule;
}
