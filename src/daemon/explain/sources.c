/* A line that did not load has no model, so the few options that matter are read from its text. */
#include "daemon/explain/sources.h"

#include <stdlib.h>

#include "base/text.h"
#include "ruleset/keyword.h"

/* False after the last. */
static bool next_option(struct nidsd_slice *rest, struct nidsd_slice *name,
                        struct nidsd_slice *value)
{
    if (rest->length == 0)
        return false;
    *value = nidsd_slice_split(rest, ';');
    *name = nidsd_slice_split(value, ':');
    if (nidsd_slice_find(*name, '(') < name->length)
        nidsd_slice_split(name, '(');
    while (nidsd_slice_starts(*name, "#"))
        *name = nidsd_slice_after(*name, 1);
    *name = nidsd_slice_trim(*name);
    *value = nidsd_slice_trim(*value);
    return true;
}

/* A header may have colons of its own. */
static struct nidsd_slice options_of(struct nidsd_slice line)
{
    size_t start = nidsd_slice_find(line, '(');
    return start < nidsd_slice_find(line, ';') ? nidsd_slice_after(line, start + 1) : line;
}

static struct nidsd_rule_id id_in(struct nidsd_slice line)
{
    struct nidsd_rule_id id = { .gid = 1 };
    struct nidsd_slice name;
    struct nidsd_slice value;
    for (struct nidsd_slice rest = options_of(line); next_option(&rest, &name, &value);) {
        int which = nidsd_text_choice(name, "gid|sid");
        size_t digits = 0;
        while (digits < value.length && nidsd_is_digit(value.data[digits]))
            digits++;
        uint64_t number;
        if (which >= 0 && nidsd_text_unsigned(nidsd_slice_first(value, digits), 10, &number) &&
            number <= UINT32_MAX)
            *(which ? &id.sid : &id.gid) = number;
    }
    return id;
}

struct nidsd_slice nidsd_next_bit_name(struct nidsd_slice *names)
{
    size_t length = nidsd_min(nidsd_slice_find(*names, '|'), nidsd_slice_find(*names, '&'));
    struct nidsd_slice name = nidsd_slice_trim(nidsd_slice_first(*names, length));
    *names = nidsd_slice_after(*names, length + 1);
    return name;
}

bool nidsd_rule_source_sets(const struct nidsd_rule_source *source, const char *keyword,
                            struct nidsd_slice name)
{
    const char *family = strcasecmp(keyword, "flowbits") == 0 ? "flowbits" : "xbits|hostbits";
    struct nidsd_slice rest = options_of(nidsd_slice_text(source->text));
    struct nidsd_slice option;
    struct nidsd_slice value;
    while (next_option(&rest, &option, &value)) {
        if (nidsd_text_choice(option, family) < 0 ||
            nidsd_text_choice(nidsd_value_item(&value), "set|setx|toggle") < 0)
            continue;
        for (struct nidsd_slice names = nidsd_value_item(&value); names.length;) {
            if (nidsd_slice_equal(nidsd_next_bit_name(&names), name))
                return true;
        }
    }
    return false;
}

bool nidsd_rule_source_is_wanted(const struct nidsd_rule_sources *sources,
                                 const struct nidsd_rule_source *source)
{
    return source->id.sid == sources->wanted.sid &&
           (!sources->wanted.has_gid || source->id.gid == sources->wanted.gid);
}

static void hear_header(void *user, const struct nidsd_draft *draft, struct nidsd_slice text)
{
    struct nidsd_rule_sources *sources = user;
    nidsd_outline_header(&sources->current, draft, text);
}

static void hear_option(void *user, const struct nidsd_draft *draft, struct nidsd_slice name,
                        struct nidsd_slice value)
{
    struct nidsd_rule_sources *sources = user;
    nidsd_outline_option(&sources->current, draft, name, value);
}

/* The highest revision is the one in force. A sid alone means generator 1, if that has it. */
static bool supersedes(const struct nidsd_outline *fresh, const struct nidsd_outline *kept)
{
    if (kept->conditions.count == 0)
        return true;
    return fresh->id.gid == kept->id.gid ? fresh->id.rev > kept->id.rev : fresh->id.gid == 1;
}

static void hear_line(void *user, const char *file, unsigned number, struct nidsd_slice text,
                      const struct nidsd_error *cause)
{
    struct nidsd_rule_sources *sources = user;
    if (text.length == 0)
        return;
    struct nidsd_rule_source source = { .line = number, .commented = text.data[0] == '#' };
    bool loaded = !cause && !source.commented;
    const struct nidsd_rule_info *info = &sources->current.id;
    source.id = loaded ? (struct nidsd_rule_id){ info->gid, info->sid } : id_in(text);
    bool wanted = nidsd_rule_source_is_wanted(sources, &source);
    if (!wanted && !memmem(text.data, text.length, "bits", strlen("bits")))
        return;
    source.file = nidsd_arena_text(&sources->texts, nidsd_slice_text(file));
    source.text = nidsd_arena_text(&sources->texts, text);
    if (cause)
        source.refusal = nidsd_arena_text(&sources->texts, nidsd_slice_text(cause->text));
    if (!source.file || !source.text || (cause && !source.refusal) ||
        !NIDSD_VECTOR_PUSH(&sources->lines, &source)) {
        sources->incomplete = true;
    } else if (wanted && loaded && supersedes(&sources->current, &sources->outline)) {
        nidsd_outline_release(&sources->outline);
        sources->outline = sources->current;
        sources->current = (struct nidsd_outline){ 0 };
        sources->loaded_line = sources->lines.count - 1;
        sources->incomplete |= sources->outline.incomplete;
    }
}

const struct nidsd_rule_observer *nidsd_rule_sources_observe(struct nidsd_rule_sources *sources,
                                                             struct nidsd_rule_id wanted)
{
    sources->wanted = wanted;
    sources->observer = (struct nidsd_rule_observer){
        .user = sources,
        .header = hear_header,
        .option = hear_option,
        .line = hear_line,
    };
    return &sources->observer;
}

const struct nidsd_rule *nidsd_rule_sources_rule(const struct nidsd_rule_sources *sources,
                                                 const struct nidsd_rules *rules)
{
    const struct nidsd_outline *outline = &sources->outline;
    for (size_t i = 0; outline->conditions.count && i < nidsd_rules_count(rules); i++) {
        const struct nidsd_rule *rule = nidsd_rules_at(rules, i);
        if (rule->info.gid == outline->id.gid && rule->info.sid == outline->id.sid)
            return rule;
    }
    return NULL;
}

void nidsd_rule_sources_release(struct nidsd_rule_sources *sources)
{
    nidsd_outline_release(&sources->outline);
    nidsd_outline_release(&sources->current);
    nidsd_arena_release(&sources->texts);
    free(sources->lines.items);
}
