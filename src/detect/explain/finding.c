/* Says what was found instead, for the header and for options that read no buffer. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "detect/explain/attempt.h"
#include "ruleset/keyword.h"

enum {
    MAX_LISTED = 8
};

void nidsd_finding_say(struct nidsd_finding *finding, const char *format, ...)
{
    size_t used = strlen(finding->text);
    size_t room = sizeof(finding->text) - used;
    va_list args;
    va_start(args, format);
    size_t length = vsnprintf(finding->text + used, room, format, args);
    va_end(args);
    if (length + 1 < room)
        memcpy(finding->text + used + length, "\n", sizeof("\n"));
    else
        finding->text[used] = '\0';
}

/* Adds to a list that has commas between its items. */
static void add_item(char *list, size_t size, const char *item)
{
    size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used ? ", " : "", item);
}

static void describe_protocol(struct nidsd_finding *finding, const struct nidsd_attempt *attempt)
{
    static const char *const kinds[] = {
        "TCP", "UDP", "ICMPv4", "ICMPv6", "SCTP", "other", "not IP"
    };
    const struct nidsd_match *match = &attempt->detector->match;
    const struct nidsd_header *header = &attempt->rule->header;
    char wanted[128] = "";
    if (!nidsd_attempt_transport_fits(attempt)) {
        for (size_t kind = 0; kind < NIDSD_KIND_NOT_IP; kind++) {
            if (header->kinds >> kind & 1)
                add_item(wanted, sizeof(wanted), kinds[kind]);
        }
        if (header->ip_version)
            add_item(wanted, sizeof(wanted), header->ip_version == 4 ? "over IPv4" : "over IPv6");
        nidsd_finding_say(finding, "The packet is %s over IPv%u; the rule needs %s.",
                          kinds[nidsd_tuple_kind(&match->packet->tuple)],
                          match->packet->tuple.ip_version, wanted);
        return;
    }
    for (size_t app = NIDSD_APP_FIRST; app < NIDSD_APP_COUNT; app++) {
        if (nidsd_apps_of(attempt->rule) >> app & 1)
            add_item(wanted, sizeof(wanted), nidsd_protocols[app]->name);
    }
    unsigned app = match->flow ? match->flow->app_id : NIDSD_APP_UNKNOWN;
    if (app >= NIDSD_APP_FIRST)
        nidsd_finding_say(finding, "The flow was recognised as %s; the rule needs %s.",
                          nidsd_protocols[app]->name, wanted);
    else
        nidsd_finding_say(finding, "The flow's protocol was not recognised; the rule needs %s.",
                          wanted);
}

static void show_raw_bytes(struct nidsd_finding *finding, const struct nidsd_attempt *attempt)
{
    const struct nidsd_detector *detector = attempt->detector;
    bool from_stream = detector->chunk.bytes.length;
    struct nidsd_slice bytes =
        from_stream ? detector->chunk.bytes : detector->match.packet->payload;
    size_t focus = 0;
    for (size_t i = attempt->outline->conditions.count; i-- > 0;) {
        const struct nidsd_trial *trial = &attempt->trials[i];
        const struct nidsd_content *content =
            trial->step ? nidsd_step_wanted_content(trial->step) : NULL;
        const uint8_t *found = content ? nidsd_needle_find(&content->needle, bytes) : NULL;
        focus = found ? (size_t)(found - bytes.data) : focus;
    }
    if (bytes.length)
        nidsd_finding_show(finding, from_stream ? "the stream" : "the packet's payload", bytes,
                           focus);
}

static void describe_hidden(struct nidsd_finding *finding, const struct nidsd_attempt *attempt)
{
    const struct nidsd_packet *packet = attempt->detector->match.packet;
    if (!attempt->joined) {
        nidsd_finding_say(finding, "The rule was not run on this packet (%s).",
                          nidsd_skip_info[packet->skipped].name);
        show_raw_bytes(finding, attempt);
        return;
    }
    nidsd_finding_say(finding,
                      "These bytes came in several packets, and were not inspected together.");
    if (attempt->rule->flags & NIDSD_RULE_IN_STREAM)
        nidsd_finding_say(finding,
                          "A rule with an anchor, such as depth, sees one chunk at a time.");
    else
        nidsd_finding_say(finding,
                          "A rule with dsize, flags or the like sees one packet at a time.");
    nidsd_finding_show(finding, "the stream", packet->payload, 0);
}

