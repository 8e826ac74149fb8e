/* xbits and hostbits: named bits of a host, a pair of hosts or a transaction, which expire. */
#include "base/hash.h"
#include "base/text.h"
#include "ruleset/keyword.h"

/* In the order of their spellings below. */
enum command {
    SET,
    UNSET,
    TOGGLE,
    ISSET,
    ISNOTSET,
    NOALERT
};
enum holder {
    SOURCE,
    DESTINATION,
    PAIR,
    TRANSACTION
};

enum {
    XBITS_SECONDS = 30,
    HOSTBITS_SECONDS = 300
};

struct host_bit {
    enum command command;
    enum holder holder;
    uint64_t name_hash;
    uint64_t seconds;
};

static struct nidsd_host_key key_of(const struct host_bit *bit, const struct nidsd_match *match)
{
    const struct nidsd_address *addresses = match->packet->tuple.addresses;
    if (bit->holder == PAIR)
        return nidsd_host_pair_key(addresses, ~bit->name_hash);
    struct nidsd_host_key key = { .owner = bit->name_hash };
    if (bit->holder == TRANSACTION)
        key.addresses[1] =
            (struct nidsd_address){ .words = { nidsd_flow_id(match->flow), match->tx->id } };
    else
        key.addresses[0] = addresses[bit->holder];
    return key;
}

static bool match_bit(const void *data, struct nidsd_match *match)
{
    const struct host_bit *bit = data;
    struct nidsd_host_key key = key_of(bit, match);
    return nidsd_host_table_has(match->host_bits, &key, nidsd_match_time(match)) ==
           (bit->command == ISSET);
}

static void apply_bit(const void *data, struct nidsd_match *match)
{
    const struct host_bit *bit = data;
    struct nidsd_host_key key = key_of(bit, match);
    uint64_t now = nidsd_match_time(match);
    bool evicted;
    struct nidsd_host_entry *entry = nidsd_host_table_lock(match->host_bits, &key, now, &evicted);
    bool set = bit->command == SET || (bit->command == TOGGLE && !entry->expires_ns);
    entry->expires_ns = set ? now + bit->seconds * NIDSD_NS_PER_SECOND : 0;
    entry->seconds = bit->seconds;
    nidsd_host_table_unlock(match->host_bits, entry);
    match->counters[NIDSD_COUNTER_STATE_MEMCAP] += evicted;
}

static bool parse_option(struct nidsd_slice rest, struct host_bit *bit)
{
    struct nidsd_slice word = nidsd_value_word(&rest);
    if (nidsd_slice_is(word, "expire"))
        return nidsd_text_unsigned(rest, 10, &bit->seconds) && bit->seconds &&
               bit->seconds <= UINT32_MAX;
    int holder = nidsd_slice_is(word, "track") ? nidsd_text_choice(rest, "ip_src|ip_dst|ip_pair|tx")
                                               : nidsd_text_choice(word, "src|dst");
    bit->holder = holder;
    return holder >= 0;
}

static bool parse_bit(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_slice rest = value;
    int command =
        nidsd_text_choice(nidsd_value_item(&rest), "set|unset|toggle|isset|isnotset|noalert");
    if (command == NOALERT) {
        draft->rule.flags |= NIDSD_RULE_NO_ALERT;
        return true;
    }
    struct nidsd_slice name = nidsd_value_item(&rest);
    struct host_bit bit = { command, SOURCE, nidsd_hash_bytes(0, name),
                            *(const int *)draft->keyword->argument };
    bool ok = command >= 0;
    while (ok && rest.length)
        ok = parse_option(nidsd_value_item(&rest), &bit);
    if (!ok)
        return nidsd_draft_bad_value(draft, value);

    bool writes = command < ISSET;
    enum nidsd_state_kind kind = bit.holder == PAIR ? NIDSD_STATE_PAIR_BIT : NIDSD_STATE_HOST_BIT;
    if (nidsd_draft_variable(draft, kind, name, writes) < 0)
        return false;
    draft->scopes |= 1U << (bit.holder == TRANSACTION ? NIDSD_SCOPE_TX : NIDSD_SCOPE_TUPLE);
    return writes ? nidsd_draft_effect(draft, apply_bit, &bit, sizeof(bit))
                  : nidsd_draft_check(draft, NIDSD_SCOPE_FLOW, match_bit, &bit, sizeof(bit));
}

const struct nidsd_keyword nidsd_keywords_host_bits[] = {
    { "xbits", "Set or test a named bit of a host, a pair of hosts or a transaction",
      "xbits:set,scanned,track ip_src,expire 60;", parse_bit, NIDSD_VALUE_REQUIRED,
      &(const int){ XBITS_SECONDS } },
    { "hostbits", "Set or test a named bit of a host", "hostbits:isset,scanned,dst;", parse_bit,
      NIDSD_VALUE_REQUIRED, &(const int){ HOSTBITS_SECONDS } },
    { 0 },
};
