/* Knows no keyword: it learns what an option means from what it changed in the draft. */
#include "detect/explain/outline.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "ruleset/keyword.h"

enum {
    MAX_TEXT = 1024,
    HEADER_WORDS = 7,
    STATE_FLAGS = NIDSD_RULE_FLOW | NIDSD_RULE_ESTABLISHED | NIDSD_RULE_NOT_ESTABLISHED,
};

__attribute__((format(printf, 2, 3))) static const char *compose(struct nidsd_outline *outline,
                                                                 const char *format, ...)
{
    char text[MAX_TEXT];
    va_list args;
    va_start(args, format);
    if (vsnprintf(text, sizeof(text), format, args) >= MAX_TEXT)
        memcpy(text + MAX_TEXT - sizeof("..."), "...", sizeof("..."));
    va_end(args);
    const char *copy = nidsd_arena_text(&outline->texts, nidsd_slice_text(text));
    outline->incomplete |= !copy;
    return copy ? copy : "";
}

static const char *copy_of(struct nidsd_outline *outline, struct nidsd_slice text)
{
    return compose(outline, "%.*s", (int)text.length, nidsd_slice_chars(text));
}

static void add(struct nidsd_outline *outline, struct nidsd_condition condition)
{
    condition.keyword = condition.keyword ? condition.keyword : "";
    outline->incomplete |= !NIDSD_VECTOR_PUSH(&outline->conditions, &condition);
}

static void take_mark(struct nidsd_outline *outline, const struct nidsd_draft *draft)
{
    outline->id = draft->rule.info;
    outline->mark = (struct nidsd_draft_mark){
        .check = draft->last_check,
        .script = draft->last_script,
        .step_count = draft->step_count,
        .flags = draft->rule.flags,
        .directions = draft->rule.header.directions,
        .sticky = draft->sticky,
    };
    if (draft->last_content) {
        outline->mark.content = *draft->last_content;
        outline->mark.content_section = draft->steps[draft->last_content_step].section;
    }
}

/* A word, or a list in brackets. */
static struct nidsd_slice next_word(struct nidsd_slice *rest)
{
    struct nidsd_slice text = nidsd_slice_trim(*rest);
    size_t length = 0;
    for (int nesting = 0; length < text.length; length++) {
        nesting += (text.data[length] == '[') - (text.data[length] == ']');
        if (nesting == 0 && nidsd_is_space(text.data[length]))
            break;
    }
    *rest = nidsd_slice_after(text, length);
    return nidsd_slice_first(text, length);
}

void nidsd_outline_header(struct nidsd_outline *outline, const struct nidsd_draft *draft,
                          struct nidsd_slice text)
{
    nidsd_arena_reset(&outline->texts);
    outline->conditions.count = 0;
    outline->incomplete = false;
    outline->sticky_text = "";
    struct nidsd_slice words[HEADER_WORDS];
    for (size_t i = 0; i < HEADER_WORDS; i++)
        words[i] = next_word(&text);
    add(outline, (struct nidsd_condition){ NIDSD_CONDITION_INSPECTION, "" });
    add(outline, (struct nidsd_condition){ NIDSD_CONDITION_PROTOCOL, copy_of(outline, words[1]) });
    bool turned = draft->rule.flags & NIDSD_RULE_BOTH_DIRECTIONS;
    for (unsigned side = 0; side < 2; side++) {
        const struct nidsd_slice *end = &words[side ? 5 : 2];
        if (end[0].length && !nidsd_slice_is(end[0], "any"))
            add(outline,
                (struct nidsd_condition){ NIDSD_CONDITION_ADDRESS, copy_of(outline, end[0]),
                                          .is_destination = side, .side = side ^ turned });
        if (end[1].length && !nidsd_slice_is(end[1], "any"))
            add(outline, (struct nidsd_condition){ NIDSD_CONDITION_PORT, copy_of(outline, end[1]),
                                                   .is_destination = side, .side = side ^ turned });
    }
    take_mark(outline, draft);
}

