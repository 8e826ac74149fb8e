/* What precedes a rule's options: action, protocol, addresses, ports and arrow. */
#include "base/error.h"
#include "base/text.h"
#include "ruleset/keyword.h"

enum {
    TCP = 1 << NIDSD_KIND_TCP,
    UDP = 1 << NIDSD_KIND_UDP,
    ICMPV4 = 1 << NIDSD_KIND_ICMPV4,
    ICMPV6 = 1 << NIDSD_KIND_ICMPV6,
    SCTP = 1 << NIDSD_KIND_SCTP,
    ANY_IP = (1 << NIDSD_KIND_NOT_IP) - 1,
    ANYTHING = (1 << NIDSD_KIND_COUNT) - 1,
};

static const struct {
    const char *names;
    uint8_t kinds;
    uint8_t ip_version;
    uint32_t flags;
} packet_protocols[] = {
    { "tcp", TCP },
    { "tcp-pkt", TCP, 0, NIDSD_RULE_IN_PACKET },
    { "tcp-stream", TCP, 0, NIDSD_RULE_IN_STREAM | NIDSD_RULE_ONLY_STREAM },
    { "udp", UDP },
    { "icmp", ICMPV4 | ICMPV6 },
    { "icmpv4", ICMPV4 },
    { "icmpv6", ICMPV6 },
    { "sctp", SCTP },
    { "ip|pkthdr", ANYTHING },
    { "ipv4|ip4", ANY_IP, 4 },
    { "ipv6|ip6", ANY_IP, 6 },
};

static bool parse_action(struct nidsd_draft *draft, struct nidsd_slice word)
{
    /* In the order of enum nidsd_action. */
    int action = nidsd_text_choice(word, "pass|drop|reject|alert|config");
    /* In the order of the values of the two requests' bits. */
    int rejects = 1 + nidsd_text_choice(word, "rejectsrc|rejectdst|rejectboth");
    if (rejects)
        action = NIDSD_ACTION_REJECT;
    if (action == NIDSD_ACTION_REJECT)
        draft->rule.info.rejects = rejects ? rejects : NIDSD_REQUEST_REJECT_SOURCE;
    if (action >= 0) {
        draft->rule.info.action = action;
        return true;
    }
    if (nidsd_draft_snort_action(draft, word))
        return true;
    struct nidsd_slice rest = word;
    if (nidsd_text_choice(nidsd_slice_split(&rest, ':'),
                          "accept|pass|drop|reject|react|rewrite|file_id") >= 0)
        return nidsd_draft_unsupported(draft, "the action %.*s is not supported",
                                       NIDSD_SLICE_ARGS(word));
    return nidsd_draft_invalid(draft, "'%.*s' is not an action such as alert, drop or pass",
                               NIDSD_SLICE_ARGS(word));
}

static bool parse_protocol(struct nidsd_draft *draft, struct nidsd_slice word)
{
    struct nidsd_header *header = &draft->rule.header;
    for (size_t i = 0; i < NIDSD_COUNT_OF(packet_protocols); i++) {
        if (nidsd_text_choice(word, packet_protocols[i].names) >= 0) {
            header->kinds = packet_protocols[i].kinds;
            header->ip_version = packet_protocols[i].ip_version;
            draft->rule.flags |= packet_protocols[i].flags;
            return true;
        }
    }
    if (draft->dialect == NIDSD_DIALECT_SNORT3)
        return nidsd_draft_service_header(draft, word);
    struct nidsd_slice hook = word;
    struct nidsd_slice name = nidsd_slice_split(&hook, ':');
    bool has_hook = name.length < word.length;
    if (has_hook && nidsd_protocol_find(name) < 0)
        return nidsd_draft_unsupported(draft, "the hook %.*s is not supported",
                                       NIDSD_SLICE_ARGS(word));
    int app = nidsd_draft_app(draft, name);
    if (app < 0)
        return false;
    if (app < NIDSD_APP_FIRST)
        return nidsd_draft_invalid(draft, "'%.*s' is not a protocol", NIDSD_SLICE_ARGS(word));
    unsigned transports = nidsd_protocols[app]->transports;
    header->apps = nidsd_protocols_named(name);
    header->kinds =
        (transports & NIDSD_OVER_TCP ? TCP : 0) | (transports & NIDSD_OVER_UDP ? UDP : 0);
    return !has_hook || nidsd_draft_hook(draft, app, hook);
}

