#include "daemon/explain/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <time.h>

#include "base/text.h"
#include "daemon/text/figures.h"
#include "ruleset/keyword.h"

enum {
    USUAL_FLOWS = 3,
    MAX_SETTERS = 3,
    MAX_VARIABLES = 6,
    MAX_LINE = 4096,
    ROW = 16,
    /* Indents. */
    ITEM = 3,
    DETAIL = 6,
};

/* Every line goes through here, so nothing in a rule or a packet can steer the terminal. */
__attribute__((format(printf, 3, 4))) static void say(const struct nidsd_explain_report *report,
                                                      int indent, const char *format, ...)
{
    char text[MAX_LINE];
    char safe[4 * MAX_LINE];
    va_list args;
    va_start(args, format);
    bool cut = vsnprintf(text, sizeof(text), format, args) >= MAX_LINE;
    va_end(args);
    nidsd_text_printable(safe, sizeof(safe), nidsd_slice_text(text));
    fprintf(report->out, "%*s%s%s\n", indent, "", safe, cut ? "..." : "");
}

static void print_source(const struct nidsd_explain_report *report,
                         const struct nidsd_rule_source *source, const char *state)
{
    say(report, 0, "Rule %u:%u, at %s:%u%s", source->id.gid, source->id.sid, source->file,
        source->line, state);
    say(report, ITEM, "%s", source->text);
}

void nidsd_explain_print_unloaded(const struct nidsd_explain_report *report)
{
    const struct nidsd_rule_sources *sources = report->sources;
    bool found = false;
    for (size_t i = 0; i < sources->lines.count; i++) {
        const struct nidsd_rule_source *source = &sources->lines.items[i];
        if (!nidsd_rule_source_is_wanted(sources, source))
            continue;
        found = true;
        if (source->refusal) {
            print_source(report, source, ", did not load:");
            say(report, 0, "The reason: %s", source->refusal);
        } else {
            print_source(report, source,
                         source->commented ? ", is commented out:" : ", is disabled:");
        }
    }
    if (!found && sources->wanted.has_gid)
        say(report, 0, "Rule %u:%u is not in the rule files.", sources->wanted.gid,
            sources->wanted.sid);
    else if (!found)
        say(report, 0, "Rule %u is not in the rule files.", sources->wanted.sid);
}

void nidsd_explain_print_inert(const struct nidsd_explain_report *report)
{
    print_source(report, &report->sources->lines.items[report->sources->loaded_line],
                 ", fits no packet:");
    say(report, 0, "It has enable:no, or an option that its protocol lacks, as UDP does flags.");
}

static bool is_loaded(const struct nidsd_rule_source *source)
{
    return !source->commented && !source->refusal;
}

static size_t print_setters(const struct nidsd_explain_report *report, int indent,
                            const char *keyword, struct nidsd_slice name, bool loaded, size_t most)
{
    size_t count = 0;
    for (size_t i = 0; i < report->sources->lines.count; i++) {
        const struct nidsd_rule_source *source = &report->sources->lines.items[i];
        if (is_loaded(source) != loaded || !nidsd_rule_source_sets(source, keyword, name) ||
            count++ >= most)
            continue;
        const char *state = source->commented ? ", but is commented out" : ", but did not load";
        say(report, indent, "Rule %u:%u, at %s:%u, sets %.*s%s.", source->id.gid, source->id.sid,
            source->file, source->line, (int)name.length, nidsd_slice_chars(name),
            loaded ? "" : state);
    }
    if (most && count > most)
        say(report, indent, "So do %zu more.", count - most);
    return count;
}

/* The names in "flowbits:isset,a|b;" and the like; none for any other condition. */
static struct nidsd_slice bits_required(const struct nidsd_condition *condition)
{
    struct nidsd_slice rest = nidsd_slice_text(condition->text);
    if (nidsd_text_choice(nidsd_slice_split(&rest, ':'), "flowbits|xbits|hostbits") < 0 ||
        !nidsd_slice_is_nocase(nidsd_value_item(&rest), "isset"))
        return nidsd_slice_of(NULL, 0);
    rest = nidsd_slice_split(&rest, ';');
    return nidsd_value_item(&rest);
}