static void describe_end(struct nidsd_finding *finding, const struct nidsd_attempt *attempt)
{
    const struct nidsd_condition *condition = finding->condition;
    const struct nidsd_packet *packet = attempt->detector->match.packet;
    unsigned side = condition->side ^ attempt->turned;
    char address[NIDSD_ADDRESS_TEXT_SIZE];
    nidsd_address_text(address, &packet->tuple.addresses[side], packet->tuple.ip_version);
    if (condition->kind == NIDSD_CONDITION_ADDRESS)
        nidsd_finding_say(finding, "The address is %s.", address);
    else if (packet->flags & NIDSD_PACKET_PORTS)
        nidsd_finding_say(finding, "The port is %u.", packet->tuple.ports[side]);
    else
        nidsd_finding_say(finding, "The packet has no ports.");
    if (condition->kind == NIDSD_CONDITION_PORT && attempt->rule->header.services)
        nidsd_finding_say(finding,
                          "Any would do, had the flow been recognised as the rule's service.");
    if (attempt->wrong_way)
        nidsd_finding_say(finding, "The header would fit the opposite direction.");
}

static void describe_variables(struct nidsd_finding *finding, const struct nidsd_attempt *attempt,
                               enum nidsd_variable_kind kind)
{
    const struct nidsd_detector *detector = attempt->detector;
    const struct nidsd_rules *rules = detector->plan->rules;
    char list[NIDSD_EXPLAIN_TEXT / 2] = "";
    size_t count = 0;
    for (const struct nidsd_variable *variable = detector->match.flow->variables; variable;
         variable = variable->next) {
        if (variable->kind != kind || count++ >= MAX_LISTED)
            continue;
        char item[128];
        const char *name = rules->variables.things.items[variable->id];
        if (kind == NIDSD_VARIABLE_NUMBER)
            snprintf(item, sizeof(item), "%s = %u", name, variable->number);
        else
            snprintf(item, sizeof(item), "%s", name);
        add_item(list, sizeof(list), item);
    }
    const char *what = kind == NIDSD_VARIABLE_BIT ? "flowbits" : "flowints";
    if (count)
        nidsd_finding_say(finding, "The flow's %s are: %s%s.", what, list,
                          count > MAX_LISTED ? " and more" : "");
    else
        nidsd_finding_say(finding, "The flow has no %s set.", what);
}

static void describe_tcp_flags(struct nidsd_finding *finding, uint8_t flags)
{
    static const char letters[] = "FSRPAUEC";
    char text[sizeof(letters)] = "0";
    size_t length = 0;
    for (size_t bit = 0; letters[bit]; bit++) {
        if (flags >> bit & 1)
            text[length++] = letters[bit];
    }
    nidsd_finding_say(finding, "The packet's flags are %s.", text);
}

static bool describe_field_number(struct nidsd_finding *finding, const struct nidsd_match *match)
{
    const struct nidsd_field *field =
        nidsd_field_find(match->parser->protocol, nidsd_slice_text(finding->condition->keyword));
    if (!field || !field->number || field->stage[match->direction] == NIDSD_NEVER)
        return false;
    struct nidsd_field_query query = { match->tx, match->direction, 0, field->argument };
    uint64_t value;
    if (field->number(match->parser, &query, &value))
        nidsd_finding_say(finding, "The message's value is %" PRIu64 ".", value);
    else
        nidsd_finding_say(finding, "The message has no such value.");
    return true;
}

static void describe_addresses(struct nidsd_finding *finding, const struct nidsd_packet *packet)
{
    for (unsigned side = 0; side < 2; side++) {
        char fact[NIDSD_ADDRESS_FACT_SIZE];
        if (nidsd_check_address_fact(finding->condition->checks, packet, side, fact))
            nidsd_finding_say(finding, "The %s %s.", side ? "destination" : "source", fact);
    }
}

