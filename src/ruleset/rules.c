#include "ruleset/rules.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "ruleset/keyword.h"
#include "ruleset/lines.h"
#include "ruleset/regex.h"

enum {
    MAX_LINES = 4000000
};

void *nidsd_named_find(const struct nidsd_named *named, struct nidsd_slice name)
{
    uint32_t index = nidsd_map_find(&named->names, name);
    return index < named->things.count ? named->things.items[index] : NULL;
}

bool nidsd_named_put(struct nidsd_named *named, struct nidsd_slice name, void *thing)
{
    /* The vector grows first, so that the map never names a place that is not there. */
    if (!NIDSD_VECTOR_PUSH(&named->things, &thing))
        return false;
    uint32_t index = nidsd_map_intern(&named->names, name);
    named->things.count = named->names.count;
    if (index == NIDSD_MAP_NONE)
        return false;
    named->things.items[index] = thing;
    return true;
}

static void release_named(struct nidsd_named *named)
{
    nidsd_map_release(&named->names);
    free(named->things.items);
}

static void report(const struct nidsd_rules *rules, enum nidsd_load_outcome outcome,
                   struct nidsd_error *cause)
{
    if (rules->file)
        nidsd_error_prefix(cause, "%s:%u", rules->file, rules->line);
    if (rules->callback)
        rules->callback(rules->user, outcome, cause->text);
}

void nidsd_rules_remark(struct nidsd_rules *rules, const char *format, ...)
{
    struct nidsd_error remark;
    char text[sizeof(remark.text)];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    uint32_t earlier = rules->remarks.count;
    if (nidsd_map_intern(&rules->remarks, nidsd_slice_text(text)) < earlier)
        return;
    nidsd_error_set(&remark, NIDSD_ERR_INVALID, "%s", text);
    report(rules, NIDSD_LOAD_WARNING, &remark);
}

bool nidsd_rules_key(struct nidsd_rules *rules, struct nidsd_slice head, struct nidsd_slice tail,
                     struct nidsd_slice *key, struct nidsd_error *err)
{
    uint8_t *bytes = nidsd_arena_take(&rules->scratch, head.length + tail.length);
    *key = nidsd_slice_of(bytes, head.length + tail.length);
    if (!bytes)
        return nidsd_error_memory(err);
    memcpy(bytes, nidsd_slice_chars(head), head.length);
    memcpy(bytes + head.length, nidsd_slice_chars(tail), tail.length);
    return true;
}

bool nidsd_rules_lower_key(struct nidsd_rules *rules, struct nidsd_slice text,
                           struct nidsd_slice *key, struct nidsd_error *err)
{
    uint8_t *bytes = nidsd_arena_take(&rules->scratch, text.length);
    *key = nidsd_slice_of(bytes, text.length);
    for (size_t i = 0; bytes && i < text.length; i++)
        bytes[i] = nidsd_lower(text.data[i]);
    return bytes || nidsd_error_memory(err);
}

/* All in the arena: small blocks on the heap would mingle with those of the next rule set. */
static struct nidsd_set *keep_set(struct nidsd_rules *rules, enum nidsd_range_kind kind,
                                  struct nidsd_slice key, const struct nidsd_ranges *ranges)
{
    struct nidsd_set fresh = { *ranges, rules->sets.things.count, kind,
                               nidsd_ranges_are_all(ranges, kind) };
    size_t size = ranges->list.count * sizeof(struct nidsd_range);
    size_t alignment = _Alignof(struct nidsd_range); /* stricter than the arena's */
    uint8_t *room = nidsd_arena_take(&rules->arena, size + alignment);
    if (!room)
        return NULL;
    room += -(uintptr_t)room % alignment;
    fresh.ranges.list.items = size ? memcpy(room, ranges->list.items, size) : NULL;
    fresh.ranges.list.capacity = ranges->list.count;
    struct nidsd_set *set = nidsd_arena_copy(&rules->arena, &fresh, sizeof(fresh));
    return set && nidsd_named_put(&rules->sets, key, set) ? set : NULL;
}

/* Thousands of rules may name one long variable with a fault at its end. */
static bool parse_set(struct nidsd_rules *rules, enum nidsd_range_kind kind, struct nidsd_slice key,
                      struct nidsd_slice text, struct nidsd_ranges *ranges, struct nidsd_error *err)
{
    char *fault = nidsd_named_find(&rules->faulty_sets, key);
    if (fault)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s", fault);
    size_t before = rules->expansion;
    if (nidsd_ranges_parse_next(ranges, kind, text, rules->settings, &rules->expansion, err))
        return true;
    if (rules->expansion == before || err->code != NIDSD_ERR_INVALID)
        return false;
    fault = nidsd_arena_text(&rules->arena, nidsd_slice_text(err->text));
    if (!fault || !nidsd_named_put(&rules->faulty_sets, key, fault))
        nidsd_error_memory(err);
    return false;
}