/* This needs no traffic, so it comes first. */
static void print_orphan_bits(const struct nidsd_explain_report *report)
{
    const struct nidsd_outline *outline = &report->sources->outline;
    for (size_t i = 0; i < outline->conditions.count; i++) {
        const struct nidsd_condition *condition = &outline->conditions.items[i];
        for (struct nidsd_slice names = bits_required(condition); names.length;) {
            struct nidsd_slice name = nidsd_next_bit_name(&names);
            if (print_setters(report, 0, condition->keyword, name, true, 0))
                continue;
            say(report, 0, "No loaded rule sets %.*s, which this one tests.", (int)name.length,
                nidsd_slice_chars(name));
            print_setters(report, ITEM, condition->keyword, name, false, MAX_SETTERS);
        }
    }
}

/* The variables that the text names, and those that they name. *budget bounds the lines. */
static void print_variables(const struct nidsd_explain_report *report, enum nidsd_range_kind kind,
                            const char *text, unsigned *budget)
{
    for (const char *at = strchr(text, '$'); at && *budget; at = strchr(at + 1, '$')) {
        struct nidsd_slice name = nidsd_slice_of(at + 1, strcspn(at + 1, ",] \t"));
        const char *value = nidsd_variable_value(report->settings, kind, name);
        if (!value)
            continue;
        --*budget;
        say(report, DETAIL, "$%.*s is %s", NIDSD_SLICE_ARGS(name), value);
        print_variables(report, kind, value, budget);
    }
}

static void print_excerpt(const struct nidsd_explain_report *report,
                          const struct nidsd_finding *finding)
{
    uint64_t start = finding->buffer_start + finding->excerpt_start;
    if (finding->excerpt_size < finding->buffer_size)
        say(report, DETAIL, "In %s, %zu of %zu bytes:", finding->buffer, finding->excerpt_size,
            finding->buffer_size);
    else
        say(report, DETAIL, "In %s, %zu byte%s%s", finding->buffer, finding->buffer_size,
            nidsd_plural(finding->buffer_size), finding->buffer_size ? ":" : ".");
    for (size_t row = 0; row < finding->excerpt_size; row += ROW) {
        char hex[3 * ROW + 1] = "";
        char text[ROW + 1] = "";
        for (size_t i = 0; i < ROW && row + i < finding->excerpt_size; i++) {
            uint8_t byte = finding->excerpt[row + i];
            sprintf(hex + 3 * i, "%02x ", byte);
            text[i] = (char)(byte >= ' ' && byte <= '~' ? byte : '.');
        }
        say(report, DETAIL, "%6" PRIu64 "  %-*s %s", start + row, 3 * ROW, hex, text);
    }
}

static bool shows_the_same(const struct nidsd_finding *a, const struct nidsd_finding *b)
{
    return strcmp(a->buffer, b->buffer) == 0 && a->excerpt_start == b->excerpt_start &&
           a->excerpt_size == b->excerpt_size && !memcmp(a->excerpt, b->excerpt, a->excerpt_size);
}

static void print_finding(const struct nidsd_explain_report *report,
                          const struct nidsd_finding *finding)
{
    const struct nidsd_condition *condition = finding->condition;
    bool is_port = condition->kind == NIDSD_CONDITION_PORT;
    bool is_end = is_port || condition->kind == NIDSD_CONDITION_ADDRESS;
    if (condition->kind == NIDSD_CONDITION_INSPECTION)
        say(report, ITEM, "Failed: inspection");
    else if (is_end)
        say(report, ITEM, "Failed: %s %s %s", condition->is_destination ? "destination" : "source",
            is_port ? "port" : "address", condition->text);
    else
        say(report, ITEM, "Failed: %s%s",
            condition->kind == NIDSD_CONDITION_PROTOCOL ? "protocol " : "", condition->text);
    for (struct nidsd_slice rest = nidsd_slice_text(finding->text); rest.length;) {
        struct nidsd_slice sentence = nidsd_slice_split(&rest, '\n');
        say(report, DETAIL, "%.*s", (int)sentence.length, nidsd_slice_chars(sentence));
    }
    unsigned budget = is_end ? MAX_VARIABLES : 0;
    print_variables(report, is_port ? NIDSD_RANGE_PORTS : NIDSD_RANGE_ADDRESSES, condition->text,
                    &budget);
    for (struct nidsd_slice names = bits_required(condition); names.length;)
        print_setters(report, DETAIL, condition->keyword, nidsd_next_bit_name(&names), true,
                      MAX_SETTERS);
}