static void describe_check(struct nidsd_finding *finding, const struct nidsd_attempt *attempt)
{
    const struct nidsd_condition *condition = finding->condition;
    const struct nidsd_match *match = &attempt->detector->match;
    const struct nidsd_flow *flow = match->flow;
    struct nidsd_slice keyword = nidsd_slice_text(condition->keyword);
    int64_t number = nidsd_check_header_number(condition->checks, match->packet);
    if (number >= 0) {
        nidsd_finding_say(finding, "The packet's value is %" PRId64 ".", number);
    } else if (nidsd_text_choice(keyword, "flags|tcp.flags") >= 0) {
        describe_tcp_flags(finding, match->packet->tcp.flags);
    } else if (nidsd_text_choice(keyword, "iprep|geoip") >= 0) {
        describe_addresses(finding, match->packet);
    } else if (flow && nidsd_slice_is_nocase(keyword, "flowbits")) {
        describe_variables(finding, attempt, NIDSD_VARIABLE_BIT);
    } else if (flow && nidsd_slice_is_nocase(keyword, "flowint")) {
        describe_variables(finding, attempt, NIDSD_VARIABLE_NUMBER);
    } else if (flow && flow->tcp && nidsd_slice_is_nocase(keyword, "stream_size")) {
        nidsd_finding_say(finding, "The client is at %" PRIu64 ", and the server at %" PRIu64 ".",
                          (uint64_t)nidsd_tcp_sequence_used(flow->tcp, 0),
                          (uint64_t)nidsd_tcp_sequence_used(flow->tcp, 1));
    } else if (flow && nidsd_slice_starts_nocase(keyword, "flow.")) {
        nidsd_finding_say(finding,
                          "In %llu s, the client sent %" PRIu64 " packets (%" PRIu64
                          " bytes), and the server %" PRIu64 " (%" PRIu64 ").",
                          (nidsd_flow_end_ns(flow) - flow->first_ns) / NIDSD_NS_PER_SECOND,
                          flow->packets[0], flow->bytes[0], flow->packets[1], flow->bytes[1]);
    } else if (flow && nidsd_slice_is_nocase(keyword, "app-layer-protocol")) {
        nidsd_finding_say(finding, "The flow's protocol is %s.",
                          nidsd_protocols[flow->app_id]->name);
    } else if (condition->reads_tx && !match->tx) {
        nidsd_finding_say(finding, "No message in this direction was parsed that far.");
    } else if (!condition->reads_tx || !describe_field_number(finding, match)) {
        nidsd_finding_say(finding, "It does not hold for this %s.",
                          condition->reads_tx ? "message" : "packet");
    }
    if (nidsd_slice_is_nocase(keyword, "dsize") && match->packet->payload.length)
        nidsd_finding_show(finding, "the packet's payload", match->packet->payload, 0);
}

static void describe_option(struct nidsd_finding *finding, const struct nidsd_attempt *attempt)
{
    const struct nidsd_condition *condition = finding->condition;
    const struct nidsd_detector *detector = attempt->detector;
    enum nidsd_direction direction = detector->match.direction;
    unsigned lacking = condition->needs & ~detector->has;
    if (!(condition->directions >> direction & 1))
        nidsd_finding_say(finding, "This was sent by the %s, to the %s.",
                          nidsd_sender_name(direction), nidsd_sender_name(!direction));
    if (lacking & NIDSD_RULE_FLOW)
        nidsd_finding_say(finding, "The packet belongs to no flow.");
    else if (lacking)
        nidsd_finding_say(finding, "The flow is %sestablished.",
                          lacking & NIDSD_RULE_ESTABLISHED ? "not " : "");
    if (condition->script)
        nidsd_finding_say(finding, "The script ran, and gave the other answer or failed.");
    else if (!*finding->text && condition->checks)
        describe_check(finding, attempt);
}

void nidsd_finding_make(struct nidsd_finding *finding, const struct nidsd_attempt *attempt,
                        size_t condition)
{
    finding->condition = &attempt->outline->conditions.items[condition];
    switch (finding->condition->kind) {
    case NIDSD_CONDITION_INSPECTION:
        describe_hidden(finding, attempt);
        break;
    case NIDSD_CONDITION_PROTOCOL:
        describe_protocol(finding, attempt);
        if (attempt->trials[0].result == NIDSD_TRIAL_HOLDS)
            show_raw_bytes(finding, attempt);
        break;
    case NIDSD_CONDITION_ADDRESS:
    case NIDSD_CONDITION_PORT:
        describe_end(finding, attempt);
        break;
    case NIDSD_CONDITION_OPTION:
        describe_option(finding, attempt);
        break;
    case NIDSD_CONDITION_STEP:
    case NIDSD_CONDITION_ABSENCE:
        nidsd_finding_of_step(finding, attempt, &attempt->trials[condition]);
    }
}

void nidsd_finding_show(struct nidsd_finding *finding, const char *name, struct nidsd_slice bytes,
                        size_t focus)
{
    enum {
        ROW = 16,
        LEAD = 3 * ROW
    };
    size_t start = focus - nidsd_min(focus, LEAD);
    start = bytes.length <= NIDSD_EXPLAIN_EXCERPT ? 0 : start / ROW * ROW;
    struct nidsd_slice excerpt =
        nidsd_slice_first(nidsd_slice_after(bytes, start), NIDSD_EXPLAIN_EXCERPT);
    snprintf(finding->buffer, sizeof(finding->buffer), "%s", name);
    finding->buffer_size = bytes.length;
    finding->excerpt_start = start;
    finding->excerpt_size = excerpt.length;
    memcpy(finding->excerpt, nidsd_slice_chars(excerpt), excerpt.length);
}
