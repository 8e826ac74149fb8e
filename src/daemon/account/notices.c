#include "daemon/account/notices.h"

#include <arpa/inet.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "daemon/text/figures.h"
#include "engine/ruleset.h"

enum {
    FEW_IN = 10, /* under one flow in this many is few */
    NETWORKS_SHOWN = 3,
    LIST_SIZE = 128,
};

struct gathering {
    struct nidsd_notices *notices;
    const struct nidsd_totals *totals;
    const struct nidsd_settings *settings;
};

struct list {
    char text[LIST_SIZE];
};

static uint64_t counter(const struct gathering *g, enum nidsd_counter id)
{
    return nidsd_counts_engine(&g->totals->all, id);
}

static uint64_t skipped(const struct gathering *g, enum nidsd_skip reason)
{
    return nidsd_counts_skipped(&g->totals->all, reason);
}

__attribute__((format(printf, 2, 3))) static void say(char *text, const char *format, ...)
{
    size_t used = strlen(text);
    va_list args;
    va_start(args, format);
    vsnprintf(text + used, NIDSD_NOTICE_SIZE - used, format, args);
    va_end(args);
}

/* Its words start with the count and the noun, if there is one. NULL if the count is 0. */
static struct nidsd_notice *add(struct gathering *g, const char *kind, uint64_t count,
                                const char *noun)
{
    if (count == 0 || g->notices->count == NIDSD_MAX_NOTICES)
        return NULL;
    struct nidsd_notice *notice = &g->notices->items[g->notices->count++];
    *notice = (struct nidsd_notice){ kind, count };
    if (noun)
        say(notice->what, "%s %s%s ", nidsd_figure_count(count).text, noun, nidsd_plural(count));
    return notice;
}

static void append(struct list *list, const char *separator, const char *item)
{
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof(list->text) - used, "%s%s", used ? separator : "", item);
}

static int compare_tallies(const void *left, const void *right)
{
    const struct nidsd_network_tally *a = left;
    const struct nidsd_network_tally *b = right;
    if (a->weight != b->weight)
        return NIDSD_COMPARE(b->weight, a->weight);
    return memcmp(&a->network, &b->network, sizeof(a->network));
}

static void suggest_networks(const struct gathering *g, bool ipv6, char *help)
{
    struct nidsd_busy_networks busy = g->totals->outside[ipv6];
    nidsd_sort(busy.tallies, NIDSD_SURVEY_NETWORKS, sizeof(*busy.tallies), compare_tallies);
    struct list list = { 0 };
    for (size_t i = 0; i < NETWORKS_SHOWN && busy.tallies[i].weight; i++) {
        const uint8_t *bytes = busy.tallies[i].network.bytes;
        char address[INET6_ADDRSTRLEN];
        inet_ntop(ipv6 ? AF_INET6 : AF_INET, ipv6 ? bytes : bytes + 12, address, sizeof(address));
        append(&list, ", ", address);
        char prefix[sizeof("128")];
        snprintf(prefix, sizeof(prefix), "%d",
                 ipv6 ? NIDSD_SURVEY_IPV6_PREFIX : NIDSD_SURVEY_IPV4_PREFIX);
        append(&list, "/", prefix);
    }
    if (list.text[0])
        say(help, " The busiest IPv%d networks outside it: %s.", ipv6 ? 6 : 4, list.text);
}

static struct list home_net_text(const struct gathering *g)
{
    const char *value =
        nidsd_variable_value(g->settings, NIDSD_RANGE_ADDRESSES, nidsd_slice_text("HOME_NET"));
    struct list list;
    nidsd_text_printable(list.text, sizeof(list.text), nidsd_slice_text(value));
    return list;
}

static void notice_home_net(struct gathering *g)
{
    const struct nidsd_home_net *home = &g->totals->ruleset->home;
    uint64_t inside = counter(g, NIDSD_COUNTER_FLOWS_HOME);
    uint64_t outside = counter(g, NIDSD_COUNTER_FLOWS_OUTSIDE);
    if (inside * FEW_IN >= inside + outside)
        return;
    struct nidsd_notice *notice = add(g, "outside_home_net", outside, NULL);
    if (inside)
        say(notice->what, "Only %s of %s flows had an address inside HOME_NET",
            nidsd_figure_count(inside).text, nidsd_figure_count(inside + outside).text);
    else
        say(notice->what, "No packet was inside HOME_NET");
    say(notice->what, ", which is %s.", home_net_text(g).text);
    say(notice->cost,
        "A rule that needs an address in it cannot match %s; it is in the header of %s rule%s.",
        inside ? "the rest" : "this traffic", nidsd_figure_count(home->rules).text,
        nidsd_plural(home->rules));
    say(notice->help, "Name your networks with --set 'vars.address-groups.HOME_NET=[...]'.");
    suggest_networks(g, false, notice->help);
    if (home->has_ipv6)
        suggest_networks(g, true, notice->help);
}

