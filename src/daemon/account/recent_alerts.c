#include "daemon/account/recent_alerts.h"

enum {
    READ_TRIES = 16,
    LONGEST_CHARACTER = 4,
};

static bool repeats(const struct nidsd_recent_alerts *recent, const struct nidsd_event *alert,
                    bool blocked)
{
    const struct nidsd_recent_alert *newest = &recent->newest;
    return newest->count && newest->sid == alert->alert.rule->sid &&
           newest->gid == alert->alert.rule->gid && newest->blocked == blocked &&
           alert->time_ns - recent->newest_since_ns < NIDSD_NS_PER_SECOND;
}

static void copy_message(char copy[NIDSD_RECENT_MESSAGE_SIZE], const char *message)
{
    size_t length = strnlen(message, NIDSD_RECENT_MESSAGE_SIZE - 1);
    for (size_t back = 1; back < LONGEST_CHARACTER && ((uint8_t)message[length] & 0xc0) == 0x80;
         back++)
        length--;
    memcpy(copy, message, length);
    copy[length] = '\0';
}

/* Each word is a release, so a reader that sees it sees the odd version too. */
static void publish(struct nidsd_recent_slot *slot, const struct nidsd_recent_alert *alert,
                    size_t size)
{
    uint64_t version = atomic_load_explicit(&slot->version, memory_order_relaxed);
    atomic_store_explicit(&slot->version, version + 1, memory_order_relaxed);
    for (size_t i = 0; i < size / sizeof(uint64_t); i++) {
        uint64_t word;
        memcpy(&word, (const char *)alert + i * sizeof(word), sizeof(word));
        atomic_store_explicit(&slot->words[i], word, memory_order_release);
    }
    atomic_store_explicit(&slot->version, version + 2, memory_order_release);
}

void nidsd_recent_alerts_add(struct nidsd_recent_alerts *recent, const struct nidsd_event *alert)
{
    const struct nidsd_rule_info *rule = alert->alert.rule;
    struct nidsd_recent_alert *newest = &recent->newest;
    bool blocked = alert->alert.blocked && alert->packet->dropped;
    size_t changed = offsetof(struct nidsd_recent_alert, message);
    if (!repeats(recent, alert, blocked)) {
        recent->position = (recent->position + 1) % NIDSD_RECENT_ALERTS;
        recent->newest_since_ns = alert->time_ns;
        newest->count = 0;
        newest->gid = rule->gid;
        newest->sid = rule->sid;
        newest->priority = rule->priority;
        newest->blocked = blocked;
        copy_message(newest->message, rule->message);
        changed = sizeof(*newest);
    }
    newest->count++;
    newest->time_ns = alert->time_ns;
    newest->tuple = alert->packet->tuple;
    publish(&recent->slots[recent->position], newest, changed);
}

static bool read_slot(const struct nidsd_recent_slot *slot, struct nidsd_recent_alert *alert)
{
    for (unsigned tries = 0; tries < READ_TRIES; tries++) {
        uint64_t version = atomic_load(&slot->version);
        if (version == 0)
            return false;
        for (size_t i = 0; i < NIDSD_COUNT_OF(slot->words); i++) {
            uint64_t word = atomic_load(&slot->words[i]);
            memcpy((char *)alert + i * sizeof(word), &word, sizeof(word));
        }
        if (version % 2 == 0 && atomic_load(&slot->version) == version)
            return true;
    }
    return false;
}

size_t nidsd_recent_alerts_read(const struct nidsd_recent_alerts *recent,
                                struct nidsd_recent_alert alerts[NIDSD_RECENT_ALERTS])
{
    size_t count = 0;
    for (size_t i = 0; i < NIDSD_RECENT_ALERTS; i++)
        count += read_slot(&recent->slots[i], &alerts[count]);
    return count;
}