struct phrase {
    char text[256];
};

static struct phrase end_of(const struct nidsd_occasion *occasion, size_t side)
{
    struct phrase end;
    char address[NIDSD_ADDRESS_TEXT_SIZE];
    bool bracketed = occasion->has_ports && occasion->tuple.ip_version == 6;
    nidsd_address_text(address, &occasion->tuple.addresses[side], occasion->tuple.ip_version);
    int length = sprintf(end.text, bracketed ? "[%s]" : "%s", address);
    if (occasion->has_ports)
        sprintf(end.text + length, ":%u", occasion->tuple.ports[side]);
    return end;
}

static struct phrase describe_occasion(const struct nidsd_occasion *occasion)
{
    static const char *const transports[] = {
        "TCP", "UDP", "ICMP", "ICMPv6", "SCTP", "IP", "Frame"
    };
    time_t seconds = (time_t)(occasion->time_ns / NIDSD_NS_PER_SECOND);
    struct tm calendar;
    char clock[32] = "";
    if (localtime_r(&seconds, &calendar))
        strftime(clock, sizeof(clock), "%F %T", &calendar);
    bool has_app = occasion->app >= NIDSD_APP_FIRST;
    struct phrase phrase;
    snprintf(phrase.text, sizeof(phrase.text), "%s %.60s -> %.60s%s%s, at %s.%06u",
             transports[nidsd_tuple_kind(&occasion->tuple)], end_of(occasion, 0).text,
             end_of(occasion, 1).text, has_app ? ", " : "",
             has_app ? nidsd_protocols[occasion->app]->name : "", clock,
             (unsigned)(occasion->time_ns % NIDSD_NS_PER_SECOND / 1000));
    return phrase;
}

static void print_passer(const struct nidsd_explain_report *report, int indent,
                         const struct nidsd_rule *passer)
{
    say(report, indent, "Passed by rule %u:%u: %s", passer->info.gid, passer->info.sid,
        passer->info.text);
}

static void print_miss(const struct nidsd_explain_report *report,
                       const struct nidsd_near_miss *miss, size_t rank)
{
    unsigned total = miss->held + miss->failed + miss->untested;
    fputc('\n', report->out);
    say(report, 0, "%zu. %s", rank, describe_occasion(&miss->occasion).text);
    if (miss->untested)
        say(report, ITEM, "Conditions that hold: %u of %u; %u cannot be tested.", miss->held, total,
            miss->untested);
    else
        say(report, ITEM, "Conditions that hold: %u of %u.", miss->held, total);
    for (size_t i = 0; i < miss->finding_count; i++) {
        const struct nidsd_finding *finding = &miss->findings[i];
        print_finding(report, finding);
        if (*finding->buffer &&
            (i + 1 == miss->finding_count || !shows_the_same(finding, finding + 1)))
            print_excerpt(report, finding);
    }
    if (miss->failed > miss->finding_count)
        say(report, ITEM, "More conditions failed.");
    if (miss->finding_count == 0)
        say(report, ITEM,
            "They did not all hold when the rule had its turn, as when a flowbit is set too late.");
    if (miss->passer)
        print_passer(report, ITEM, miss->passer);
    for (size_t skip = NIDSD_SKIP_NONE + 1; skip < NIDSD_SKIP_COUNT; skip++) {
        if (miss->skips >> skip & 1)
            say(report, ITEM, "Not all of this flow was inspected (%s): %s.",
                nidsd_skip_info[skip].name, nidsd_skip_info[skip].help);
    }
}

