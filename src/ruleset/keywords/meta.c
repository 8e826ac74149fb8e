/* Keywords that label a rule, or say whether it loads and alerts. */
#include "base/text.h"
#include "ruleset/keyword.h"

/* The release of Suricata whose rule language this is, for "requires: version". */
static const uint64_t language_version[3] = { 8, 0, 8 };

/* Whether a quote in the message is followed by "keyword:", as in msg:"a" content:"b". */
static bool swallows_option(const struct nidsd_draft *draft, struct nidsd_slice message)
{
    struct nidsd_slice before = nidsd_slice_split(&message, '"');
    if (before.length && before.data[before.length - 1] == '\\')
        return false;
    struct nidsd_slice name = nidsd_slice_trim(nidsd_slice_split(&message, ':'));
    return message.length && nidsd_keyword_find(draft->rules, name);
}

static bool parse_msg(struct nidsd_draft *draft, struct nidsd_slice value)
{
    if (!nidsd_value_unquote(&value))
        return nidsd_draft_invalid(draft, "needs straight double quotes, and \\; for a semicolon");
    if (swallows_option(draft, value))
        return nidsd_draft_invalid(draft, "a semicolon is missing after the message");
    char *text = nidsd_draft_text(draft, value);
    if (!text)
        return false;
    size_t length = 0;
    for (size_t i = 0; i < value.length; i++) {
        if (text[i] == '\\' && i + 1 < value.length)
            i++;
        text[length++] = text[i];
    }
    text[length] = '\0';
    draft->rule.info.message = text;
    return true;
}

static bool parse_id(struct nidsd_draft *draft, struct nidsd_slice value, uint32_t *id)
{
    uint64_t number;
    nidsd_value_unquote(&value);
    if (!nidsd_text_unsigned(value, 10, &number) || number > UINT32_MAX)
        return nidsd_draft_bad_value(draft, value);
    *id = number;
    return true;
}

static bool parse_sid(struct nidsd_draft *draft, struct nidsd_slice value)
{
    if (draft->has_sid)
        return nidsd_draft_invalid(draft, "is given twice");
    draft->has_sid = true;
    return parse_id(draft, value, &draft->rule.info.sid) &&
           (draft->rule.info.sid || nidsd_draft_bad_value(draft, value));
}

static bool parse_gid(struct nidsd_draft *draft, struct nidsd_slice value)
{
    return parse_id(draft, value, &draft->rule.info.gid);
}

static bool parse_rev(struct nidsd_draft *draft, struct nidsd_slice value)
{
    return parse_id(draft, value, &draft->rule.info.rev);
}

static bool parse_priority(struct nidsd_draft *draft, struct nidsd_slice value)
{
    draft->has_priority = true;
    return parse_id(draft, value, &draft->rule.info.priority);
}

static bool parse_classtype(struct nidsd_draft *draft, struct nidsd_slice value)
{
    nidsd_value_unquote(&value);
    struct nidsd_slice key;
    if (!nidsd_rules_lower_key(draft->rules, value, &key, draft->err))
        return false;
    const struct nidsd_classification *class =
        nidsd_named_find(&draft->rules->classifications, key);
    if (!class) {
        nidsd_rules_remark(draft->rules, "the classtype %.*s is not defined; it gets priority 3",
                           NIDSD_SLICE_ARGS(value));
        return true;
    }
    draft->rule.info.category = class->description;
    draft->rule.info.class_id = class->id;
    if (!draft->has_priority)
        draft->rule.info.priority = class->priority;
    return true;
}

static bool append(struct nidsd_draft *draft, char *labels, size_t *length, struct nidsd_slice more)
{
    if (more.length > NIDSD_MAX_LABELS - *length)
        return nidsd_draft_unsupported(draft, "takes more than %d bytes in all", NIDSD_MAX_LABELS);
    memcpy(labels + *length, nidsd_slice_chars(more), more.length);
    *length += more.length;
    return true;
}

static bool add_to_references(struct nidsd_draft *draft, struct nidsd_slice more)
{
    return append(draft, draft->references, &draft->references_length, more);
}

static bool parse_reference(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_slice rest = value;
    struct nidsd_slice system;
    if (!nidsd_rules_lower_key(draft->rules, nidsd_value_item(&rest), &system, draft->err))
        return false;
    rest = nidsd_slice_trim(rest);
    if (rest.length == 0)
        return nidsd_draft_bad_value(draft, value);
    const char *prefix = nidsd_named_find(&draft->rules->references, system);
    if (nidsd_slice_starts(rest, "http://") || nidsd_slice_starts(rest, "https://"))
        prefix = "";
    return (prefix || add_to_references(draft, system)) &&
           add_to_references(draft, nidsd_slice_text(prefix ? prefix : ":")) &&
           add_to_references(draft, rest) && add_to_references(draft, nidsd_slice_text("\n"));
}

static bool parse_metadata(struct nidsd_draft *draft, struct nidsd_slice value)
{
    size_t *length = &draft->metadata_length;
    return append(draft, draft->metadata, length, nidsd_slice_text(*length ? ", " : "")) &&
           append(draft, draft->metadata, length, value);
}

static bool parse_target(struct nidsd_draft *draft, struct nidsd_slice value)
{
    int side = nidsd_text_choice(value, "src_ip|dest_ip|dst_ip");
    draft->rule.info.target = side ? NIDSD_TARGET_DESTINATION : NIDSD_TARGET_SOURCE;
    return side >= 0 || nidsd_draft_bad_value(draft, value);
}