const struct nidsd_set *nidsd_rules_set(struct nidsd_rules *rules, enum nidsd_range_kind kind,
                                        struct nidsd_slice text, struct nidsd_error *err)
{
    struct nidsd_slice key;
    if (!nidsd_rules_key(rules, nidsd_slice_of(&kind, sizeof(kind)), text, &key, err))
        return NULL;
    struct nidsd_set *set = nidsd_named_find(&rules->sets, key);
    struct nidsd_ranges ranges = { 0 };
    if (!set && parse_set(rules, kind, key, text, &ranges, err)) {
        if (ranges.negated_any)
            nidsd_rules_remark(rules, "%.*s negates a variable that is 'any', and is read as 'any'",
                               NIDSD_SLICE_ARGS(text));
        set = keep_set(rules, kind, key, &ranges);
        nidsd_ranges_release(&ranges);
        if (!set)
            nidsd_error_memory(err);
    }
    return set;
}

/* Actions that the setting leaves out follow the others, in their usual order. */
static void rank_actions(struct nidsd_rules *rules)
{
    uint8_t rank = NIDSD_COUNT_OF(rules->action_ranks);
    for (size_t place = 0; place < NIDSD_ACTION_CONFIG; place++) {
        char key[sizeof("action-order.0")];
        snprintf(key, sizeof(key), "action-order.%zu", place);
        const char *name = nidsd_settings_lookup(rules->settings, key);
        uint64_t action;
        struct nidsd_error unused;
        if (name &&
            nidsd_setting_parse(&nidsd_setting_info[NIDSD_SETTING_ACTION_ORDER], name, &action,
                                &unused) &&
            !rules->action_ranks[action])
            rules->action_ranks[action] = rank--;
    }
    for (size_t action = 0; action <= NIDSD_ACTION_CONFIG; action++) {
        if (!rules->action_ranks[action])
            rules->action_ranks[action] = rank--;
    }
}

bool nidsd_rules_init(struct nidsd_rules *rules, const struct nidsd_settings *settings,
                      nidsd_load_callback *callback, void *user, struct nidsd_error *err)
{
    *rules = (struct nidsd_rules){ .settings = settings, .callback = callback, .user = user };
    rules->arena.failures = rules->texts.failures = &rules->memory_failures;
    rules->scratch.failures = &rules->memory_failures;
    rank_actions(rules);
    return nidsd_keywords_index(rules, err) && nidsd_labels_add_built_in(rules, err);
}

/* Whole words first, which is several times faster. */
static uint64_t digest_of(struct nidsd_slice text)
{
    uint64_t digest = 0;
    for (uint64_t word; text.length >= sizeof(word); text = nidsd_slice_after(text, sizeof(word))) {
        memcpy(&word, text.data, sizeof(word));
        digest = nidsd_hash_word(digest, word);
    }
    return nidsd_hash_bytes(digest, text);
}

/* Of two rules with one id, the higher revision stays. */
static bool add_rule(struct nidsd_rules *rules, struct nidsd_slice line, struct nidsd_error *err)
{
    struct nidsd_rule *rule = nidsd_rule_parse(rules, line, err);
    if (!rule)
        return false;
    rule->digest ^= digest_of(nidsd_slice_trim(line));
    const uint32_t id[] = { rule->info.gid, rule->info.sid };
    struct nidsd_slice key = rule->info.sid ? nidsd_slice_of(id, sizeof(id)) : line;
    const struct nidsd_rule *earlier = nidsd_named_find(&rules->rules, key);
    if (earlier && earlier->info.rev == rule->info.rev && earlier->digest != rule->digest)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "an earlier rule has the same sid (%u) and rev", rule->info.sid);
    if (earlier && rule->info.sid)
        nidsd_rules_remark(rules, "sid %u is given twice; the highest rev is used", rule->info.sid);
    if (earlier && earlier->info.rev >= rule->info.rev)
        return true;
    return nidsd_named_put(&rules->rules, key, rule) || nidsd_error_memory(err);
}

static bool read_line(struct nidsd_rules *rules, enum nidsd_text_kind kind, struct nidsd_slice line,
                      struct nidsd_error *err)
{
    if (line.length > NIDSD_MAX_LINE)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the line is longer than %d bytes",
                               NIDSD_MAX_LINE);
    if (nidsd_slice_find(line, 0) < line.length)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "the line has a zero byte; is this a text file in UTF-8?");
    switch (kind) {
    case NIDSD_TEXT_CLASSIFICATIONS:
        return nidsd_classification_parse(rules, line, err);
    case NIDSD_TEXT_REFERENCES:
        return nidsd_reference_parse(rules, line, err);
    case NIDSD_TEXT_THRESHOLDS:
        return nidsd_limit_line_parse(rules, line, err);
    case NIDSD_TEXT_RULES:
        break;
    }
    return add_rule(rules, line, err);
}

