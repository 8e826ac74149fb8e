/* lua. This finds the script; src/script/condition loads and runs it. */
#include <limits.h>

#include "base/error.h"
#include "base/hash.h"
#include "datasets/datasets.h"
#include "ruleset/keyword.h"

enum {
    MAX_SCRIPT = 1 << 20
};

static bool add_script(struct nidsd_draft *draft, const char *path, struct nidsd_slice text,
                       bool negated)
{
    struct nidsd_rules *rules = draft->rules;
    draft->rule.digest = nidsd_hash_bytes(draft->rule.digest, text);
    return rules->scripts.add(rules->scripts.user, draft, path, text, negated);
}

static bool parse_lua(struct nidsd_draft *draft, struct nidsd_slice value)
{
    const struct nidsd_rules *rules = draft->rules;
    if (!nidsd_setting(rules->settings, NIDSD_SETTING_LUA_RULES))
        return nidsd_draft_unsupported(draft, "security.lua.allow-rules is off");
    if (!rules->scripts.add || !rules->datasets || !rules->datasets->reader)
        return nidsd_draft_unsupported(draft, "this program reads no scripts");
    struct nidsd_slice name = value;
    bool negated = nidsd_value_negated(&name);
    nidsd_value_unquote(&name);
    if (name.length == 0 || name.length >= PATH_MAX)
        return nidsd_draft_bad_value(draft, value);
    struct nidsd_source source = {
        .reader = rules->datasets->reader,
        .user = rules->datasets->reader_user,
        .place = NIDSD_DATA_OF_RULES,
        .name = nidsd_draft_text(draft, name),
        .rules_name = rules->file,
        .size_limit = MAX_SCRIPT,
    };
    struct nidsd_json text = { 0 };
    bool added = source.name && nidsd_source_whole(&source, &text, draft->err) &&
                 add_script(draft, source.name, nidsd_slice_of(text.data, text.length), negated);
    nidsd_json_release(&text);
    return added;
}

const struct nidsd_keyword nidsd_keywords_lua[] = {
    { "lua|luajit", "Ask a script, once the rest of the rule holds", "lua:check.lua;", parse_lua },
    { 0 },
};