int nidsd_draft_app(struct nidsd_draft *draft, struct nidsd_slice name)
{
    static const char elsewhere[] = "bittorrent-dht|enip|ike|ikev2|imap|ldap|mdns|"
                                    "mqtt|nfs|ntp|pgsql|pop3|rdp|rfb|snmp|telnet|tftp|websocket";
    int app = nidsd_protocol_find(name);
    if (app >= 0)
        return app;
    if (nidsd_text_choice(name, elsewhere) >= 0)
        nidsd_draft_unsupported(draft, "the protocol %.*s is not supported",
                                NIDSD_SLICE_ARGS(name));
    else
        nidsd_draft_invalid(draft, "'%.*s' is not a protocol", NIDSD_SLICE_ARGS(name));
    return -1;
}

/* A word, or a list in brackets, which may have spaces. */
static struct nidsd_slice next_list(struct nidsd_slice *rest)
{
    size_t length = 0;
    for (int nesting = 0; length < rest->length; length++) {
        uint8_t byte = rest->data[length];
        nesting += (byte == '[') - (byte == ']');
        if (nesting == 0 && nidsd_is_space(byte))
            break;
    }
    struct nidsd_slice list = nidsd_slice_first(*rest, length);
    *rest = nidsd_slice_trim(nidsd_slice_after(*rest, length));
    return list;
}

static bool is_arrow(struct nidsd_slice word)
{
    return nidsd_text_choice(word, "->|<>") >= 0;
}

static bool lacks_ports(struct nidsd_slice ends)
{
    next_list(&ends);
    return is_arrow(next_list(&ends)) && next_list(&ends).length && ends.length == 0;
}

bool nidsd_header_limits_ports(struct nidsd_slice ends)
{
    next_list(&ends);
    struct nidsd_slice source = next_list(&ends);
    next_list(&ends);
    next_list(&ends);
    return !nidsd_slice_is(source, "any") || !nidsd_slice_is(next_list(&ends), "any");
}

bool nidsd_draft_header(struct nidsd_draft *draft, struct nidsd_slice text)
{
    struct nidsd_header *header = &draft->rule.header;
    if (!parse_action(draft, nidsd_value_word(&text)))
        return false;
    struct nidsd_slice protocol = nidsd_value_word(&text);
    if (text.length == 0 && draft->dialect != NIDSD_DIALECT_SNORT3)
        return nidsd_draft_snort3(draft, "a header without addresses");
    if (protocol.length == 0)
        return nidsd_draft_unsupported(draft, "the rule names an event that is built into Snort");
    if (text.length == 0)
        text = nidsd_slice_text("any any -> any any");
    if (!parse_protocol(draft, protocol))
        return false;

    struct nidsd_slice addresses[2];
    struct nidsd_slice ports[2];
    bool any_port = draft->dialect == NIDSD_DIALECT_SNORT3 && lacks_ports(text);
    addresses[0] = next_list(&text);
    ports[0] = any_port ? nidsd_slice_text("any") : next_list(&text);
    int arrow = nidsd_text_choice(next_list(&text), "->|<>|=>");
    addresses[1] = next_list(&text);
    ports[1] = any_port ? ports[0] : next_list(&text);
    if (arrow < 0 || ports[1].length == 0 || text.length)
        return nidsd_draft_invalid(draft, "the header is not of the form "
                                          "'alert tcp ADDRESS PORT -> ADDRESS PORT'");
    header->either_way = arrow == 1;
    if (arrow == 2 && (draft->scopes & 1 << NIDSD_SCOPE_TX))
        return nidsd_draft_invalid(draft, "a rule over both directions cannot have a hook");
    if (arrow == 2)
        draft->rule.flags |= NIDSD_RULE_BOTH_DIRECTIONS;

    for (int side = 0; side < 2; side++) {
        int place = arrow == 2 ? !side : side;
        header->addresses[place] =
            nidsd_rules_set(draft->rules, NIDSD_RANGE_ADDRESSES, addresses[side], draft->err);
        if (!header->addresses[place])
            return false;
        header->ports[place] =
            nidsd_rules_set(draft->rules, NIDSD_RANGE_PORTS, ports[side], draft->err);
        if (!header->ports[place])
            return false;
    }
    return true;
}