static void reject_line(struct nidsd_rules *rules, enum nidsd_text_kind kind,
                        struct nidsd_error *cause)
{
    bool unsupported = cause->code == NIDSD_ERR_UNSUPPORTED;
    if (kind == NIDSD_TEXT_RULES)
        ++*(unsupported ? &rules->unsupported : &rules->malformed);
    report(rules, unsupported ? NIDSD_LOAD_UNSUPPORTED : NIDSD_LOAD_MALFORMED, cause);
}

/* Text pasted from a web page or a word processor looks right, so the cause needs naming. */
static void name_look_alikes(struct nidsd_slice line, struct nidsd_error *cause)
{
    const char *name = cause->code == NIDSD_ERR_INVALID ? nidsd_text_look_alike(line, NULL) : NULL;
    if (name)
        nidsd_error_set(cause, cause->code, "%s; note that the line has %s", cause->text, name);
}

static void tell(const struct nidsd_rules *rules, enum nidsd_text_kind kind,
                 struct nidsd_slice line, const struct nidsd_error *cause)
{
    if (kind == NIDSD_TEXT_RULES)
        rules->observer->line(rules->observer->user, rules->file, rules->line,
                              nidsd_slice_trim(line), cause);
}

static bool is_utf16(struct nidsd_slice text)
{
    return nidsd_slice_starts(text, "\xff\xfe") || nidsd_slice_starts(text, "\xfe\xff") ||
           (text.length >= 4 && text.data[0] && !text.data[1] && text.data[2] && !text.data[3]);
}

static void settle_dialect(struct nidsd_rules *rules, struct nidsd_slice text)
{
    uint64_t choice = nidsd_setting(rules->settings, NIDSD_SETTING_RULE_DIALECT);
    rules->dialect_given = choice < NIDSD_DIALECT_COUNT;
    rules->dialect = rules->dialect_given ? choice : nidsd_dialect_of_file(rules, text);
}

/* Returns what is kept. A file that mixes dialects is read once more, if it is still whole. */
static struct nidsd_slice let_go(const struct nidsd_rules *rules, struct nidsd_slice text,
                                 size_t unread)
{
    enum {
        STRETCH = 1 << 20
    };
    size_t read = text.length - unread;
    if (!rules->done_with || rules->mixed || read < STRETCH)
        return text;
    rules->done_with(nidsd_slice_first(text, read));
    return nidsd_slice_after(text, read);
}

/* Before any of the text is loaded. Lines are joined only if there could be too many. */
static bool check_line_count(const struct nidsd_rules *rules, enum nidsd_text_kind kind,
                             const char *name, struct nidsd_slice text, struct nidsd_error *err)
{
    size_t room = MAX_LINES - nidsd_min(rules->lines_read, MAX_LINES);
    struct nidsd_lines lines = nidsd_lines_of(text, kind == NIDSD_TEXT_RULES);
    if (!nidsd_lines_may_exceed(&lines, room))
        return true;
    size_t count = 0;
    for (struct nidsd_slice line; count <= room && nidsd_lines_next(&lines, &line);)
        count++;
    nidsd_lines_release(&lines);
    if (lines.failed)
        return nidsd_error_memory(err);
    if (count <= room)
        return true;
    nidsd_error_set(err, NIDSD_ERR_INVALID, "there are more than %d rules and other lines in all",
                    MAX_LINES);
    return name && nidsd_error_prefix(err, "%s:%u", name, lines.first);
}

