/* Finds a keyword by its name, and explains a name that is none. */
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "ruleset/keyword.h"

enum {
    MAX_NAME = 64
};

#define X(name, title) { title, nidsd_keywords_##name },
const struct nidsd_keyword_list nidsd_keyword_lists[] = { NIDSD_KEYWORD_LISTS(X){ 0 } };
#undef X

/* Keywords of other engines. A rule that has one is valid, and is reported as unsupported. */
static const char foreign_names[] =
    /* Suricata's */
    "flow.elephant|flow.rate|"
    "luaxform|nfq_set_mark|replace|tcp.session|template2|"
    /* Snort's */
    "appids|cvs|file_meta|file_type|http_encode|http_header_test|http_max_header_line|"
    "http_max_trailer_line|http_num_trailers|http_raw_trailer|http_trailer|"
    "http_trailer_test|js_data|logto|protected_content|react|resp|sd_pattern|"
    "session|so|soid|stream_reassemble|vba_data";
/* What precedes the first dot or underscore. */
static const char foreign_families[] =
    "cip|enip|gtp|iec104|ike|ldap|mdns|mms|mqtt|nfs|ntp|pgsql|rfb|s7commplus|snmp|websocket";

typedef bool name_visitor(void *user, struct nidsd_slice name, const struct nidsd_keyword *keyword);

static bool visit_aliases(const char *names, const struct nidsd_keyword *keyword,
                          name_visitor *visit, void *user)
{
    for (struct nidsd_slice rest = nidsd_slice_text(names); rest.length;) {
        if (!visit(user, nidsd_slice_split(&rest, '|'), keyword))
            return false;
    }
    return true;
}

static bool visit_names(name_visitor *visit, void *user)
{
    for (const struct nidsd_keyword_list *list = nidsd_keyword_lists; list->title; list++) {
        for (const struct nidsd_keyword *keyword = list->keywords; keyword->names; keyword++) {
            if (!visit_aliases(keyword->names, keyword, visit, user))
                return false;
        }
    }
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        const struct nidsd_protocol *protocol = nidsd_protocols[app];
        for (size_t i = 0; i < protocol->field_count; i++) {
            if (!visit_aliases(protocol->fields[i].names, &nidsd_keyword_field, visit, user))
                return false;
        }
    }
    return true;
}

static bool index_name(void *user, struct nidsd_slice name, const struct nidsd_keyword *keyword)
{
    struct nidsd_rules *rules = user;
    uint32_t index = nidsd_map_intern(&rules->keyword_names, name);
    if (index == NIDSD_MAP_NONE)
        return false;
    if (index == rules->keywords.count) {
        struct nidsd_keyword_entry entry = { keyword, keyword, nidsd_dialects_of_keyword(name) };
        return NIDSD_VECTOR_PUSH(&rules->keywords, &entry);
    }
    /* A name that comes again is a field of several protocols, or has a meaning in Snort 3. */
    if (keyword != &nidsd_keyword_field)
        rules->keywords.items[index].in_snort3 = keyword;
    return true;
}

bool nidsd_keywords_index(struct nidsd_rules *rules, struct nidsd_error *err)
{
    return visit_names(index_name, rules) || nidsd_error_memory(err);
}

const struct nidsd_keyword_entry *nidsd_keyword_entry(const struct nidsd_rules *rules,
                                                      struct nidsd_slice name)
{
    uint8_t lower[MAX_NAME];
    if (name.length > sizeof(lower))
        return NULL;
    for (size_t i = 0; i < name.length; i++)
        lower[i] = nidsd_lower(name.data[i]);
    uint32_t index = nidsd_map_find(&rules->keyword_names, nidsd_slice_of(lower, name.length));
    return index == NIDSD_MAP_NONE ? NULL : &rules->keywords.items[index];
}

const struct nidsd_keyword *nidsd_keyword_find(const struct nidsd_rules *rules,
                                               struct nidsd_slice name)
{
    const struct nidsd_keyword_entry *entry = nidsd_keyword_entry(rules, name);
    return entry ? entry->keyword : NULL;
}

struct suggestion {
    struct nidsd_nearest nearest;
    char best[MAX_NAME];
};

static bool offer_name(void *user, struct nidsd_slice name, const struct nidsd_keyword *keyword)
{
    struct suggestion *suggestion = user;
    char text[MAX_NAME];
    snprintf(text, sizeof(text), "%.*s", (int)name.length, nidsd_slice_chars(name));
    nidsd_nearest_offer(&suggestion->nearest, text);
    if (suggestion->nearest.best == text)
        suggestion->nearest.best = memcpy(suggestion->best, text, sizeof(text));
    return true;
}

bool nidsd_keyword_explain_missing(struct nidsd_slice name, struct nidsd_error *err)
{
    struct suggestion suggestion = { .nearest = { .word = name } };
    struct nidsd_slice family = nidsd_slice_first(
        name, nidsd_min(nidsd_slice_find(name, '.'), nidsd_slice_find(name, '_')));
    if (nidsd_text_choice(name, foreign_names) >= 0 ||
        nidsd_text_choice(family, foreign_families) >= 0)
        return nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED, "the keyword %.*s is not supported",
                               NIDSD_SLICE_ARGS(name));
    visit_names(offer_name, &suggestion);
    if (suggestion.nearest.best)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "'%.*s' is not a keyword; did you mean %s?",
                               NIDSD_SLICE_ARGS(name), suggestion.best);
    return nidsd_error_set(err, NIDSD_ERR_INVALID, "'%.*s' is not a keyword",
                           NIDSD_SLICE_ARGS(name));
}
