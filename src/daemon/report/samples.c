#include "daemon/report/samples.h"

#include <stdio.h>

#include "base/vector.h"

/* Of the rows with one label, the first that the record has is taken. */
static const struct {
    const char *label;
    const char *path;
} context_members[] = {
    { "Host", "http.hostname" },
    { "URL", "http.url" },
    { "SNI", "tls.sni" },
    { "SNI", "quic.sni" },
    { "DNS name", "dns.queries.rrname" },
    { "DNS name", "dns.query.rrname" },
    { "DNS name", "dns.rrname" },
    { "DNS name", "dns.answer.rrname" },
    { "User agent", "http.http_user_agent" },
    { "File", "files.filename" },
    { "Interface", "in_iface" },
    { "Sensor", "host" },
};

static void copy_context(struct nidsd_alert_sample *sample, json_t *record)
{
    const char *last_label = "";
    for (size_t i = 0; i < NIDSD_COUNT_OF(context_members); i++) {
        struct nidsd_slice text = nidsd_member_text(record, context_members[i].path);
        if (text.length == 0 || strcmp(context_members[i].label, last_label) == 0 ||
            sample->context_count == NIDSD_CONTEXT_ITEMS)
            continue;
        struct nidsd_sample_context *item = &sample->context[sample->context_count++];
        item->label = last_label = context_members[i].label;
        nidsd_member_copy(item->text, sizeof(item->text), text);
    }
}

static void copy_endpoint(char *out, json_t *record, const char *address_key, const char *port_key)
{
    struct nidsd_address address;
    if (!nidsd_address_parse(nidsd_member_text(record, address_key), &address))
        return;
    struct nidsd_host_text host = nidsd_host_text(&address);
    uint16_t port = nidsd_member_count(record, port_key);
    if (!nidsd_member(record, port_key))
        snprintf(out, NIDSD_ENDPOINT_SIZE, "%s", host.text);
    else if (strchr(host.text, ':'))
        snprintf(out, NIDSD_ENDPOINT_SIZE, "[%s]:%u", host.text, port);
    else
        snprintf(out, NIDSD_ENDPOINT_SIZE, "%s:%u", host.text, port);
}

static void fill(struct nidsd_alert_sample *sample, const struct nidsd_logged_alert *alert,
                 uint64_t turn, uint64_t arrival)
{
    json_t *record = alert->record;
    *sample = (struct nidsd_alert_sample){ .alert = *alert, .turn = turn, .arrival = arrival };
    sample->alert.record = NULL;
    nidsd_member_copy(sample->message, sizeof(sample->message),
                      nidsd_member_text(record, "alert.signature"));
    nidsd_member_copy(sample->protocol, sizeof(sample->protocol),
                      nidsd_member_text(record, "proto"));
    copy_endpoint(sample->source, record, "src_ip", "src_port");
    copy_endpoint(sample->destination, record, "dest_ip", "dest_port");
    copy_context(sample, record);
}

/* Positive if an alert with this turn and grade deserves a place less than the sample does. */
static int compare_claim(uint64_t turn, unsigned grade, const struct nidsd_alert_sample *sample)
{
    if (turn != sample->turn)
        return NIDSD_COMPARE(turn, sample->turn);
    return NIDSD_COMPARE(grade, sample->alert.grade);
}

static size_t find_weakest(const struct nidsd_alert_samples *samples)
{
    const struct nidsd_alert_sample *weakest = samples->items;
    for (size_t i = 1; i < samples->count; i++) {
        const struct nidsd_alert_sample *sample = &samples->items[i];
        int order = compare_claim(sample->turn, sample->alert.grade, weakest);
        if (order > 0 || (order == 0 && sample->arrival > weakest->arrival))
            weakest = sample;
    }
    return weakest - samples->items;
}

void nidsd_alert_samples_offer(struct nidsd_alert_samples *samples,
                               const struct nidsd_logged_alert *alert, uint64_t turn)
{
    struct nidsd_alert_sample *place = &samples->items[samples->weakest];
    if (samples->count < NIDSD_MAX_SAMPLES)
        place = &samples->items[samples->count++];
    else if (compare_claim(turn, alert->grade, place) >= 0)
        return;
    fill(place, alert, turn, samples->offered++);
    samples->weakest = find_weakest(samples);
}

static int compare_for_display(const void *first, const void *second)
{
    const struct nidsd_alert_sample *a = first;
    const struct nidsd_alert_sample *b = second;
    int order = compare_claim(a->turn, a->alert.grade, b);
    if (order)
        return order;
    if (a->alert.time != b->alert.time)
        return NIDSD_COMPARE(a->alert.time, b->alert.time);
    return NIDSD_COMPARE(a->arrival, b->arrival);
}

void nidsd_alert_samples_finish(struct nidsd_alert_samples *samples)
{
    nidsd_sort(samples->items, samples->count, sizeof(*samples->items), compare_for_display);
}