bool nidsd_rules_add(struct nidsd_rules *rules, enum nidsd_text_kind kind, const char *name,
                     struct nidsd_slice text, struct nidsd_error *err)
{
    if (!check_line_count(rules, kind, name, text, err))
        return false;
    rules->file = name;
    if (is_utf16(text)) {
        rules->line = 1;
        nidsd_error_set(err, NIDSD_ERR_INVALID, "the file is in UTF-16; save it as UTF-8");
        reject_line(rules, kind, err);
        text.length = 0;
    }
    struct nidsd_lines lines = nidsd_lines_of(text, kind == NIDSD_TEXT_RULES);
    if (kind == NIDSD_TEXT_RULES)
        settle_dialect(rules, text);
    lines.begin_and_end = lines.of_rules && rules->dialect == NIDSD_DIALECT_SNORT3;
    lines.keeps_comments = rules->observer != NULL;
    struct nidsd_slice kept = text;
    bool ok = true;
    for (struct nidsd_slice line; ok && nidsd_lines_next(&lines, &line);) {
        nidsd_arena_reset(&rules->scratch);
        rules->line = lines.first;
        rules->lines_read += !nidsd_slice_starts(line, "#");
        kept = let_go(rules, kept, lines.text.length);
        if (nidsd_slice_starts(line, "#") || read_line(rules, kind, line, err)) {
            if (rules->observer)
                tell(rules, kind, line, NULL);
            continue;
        }
        ok = err->code != NIDSD_ERR_MEMORY && !rules->memory_failures;
        if (!ok)
            break;
        name_look_alikes(line, err);
        if (rules->observer)
            tell(rules, kind, line, err);
        rules->refused = nidsd_slice_trim(line);
        reject_line(rules, kind, err);
        rules->refused.length = 0;
    }
    rules->memory_failures += !ok || lines.failed;
    nidsd_lines_release(&lines);
    if (rules->mixed && kept.length == text.length)
        nidsd_dialect_warn_twofold(rules, text);
    rules->mixed = false;
    rules->file = NULL;
    return !rules->memory_failures || nidsd_error_memory(err);
}

/* Sorted in the place of the rules, which lie too far apart for the caches. */
struct ranked_rule {
    __uint128_t rank;
    struct nidsd_rule *rule;
};

/* The highest order runs first, and then the lowest priority, sid and gid. */
static __uint128_t rank_of(const struct nidsd_rule *rule)
{
    uint64_t high = (uint64_t)~rule->order << 32 | rule->info.priority;
    return (__uint128_t)high << 64 | (uint64_t)rule->info.sid << 32 | rule->info.gid;
}

static int compare_ranks(const void *a, const void *b)
{
    const struct ranked_rule *left = a;
    const struct ranked_rule *right = b;
    return NIDSD_COMPARE(left->rank, right->rank);
}

static bool may_block(const struct nidsd_rule *rule)
{
    for (const struct nidsd_limit *limit = rule->limits; limit; limit = limit->next) {
        if (limit->type == NIDSD_LIMIT_RATE_FILTER && nidsd_action_blocks(limit->new_action))
            return true;
    }
    return nidsd_action_blocks(rule->info.action);
}

static bool put_in_running_order(struct nidsd_rules *rules)
{
    size_t count = nidsd_rules_count(rules);
    void **list = rules->rules.things.items;
    struct ranked_rule *ranked = calloc(count + 1, sizeof(*ranked));
    if (!ranked)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct nidsd_rule *rule = list[i];
        ranked[i] = (struct ranked_rule){ rank_of(rule), rule };
        rules->blocks_content |= rule->phase != NIDSD_PHASE_IP_ONLY && may_block(rule);
    }
    nidsd_sort(ranked, count, sizeof(*ranked), compare_ranks);
    for (size_t i = 0; i < count; i++) {
        ranked[i].rule->info.index = i;
        list[i] = ranked[i].rule;
    }
    free(ranked);
    return true;
}

bool nidsd_rules_finish(struct nidsd_rules *rules, struct nidsd_error *err)
{
    rules->finished = true;
    rules->predecessor = NULL;
    if (!nidsd_limits_attach(rules, err) || !nidsd_activations_check(rules, err))
        return false;
    if (rules->memory_failures)
        return nidsd_error_memory(err);
    nidsd_map_release(&rules->rules.names);
    return put_in_running_order(rules) || nidsd_error_memory(err);
}

void nidsd_rules_forget_texts(struct nidsd_rules *rules)
{
    for (size_t i = 0; i < nidsd_rules_count(rules); i++)
        ((struct nidsd_rule *)rules->rules.things.items[i])->info.text = "";
    nidsd_arena_release(&rules->texts);
    rules->forgets_texts = true;
}

void nidsd_rules_destroy(struct nidsd_rules *rules)
{
    for (size_t i = 0; i < rules->regexes.things.count; i++)
        nidsd_regex_release(rules->regexes.things.items[i]);
    nidsd_regex_trim();
    release_named(&rules->rules);
    release_named(&rules->sets);
    release_named(&rules->faulty_sets);
    release_named(&rules->buffers);
    release_named(&rules->variables);
    release_named(&rules->classifications);
    release_named(&rules->references);
    release_named(&rules->regexes);
    nidsd_map_release(&rules->keyword_names);
    nidsd_map_release(&rules->remarks);
    free(rules->keywords.items);
    free(rules->limit_lines.items);
    free(rules->sequels.items);
    free(rules->places);
    nidsd_arena_release(&rules->scratch);
    nidsd_arena_release(&rules->texts);
    nidsd_arena_release(&rules->arena);
}