static void add_tests(struct nidsd_outline *outline, const struct nidsd_draft *draft,
                      struct nidsd_condition condition)
{
    const struct nidsd_draft_mark *mark = &outline->mark;
    condition.kind = NIDSD_CONDITION_OPTION;
    condition.directions = (draft->rule.header.directions | ~mark->directions) & 3;
    condition.needs = draft->rule.flags & ~mark->flags & STATE_FLAGS;
    condition.checks = mark->check ? mark->check->next : draft->rule.checks;
    for (const struct nidsd_check *check = condition.checks; check; check = check->next)
        condition.check_count++;
    condition.reads_packet = condition.checks && draft->last_check_scope == NIDSD_SCOPE_PACKET;
    condition.reads_tx = condition.checks && draft->last_check_scope == NIDSD_SCOPE_TX;
    condition.script = draft->last_script != mark->script ? draft->last_script : NULL;
    if (condition.checks || condition.script || condition.needs || condition.directions != 3)
        add(outline, condition);
}

static void add_steps(struct nidsd_outline *outline, const struct nidsd_draft *draft,
                      struct nidsd_condition condition)
{
    const char *text = condition.text;
    condition.kind = NIDSD_CONDITION_STEP;
    for (unsigned i = outline->mark.step_count; i < draft->step_count; i++) {
        bool in_sticky = draft->sections[draft->steps[i].section].buffer == draft->sticky;
        /* A buffer may bring a test of its own: that it is there. */
        bool names_buffer = draft->sticky != outline->mark.sticky;
        condition.text =
            compose(outline, "%s%s", in_sticky && !names_buffer ? outline->sticky_text : "", text);
        condition.subject = draft->steps[i].step.data;
        add(outline, condition);
    }
}

static bool modifies_content(const struct nidsd_draft_mark *mark, const struct nidsd_draft *draft)
{
    const struct nidsd_content *content = draft->last_content;
    return content && draft->step_count == mark->step_count &&
           (content->flags != mark->content.flags ||
            content->needle.nocase != mark->content.needle.nocase ||
            draft->steps[draft->last_content_step].section != mark->content_section);
}

static void add_modifier(struct nidsd_outline *outline, const void *content, const char *text)
{
    for (size_t i = 0; i < outline->conditions.count; i++) {
        struct nidsd_condition *condition = &outline->conditions.items[i];
        if (condition->subject == content)
            condition->text = compose(outline, "%s %s", condition->text, text);
    }
}

static bool requires_absence(const struct nidsd_draft *draft, struct nidsd_slice name)
{
    return nidsd_slice_is_nocase(name, "absent") && draft->sticky && draft->sticky_section >= 0 &&
           draft->sections[draft->sticky_section].absence == NIDSD_ABSENCE_REQUIRED;
}

void nidsd_outline_option(struct nidsd_outline *outline, const struct nidsd_draft *draft,
                          struct nidsd_slice name, struct nidsd_slice value)
{
    if (outline->conditions.count == 0 || nidsd_slice_is_nocase(name, "requires"))
        return; /* it is read before the header */
    struct nidsd_condition condition = { .keyword = copy_of(outline, name) };
    condition.text = compose(outline, "%s%s%.*s;", condition.keyword, value.length ? ":" : "",
                             (int)value.length, nidsd_slice_chars(value));
    if (draft->sticky != outline->mark.sticky) {
        bool is_transform = draft->sticky && draft->sticky->transform_count &&
                            outline->mark.sticky &&
                            outline->mark.sticky->plain == draft->sticky->plain;
        outline->sticky_text =
            compose(outline, "%s%s ", is_transform ? outline->sticky_text : "", condition.text);
    }
    add_tests(outline, draft, condition);
    add_steps(outline, draft, condition);
    if (modifies_content(&outline->mark, draft))
        add_modifier(outline, draft->last_content, condition.text);
    if (requires_absence(draft, name)) {
        condition.kind = NIDSD_CONDITION_ABSENCE;
        condition.text = compose(outline, "%s%s", outline->sticky_text, condition.text);
        condition.subject = draft->sticky;
        add(outline, condition);
    }
    take_mark(outline, draft);
}

void nidsd_outline_release(struct nidsd_outline *outline)
{
    free(outline->conditions.items);
    nidsd_arena_release(&outline->texts);
    *outline = (struct nidsd_outline){ 0 };
}