static void notice_ipv6(struct gathering *g)
{
    if (g->totals->ruleset->home.has_ipv6)
        return;
    struct nidsd_notice *notice =
        add(g, "ipv6_outside_home_net", counter(g, NIDSD_COUNTER_FLOWS_OUTSIDE_IPV6), "flow");
    if (!notice)
        return;
    say(notice->what, "used IPv6, and HOME_NET names no IPv6 address.");
    say(notice->cost, "Neither $HOME_NET nor !$HOME_NET, the usual EXTERNAL_NET, matches IPv6 "
                      "then, so rules with either are blind to it.");
    say(notice->help, "Add your IPv6 networks to vars.address-groups.HOME_NET.");
    suggest_networks(g, true, notice->help);
}

static void notice_snap_length(struct gathering *g)
{
    struct nidsd_notice *notice = add(g, "snap_length", skipped(g, NIDSD_SKIP_TRUNCATED), "packet");
    if (!notice)
        return;
    say(notice->what, "came cut short by the capture's snap length.");
    say(notice->cost, "Rules see only the bytes that were kept, and a TLS hello, a DNS record or "
                      "an HTTP line that is cut may give no fields.");
    say(notice->help, "Capture whole packets, as with tcpdump -s 0.");
}

static void notice_refused_checksums(struct gathering *g)
{
    bool by_flag = nidsd_setting_given(g->settings, NIDSD_SETTING_CHECKSUM_CHECKS);
    enum nidsd_setting id =
        by_flag ? NIDSD_SETTING_CHECKSUM_CHECKS : NIDSD_SETTING_CHECKSUM_VALIDATION;
    if (nidsd_setting(g->settings, id) != NIDSD_YES)
        id = NIDSD_SETTING_CHECKSUM_VALIDATION;
    if (nidsd_setting(g->settings, id) != NIDSD_YES)
        return;
    struct nidsd_notice *notice =
        add(g, "checksums_enforced", counter(g, NIDSD_COUNTER_TCP_BAD_CHECKSUM), "TCP segment");
    if (!notice)
        return;
    say(notice->what, "had a wrong checksum and stayed out of reassembly, because %s is yes.",
        nidsd_setting_info[id].key);
    say(notice->cost, "HTTP, TLS and flow:established rules can miss those connections.");
    say(notice->help, "If the cause is checksum offload, set it to auto, or use -k none.");
}

static void notice_refused_connections(struct gathering *g)
{
    if (nidsd_setting(g->settings, NIDSD_SETTING_MIDSTREAM))
        return;
    struct nidsd_notice *notice =
        add(g, "midstream_off", skipped(g, NIDSD_SKIP_NO_SESSION), "TCP segment");
    if (!notice)
        return;
    say(notice->what,
        "belonged to no connection whose handshake was seen%s, and "
        "stream.midstream is off.",
        counter(g, NIDSD_COUNTER_TCP_RESUMED) ? ", or to one that had timed out" : "");
    say(notice->cost, "HTTP, TLS and flow:established rules do not run on those.");
    say(notice->help, "Use --set stream.midstream=yes.");
}

static void notice_one_way(struct gathering *g)
{
    struct nidsd_notice *notice =
        add(g, "one_direction", counter(g, NIDSD_COUNTER_TCP_ONE_WAY), "TCP connection");
    if (!notice)
        return;
    say(notice->what, "had packets in one direction only");
    if (nidsd_setting(g->settings, NIDSD_SETTING_ASYNC_ONESIDE)) {
        say(notice->what, ".");
        say(notice->cost, "That direction was inspected. Rules on the other cannot match, nor can "
                          "those that need its flowbits.");
        say(notice->help, "Capture both directions.");
    } else {
        say(notice->what, ", and stream.async-oneside is off.");
        say(notice->cost, "HTTP, TLS and flow:established rules can miss both directions.");
        say(notice->help, "Capture both directions, or use --set stream.async-oneside=yes.");
    }
    if (counter(g, NIDSD_COUNTER_VLAN) &&
        nidsd_setting(g->settings, NIDSD_SETTING_TRACK_VLAN) != NIDSD_NO)
        say(notice->help, " If the two differ in their VLAN tags, --set vlan.use-for-tracking=no "
                          "joins them.");
}

static void notice_pickups(struct gathering *g)
{
    uint64_t resumed = counter(g, NIDSD_COUNTER_TCP_RESUMED);
    uint64_t joined = counter(g, NIDSD_COUNTER_TCP_JOINED_LATE);
    struct nidsd_notice *notice = add(g, "no_handshake", joined, "TCP connection");
    if (notice) {
        say(notice->what, "had no handshake in the capture.");
        say(notice->cost, "Inspection began at the first packet seen. What came before, such as a "
                          "TLS hello, is missed, and which end is the client is a guess.");
        say(notice->help, "Start capturing before the connections open.");
    }
    notice = add(g, "long_idle", resumed, "TCP connection");
    if (!notice)
        return;
    say(notice->what, "went on after more than %s s of silence, which ends a flow.",
        nidsd_figure_count(nidsd_setting(g->settings, NIDSD_SETTING_TIMEOUT_TCP_ESTABLISHED)).text);
    say(notice->cost, "Flowbits start afresh, no match spans the silence, and rules on addresses "
                      "alone alert again.");
    say(notice->help, "Raise flow-timeouts.tcp.established.");
}