static void print_limit(const struct nidsd_explain_report *report, const struct nidsd_limit *limit)
{
    static const char *const types[] = {
        [NIDSD_LIMIT_LIMIT] = "threshold: type limit,",
        [NIDSD_LIMIT_THRESHOLD] = "threshold: type threshold,",
        [NIDSD_LIMIT_BOTH] = "threshold: type both,",
        [NIDSD_LIMIT_BACKOFF] = "threshold: type backoff,",
        [NIDSD_LIMIT_DETECTION_FILTER] = "detection_filter:",
    };
    static const char *const tracks[] = { "by_src",  "by_dst",  "by_both",
                                          "by_rule", "by_flow", "by_either" };
    bool backs_off = limit->type == NIDSD_LIMIT_BACKOFF;
    if (limit->type != NIDSD_LIMIT_SUPPRESS)
        say(report, DETAIL, "%s track %s, count %u, %s %u", types[limit->type],
            tracks[limit->track], limit->count, backs_off ? "multiplier" : "seconds",
            backs_off ? limit->multiplier : limit->seconds);
    else if (limit->addresses)
        say(report, DETAIL, "suppress: track %s, with this address in its list",
            tracks[limit->track]);
    else
        say(report, DETAIL, "suppress: for every address");
}

static void print_fate(const struct nidsd_explain_report *report, enum nidsd_fate fate,
                       const struct nidsd_fate_tally *tally)
{
    static const char *const endings[] = {
        [NIDSD_FATE_ALERTED] = "alerted",
        [NIDSD_FATE_PASSED] = "was hidden by a pass rule",
        [NIDSD_FATE_SUPPRESSED] = "was hidden by a suppression",
        [NIDSD_FATE_LIMITED] = "was hidden by a threshold",
        [NIDSD_FATE_OVERFLOWED] = "was hidden by packet-alert-max, as other rules alerted first",
        [NIDSD_FATE_SILENT] = "raised no alert, as it has noalert or an action such as pass or log",
        [NIDSD_FATE_AWAITED_PASS] = "was held back, as a pass rule could still cover the flow",
    };
    say(report, 0, "It matched and %s, %s time%s:", endings[fate],
        nidsd_figure_count(tally->matches).text, nidsd_plural(tally->matches));
    for (size_t i = 0; i < tally->example_count; i++) {
        const struct nidsd_fate_example *example = &tally->examples[i];
        say(report, ITEM, "%s", describe_occasion(&example->occasion).text);
        if (example->limit)
            print_limit(report, example->limit);
        if (example->passer)
            print_passer(report, DETAIL, example->passer);
    }
}

void nidsd_explain_print(const struct nidsd_explain_report *report,
                         const struct nidsd_explanation *explanation)
{
    const struct nidsd_rule_sources *sources = report->sources;
    tzset();
    print_source(report, &sources->lines.items[sources->loaded_line], ":");
    fputc('\n', report->out);
    say(report, 0, "Read %s packet%s in %s flow%s.", nidsd_figure_count(report->packets).text,
        nidsd_plural(report->packets), nidsd_figure_count(report->flows).text,
        nidsd_plural(report->flows));
    print_orphan_bits(report);
    bool matched = false;
    for (size_t fate = 0; fate < NIDSD_FATE_COUNT; fate++) {
        matched |= explanation->fates[fate].matches != 0;
        if (explanation->fates[fate].matches)
            print_fate(report, fate, &explanation->fates[fate]);
    }
    if (!matched)
        say(report, 0, "The rule never matched.");
    size_t shown = nidsd_min(explanation->miss_count, report->verbose ? SIZE_MAX : USUAL_FLOWS);
    if (shown)
        say(report, 0, "The %sflow%s that came closest:", matched ? "other " : "",
            nidsd_plural(shown));
    for (size_t i = 0; i < shown; i++)
        print_miss(report, &explanation->misses[i], i + 1);
}