static bool parse_noalert(struct nidsd_draft *draft, struct nidsd_slice value)
{
    draft->rule.flags |= NIDSD_RULE_NO_ALERT;
    return true;
}

static bool parse_alert(struct nidsd_draft *draft, struct nidsd_slice value)
{
    draft->rule.flags = (draft->rule.flags & ~NIDSD_RULE_NO_ALERT) | NIDSD_RULE_PASS_ALERTS;
    return true;
}

static bool parse_enable(struct nidsd_draft *draft, struct nidsd_slice value)
{
    int choice = nidsd_text_choice(value, "no|yes|inherit");
    if (choice == 0)
        draft->rule.header.kinds = 0;
    return choice >= 0 || nidsd_draft_bad_value(draft, value);
}

static bool parse_hint(struct nidsd_draft *draft, struct nidsd_slice value)
{
    return true;
}

/* One comparison, such as ">= 7.0.3". Returns 1 if it holds, 0 if not, and -1 if it is malformed.
 */
static int version_holds(struct nidsd_slice *text)
{
    size_t length = 0;
    while (length < text->length && strchr("<>=", text->data[length]))
        length++;
    int relation = nidsd_text_choice(nidsd_slice_first(*text, length), "<|<=|>|>=|=|==");
    *text = nidsd_slice_after(*text, length);
    struct nidsd_slice version = nidsd_value_word(text);
    if (relation < 0 || version.length == 0)
        return -1;
    int order = 0;
    for (size_t i = 0; i < NIDSD_COUNT_OF(language_version); i++) {
        uint64_t part = 0;
        if (version.length && !nidsd_text_unsigned(nidsd_slice_split(&version, '.'), 10, &part))
            return -1;
        order = order ? order : NIDSD_COMPARE(language_version[i], part);
    }
    const bool outcomes[] = { (order < 0), order <= 0, (order > 0), order >= 0, !order, !order };
    return outcomes[relation];
}

/* ">= 7.0.4 < 8 | >= 8.0.3": every comparison of some alternative must hold. */
static bool require_version(struct nidsd_draft *draft, struct nidsd_slice text)
{
    for (struct nidsd_slice rest = text; rest.length;) {
        struct nidsd_slice alternative = nidsd_slice_trim(nidsd_slice_split(&rest, '|'));
        int holds = 1;
        while (holds == 1 && alternative.length)
            holds = version_holds(&alternative);
        if (holds)
            return holds > 0 || nidsd_draft_bad_value(draft, text);
    }
    return nidsd_draft_unsupported(draft, "the rule is for version %.*s of the rule language",
                                   NIDSD_SLICE_ARGS(text));
}

static bool has_feature(const struct nidsd_draft *draft, struct nidsd_slice name)
{
    static const enum nidsd_setting settings[] = { NIDSD_SETTING_TLS_JA3, NIDSD_SETTING_TLS_JA4 };
    int feature = nidsd_text_choice(name, "ja3|ja4");
    return feature >= 0 && nidsd_setting(draft->rules->settings, settings[feature]) != NIDSD_NO;
}

static bool parse_requires(struct nidsd_draft *draft, struct nidsd_slice value)
{
    while (value.length) {
        struct nidsd_slice item = nidsd_value_item(&value);
        struct nidsd_slice rest = item;
        if (nidsd_slice_starts(item, "version")) {
            if (!require_version(draft, nidsd_slice_trim(nidsd_slice_after(item, 7))))
                return false;
            continue;
        }
        struct nidsd_slice kind = nidsd_value_word(&rest);
        bool met = (nidsd_slice_is(kind, "keyword") && nidsd_keyword_find(draft->rules, rest)) ||
                   (nidsd_slice_is(kind, "feature") && has_feature(draft, rest));
        if (!met)
            return nidsd_draft_unsupported(draft, "'%.*s' is not met", NIDSD_SLICE_ARGS(item));
    }
    return true;
}

const struct nidsd_keyword nidsd_keywords_meta[] = {
    { "msg", "The text of the alert", "msg:\"Shell on port 80\";", parse_msg },
    { "sid", "The rule's id", "sid:1000001;", parse_sid },
    { "gid", "The group that the id belongs to", "gid:1;", parse_gid },
    { "rev", "The rule's revision", "rev:2;", parse_rev },
    { "priority", "The alert's severity; 1 is the highest", "priority:1;", parse_priority },
    { "classtype", "The alert's category, and with it a priority", "classtype:misc-attack;",
      parse_classtype },
    { "reference", "Where to read more", "reference:cve,2021-44228;", parse_reference },
    { "metadata", "Keys and values that alerts carry", "metadata:confidence High;",
      parse_metadata },
    { "target", "Which side is attacked", "target:dest_ip;", parse_target },
    { "noalert", "Match without an alert", "noalert;", parse_noalert, NIDSD_VALUE_NONE },
    { "alert", "Undo noalert, or make a pass rule alert", "alert;", parse_alert, NIDSD_VALUE_NONE },
    { "prefilter|rawbytes", "Accepted; changes no result", "prefilter;", parse_hint,
      NIDSD_VALUE_NONE },
    { "rem", "A comment", "rem:\"why\";", parse_hint },
    { "enable", "With no, the rule loads and never matches", "enable:no;", parse_enable,
      NIDSD_VALUE_REQUIRED },
    { "requires", "Load the rule only if the engine has these", "requires:version >= 8;",
      parse_requires },
    { 0 },
};