static void notice_copies(struct gathering *g)
{
    struct nidsd_notice *notice = add(g, "duplicates", skipped(g, NIDSD_SKIP_DUPLICATE), "packet");
    if (notice) {
        say(notice->what, "came twice, as from a mirror port that copies ingress and egress.");
        say(notice->cost, "The copies were skipped, so they only use up capacity.");
        say(notice->help, "Mirror each packet once.");
    }
    notice = add(g, "duplicates_inspected", counter(g, NIDSD_COUNTER_COPIES_INSPECTED), "packet");
    if (notice) {
        say(notice->what, "came twice, and both copies were inspected.");
        say(notice->cost, "A rule can alert on each, and thresholds count both.");
        say(notice->help, "If a mirror port made the copies, use --set flow.skip-duplicates=yes.");
    }
    notice = add(g, "duplicates_across_vlans", counter(g, NIDSD_COUNTER_COPIES_RETAGGED), "packet");
    if (notice) {
        say(notice->what, "came again with other VLAN tags, and so in a second flow.");
        say(notice->cost, "Each flow raises its own alerts and records.");
        say(notice->help, "Use --set vlan.use-for-tracking=no, unless VLANs share addresses.");
    }
}

static void notice_half_tagged(struct gathering *g)
{
    struct nidsd_notice *notice =
        add(g, "vlan_on_one_side", counter(g, NIDSD_COUNTER_FLOWS_HALF_TAGGED), "flow");
    if (!notice)
        return;
    say(notice->what, "had a VLAN tag in one direction only.");
    say(notice->cost, "The two directions were joined, so nothing is missed.");
}

static void notice_offload(struct gathering *g)
{
    struct nidsd_notice *notice =
        add(g, "checksum_offload", counter(g, NIDSD_COUNTER_TCP_OFFLOADED), "TCP segment");
    if (notice) {
        say(notice->what, "had a wrong checksum that looks like checksum offload.");
        say(notice->cost, "All were inspected, but a segment that its receiver discards for its "
                          "checksum would pass for real too.");
        say(notice->help, "Capture on another host, or after ethtool -K IFACE tx off.");
    }
    notice = add(g, "segmentation_offload", counter(g, NIDSD_COUNTER_TCP_MERGED), "TCP segment");
    if (notice) {
        say(notice->what, "showed segmentation offload: too large for the wire, or with an IP "
                          "length of 0.");
        say(notice->cost, "All were inspected, but dsize and other tests of one packet see "
                          "several joined.");
        say(notice->help, "Capture after ethtool -K IFACE tso off gso off gro off lro off.");
    }
}

static void notice_links(struct gathering *g)
{
    struct nidsd_notice *notice =
        add(g, "unknown_link_type", skipped(g, NIDSD_SKIP_UNKNOWN_LINK), "packet");
    if (notice) {
        say(notice->what, "had a link type that nidsd does not decode.");
        say(notice->cost, "No rule saw inside.");
        say(notice->help, "Capture as Ethernet, Linux cooked or raw IP.");
    }
    /* Tunnels carry Ethernet headers too. */
    uint64_t carried = counter(g, NIDSD_COUNTER_VXLAN) + counter(g, NIDSD_COUNTER_GENEVE) +
                       counter(g, NIDSD_COUNTER_GRE) + counter(g, NIDSD_COUNTER_MPLS) +
                       counter(g, NIDSD_COUNTER_NSH) + counter(g, NIDSD_COUNTER_IEEE8021AH);
    const struct {
        const char *name;
        bool seen;
    } links[] = {
        { "Ethernet", counter(g, NIDSD_COUNTER_ETHERNET) > carried },
        { "Linux cooked", counter(g, NIDSD_COUNTER_SLL) || counter(g, NIDSD_COUNTER_SLL2) },
        { "raw IP", counter(g, NIDSD_COUNTER_RAW) },
        { "loopback", counter(g, NIDSD_COUNTER_NULL_LINK) },
        { "Cisco HDLC", counter(g, NIDSD_COUNTER_CHDLC) },
    };
    struct list names = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < NIDSD_COUNT_OF(links); i++) {
        if (links[i].seen)
            append(&names, ", ", links[i].name);
        count += links[i].seen;
    }
    notice = count > 1 ? add(g, "mixed_link_types", count, "link type") : NULL;
    if (notice) {
        say(notice->what, "were mixed: %s.", names.text);
        say(notice->cost, "A flow is followed across them, so nothing is missed.");
    }
}

void nidsd_notices_gather(struct nidsd_notices *notices, const struct nidsd_totals *totals)
{
    struct gathering g = { notices, totals, totals->ruleset->settings };
    notices->count = 0;
    notice_home_net(&g);
    notice_ipv6(&g);
    notice_refused_checksums(&g);
    notice_refused_connections(&g);
    notice_snap_length(&g);
    notice_one_way(&g);
    notice_pickups(&g);
    notice_copies(&g);
    notice_links(&g);
    notice_offload(&g);
    notice_half_tagged(&g);
}
