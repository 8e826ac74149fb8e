#include "daemon/account/rule_reasons.h"

#include <stdarg.h>
#include <stdio.h>

#include "daemon/text/figures.h"

enum {
    TELLING_COUNT = 10,     /* fewer checks say nothing about a literal */
    WEAK_MISSES_PER_HIT = 9 /* nine checks in ten are in vain */
};

void nidsd_literal_text(char out[NIDSD_LITERAL_TEXT_SIZE], struct nidsd_slice bytes)
{
    static const char digits[] = "0123456789abcdef";
    size_t shown = nidsd_min(bytes.length, NIDSD_MAX_LITERAL);
    size_t length = 0;
    bool in_hex = false;
    for (size_t i = 0; i < shown; i++) {
        uint8_t byte = bytes.data[i];
        bool plain = byte >= ' ' && byte <= '~' && !strchr("\"|;\\", byte);
        if (plain == in_hex)
            out[length++] = '|';
        else if (in_hex)
            out[length++] = ' ';
        in_hex = !plain;
        if (plain) {
            out[length++] = (char)byte;
        } else {
            out[length++] = digits[byte >> 4];
            out[length++] = digits[byte & 15];
        }
    }
    snprintf(out + length, NIDSD_LITERAL_TEXT_SIZE - length, "%s%s", in_hex ? "|" : "",
             shown < bytes.length ? "..." : "");
}

const char *nidsd_section_name(const struct nidsd_section *section)
{
    return section->buffer->kind == NIDSD_BUFFER_PAYLOAD ? "payload" : section->buffer->name;
}

__attribute__((format(printf, 3, 4))) static void add(struct nidsd_reasons *reasons,
                                                      const char *code, const char *format, ...)
{
    if (reasons->count == NIDSD_MAX_REASONS)
        return;
    struct nidsd_reason *reason = &reasons->items[reasons->count++];
    reason->code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason->text, sizeof(reason->text), format, arguments);
    va_end(arguments);
}

/* The first section that has a step with all these flags; NULL if none has. */
static const struct nidsd_section *section_with(const struct nidsd_rule *rule, unsigned flags)
{
    for (size_t i = 0; i < rule->section_count; i++) {
        for (size_t j = 0; j < rule->sections[i].step_count; j++) {
            if ((rule->sections[i].steps[j].flags & flags) == flags)
                return &rule->sections[i];
        }
    }
    return NULL;
}

static void judge_literal(struct nidsd_reasons *reasons, const struct nidsd_literal *literal,
                          const struct nidsd_rule_cost *cost)
{
    uint64_t misses = cost->checks - cost->matches;
    if (misses < TELLING_COUNT || misses / WEAK_MISSES_PER_HIT < cost->matches)
        return;
    char text[NIDSD_LITERAL_TEXT_SIZE];
    nidsd_literal_text(text, literal->bytes);
    add(reasons, "weak_literal", "a weak literal: \"%s\" in %s led to %s checks without a match",
        text, nidsd_section_name(literal->section), nidsd_figure_count(misses).text);
}

static void judge_lack_of_literal(struct nidsd_reasons *reasons, const struct nidsd_rule *rule,
                                  enum nidsd_route_kind kind)
{
    static const char *const occasions[] = {
        [NIDSD_ROUTE_ADDRESSES] = "traffic of the addresses that it lists",
        [NIDSD_ROUTE_EVENT] = "everything that has raised an event",
        [NIDSD_ROUTE_EVERY_FLOW] = "the start of every flow that fits its header",
        [NIDSD_ROUTE_EVERY_PACKET] = "every packet that fits its header",
        [NIDSD_ROUTE_EVERY_FRAME] = "every frame of its type",
        [NIDSD_ROUTE_EVERY_TRANSACTION] = "every transaction that fits its header",
    };
    bool has_content = section_with(rule, NIDSD_STEP_CONTENT | NIDSD_STEP_FINDS);
    add(reasons, "no_literal", "no literal%s, so it runs on %s",
        has_content ? " that is worth a scan" : "", occasions[kind]);
}

void nidsd_reasons_find(struct nidsd_reasons *reasons, const struct nidsd_rule *rule,
                        const struct nidsd_route *route, const struct nidsd_rule_cost *cost)
{
    reasons->count = 0;
    if (route->kind == NIDSD_ROUTE_LITERAL)
        judge_literal(reasons, &route->literal, cost);
    else
        judge_lack_of_literal(reasons, rule, route->kind);

    const struct nidsd_section *searched = section_with(rule, NIDSD_STEP_ROAMS);
    if (searched)
        add(reasons, "unanchored_regex", "a regex with no anchor, tried at every offset in %s",
            nidsd_section_name(searched));
    if (cost->regex_limits)
        add(reasons, "regex_limit", "a regex gave up at pcre.match-limit %s time%s",
            nidsd_figure_count(cost->regex_limits).text, nidsd_plural(cost->regex_limits));
    if (cost->step_limits)
        add(reasons, "step_limit", "it gave up at detect.inspection-recursion-limit %s time%s",
            nidsd_figure_count(cost->step_limits).text, nidsd_plural(cost->step_limits));
    if (cost->matches >= TELLING_COUNT && cost->matches >= cost->checks / 2)
        add(reasons, "matches_often", "it matches on at least half of its checks");
}
