#include "tests/support/engine_rig.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/event.h"
#include "tests/support/headers.h"

enum {
    MAX_FRAME = 65535,
    IP_HEADER = 20,
    TCP_CHECKSUM_END = 17,
    USUAL_SEGMENT = 1400
};

static void require(bool condition, const struct nidsd_error *err)
{
    if (condition)
        return;
    fprintf(stderr, "engine rig: %s\n", err->text);
    abort();
}

static void on_load(void *user, enum nidsd_load_outcome outcome, const char *message)
{
    struct engine_rig *rig = user;
    size_t used = strlen(rig->messages);
    snprintf(rig->messages + used, sizeof(rig->messages) - used, "%s\n", message);
}

static void on_event(void *user, const struct nidsd_event *event)
{
    struct engine_rig *rig = user;
    rig->event_counts[nidsd_event_type(event)]++;
    rig->guessed_tx_count +=
        event->type == NIDSD_EVENT_ALERT && event->alert.tx_guessed && event->tx;
    if (nidsd_event_type(event) == NIDSD_EVENT_ALERT && rig->alert_count < ENGINE_RIG_MAX_ALERTS)
        rig->sids[rig->alert_count++] = nidsd_event_sid(event);
}

struct nidsd_settings *engine_rig_settings(const char *lines)
{
    struct nidsd_settings *settings = nidsd_settings_new();
    for (struct nidsd_slice rest = nidsd_slice_text(lines ? lines : ""); rest.length;) {
        struct nidsd_slice value = nidsd_slice_split(&rest, '\n');
        struct nidsd_slice key = nidsd_slice_split(&value, '=');
        char *key_text = strndup(nidsd_slice_chars(key), key.length);
        char *value_text = strndup(nidsd_slice_chars(value), value.length);
        struct nidsd_error err;
        require(nidsd_settings_set(settings, key_text, value_text, &err), &err);
        free(key_text);
        free(value_text);
    }
    return settings;
}

static bool compile(struct nidsd_ruleset *ruleset, const char *rules, const char *thresholds,
                    struct nidsd_error *err)
{
    return nidsd_ruleset_add(ruleset, NIDSD_TEXT_RULES, "test.rules", rules, strlen(rules), err) &&
           (!thresholds || nidsd_ruleset_add(ruleset, NIDSD_TEXT_THRESHOLDS, "threshold.config",
                                             thresholds, strlen(thresholds), err)) &&
           nidsd_ruleset_compile(ruleset, err);
}

void engine_rig_begin(struct engine_rig *rig, struct nidsd_worker *worker)
{
    *rig = (struct engine_rig){
        .worker = worker,
        .ends = { { { 10, 0, 0, 1 }, 40000, 1000, UINT16_MAX, 64 },
                  { { 198, 51, 100, 1 }, 80, 500000, UINT16_MAX, 64 } },
        .time_ns = 1700000000 * NIDSD_NS_PER_SECOND,
    };
}

void engine_rig_open(struct engine_rig *rig, const char *rules, const char *settings,
                     const char *thresholds)
{
    engine_rig_begin(rig, NULL);
    struct nidsd_error err;
    struct nidsd_settings *given = engine_rig_settings(settings);
    rig->ruleset = nidsd_ruleset_new(given, on_load, rig, &err);
    nidsd_settings_free(given);
    require(rig->ruleset && compile(rig->ruleset, rules, thresholds, &err), &err);
    rig->worker = nidsd_worker_new(rig->ruleset, 1, on_event, rig, &err);
    require(rig->worker != NULL, &err);
}

void engine_rig_reload(struct engine_rig *rig, const char *rules, const char *settings,
                       const char *thresholds)
{
    struct nidsd_error err;
    struct nidsd_settings *given = engine_rig_settings(settings);
    struct nidsd_ruleset *successor =
        nidsd_ruleset_new_successor(rig->ruleset, given, on_load, rig, &err);
    nidsd_settings_free(given);
    require(successor && compile(successor, rules, thresholds, &err), &err);
    struct nidsd_switchover *switchover = nidsd_switchover_new(rig->worker, successor, &err);
    require(switchover != NULL, &err);
    nidsd_switchover_commit(switchover);
    nidsd_switchover_free(switchover);
    nidsd_ruleset_free(rig->ruleset);
    rig->ruleset = successor;
}

void engine_rig_close(struct engine_rig *rig)
{
    nidsd_worker_free(rig->worker);
    nidsd_ruleset_free(rig->ruleset);
}

static struct path path_of(const struct engine_rig *rig, enum nidsd_direction direction)
{
    struct path path = { .ports = { rig->ends[0].port, rig->ends[1].port } };
    for (size_t side = 0; side < 2; side++)
        memcpy(path.addresses[side], rig->ends[side].address, sizeof(rig->ends[side].address));
    return direction == NIDSD_TO_SERVER ? path : path_back(path);
}

void engine_rig_ip(struct engine_rig *rig, enum nidsd_direction direction, uint8_t protocol,
                   struct nidsd_slice payload)
{
    const struct engine_rig_end *from = &rig->ends[direction];
    size_t length = 14 + (from->vlan ? 4 : 0) + IP_HEADER + payload.length;
    uint8_t *bytes = calloc(1, length); /* of the exact size, for the sanitizer */
    uint8_t *out = bytes + 12;
    if (from->vlan)
        out = put_big_endian(out, 0x81000000 | from->vlan, 4);
    out = put_big_endian(out, 0x0800, 2);
    struct path path = path_of(rig, direction);
    struct ip_header header = { protocol, from->ttl, from->ip_id, from->fragment };
    put_bytes(put_ip_header(out, &path, header, payload.length), payload);

    rig->time_ns += 1000000;
    struct nidsd_frame frame = { bytes,        length,         length,
                                 rig->time_ns, .link_type = 1, .hints = from->hints };
    nidsd_worker_inspect(rig->worker, &frame, 1);
    rig->dropped = frame.verdict == NIDSD_VERDICT_DROP;
    rig->requests = frame.requests;
    free(bytes);
}

void engine_rig_udp(struct engine_rig *rig, enum nidsd_direction direction,
                    struct nidsd_slice payload)
{
    static uint8_t bytes[MAX_FRAME];
    struct path path = path_of(rig, direction);
    size_t length = put_bytes(put_udp_header(bytes, &path, payload), payload) - bytes;
    engine_rig_ip(rig, direction, IPPROTO_UDP, nidsd_slice_of(bytes, length));
}

struct nidsd_slice engine_rig_build(const struct engine_rig *rig, struct engine_rig_segment segment)
{
    static uint8_t bytes[MAX_FRAME];
    struct path path = path_of(rig, segment.direction);
    uint16_t window = rig->ends[segment.direction].window;
    struct tcp_header header = { segment.flags, segment.seq,    segment.ack,
                                 window,        segment.urgent, segment.options };
    uint8_t *out = put_tcp_header(bytes, &path, header, segment.payload);
    size_t length = put_bytes(out, segment.payload) - bytes;
    bytes[TCP_CHECKSUM_END] ^= segment.bad_checksum;
    return nidsd_slice_of(bytes, length);
}

void engine_rig_segment(struct engine_rig *rig, struct engine_rig_segment segment)
{
    engine_rig_ip(rig, segment.direction, IPPROTO_TCP, engine_rig_build(rig, segment));
}

void engine_rig_tcp(struct engine_rig *rig, enum nidsd_direction direction, uint8_t flags,
                    struct nidsd_slice payload)
{
    uint32_t ack = flags & NIDSD_TCP_ACK ? rig->ends[!direction].seq : 0;
    engine_rig_segment(rig, (struct engine_rig_segment){ direction, flags, rig->ends[direction].seq,
                                                         ack, .payload = payload });
    rig->ends[direction].seq += payload.length + !!(flags & (NIDSD_TCP_SYN | NIDSD_TCP_FIN));
}

static void send_flags(struct engine_rig *rig, enum nidsd_direction direction, uint8_t flags)
{
    engine_rig_tcp(rig, direction, flags, nidsd_slice_of(NULL, 0));
}

void engine_rig_connect(struct engine_rig *rig)
{
    send_flags(rig, NIDSD_TO_SERVER, NIDSD_TCP_SYN);
    send_flags(rig, NIDSD_TO_CLIENT, NIDSD_TCP_SYN | NIDSD_TCP_ACK);
    send_flags(rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK);
}

void engine_rig_send(struct engine_rig *rig, enum nidsd_direction direction,
                     struct nidsd_slice data, size_t size)
{
    for (; data.length; data = nidsd_slice_after(data, size)) {
        engine_rig_tcp(rig, direction, NIDSD_TCP_ACK | NIDSD_TCP_PSH,
                       nidsd_slice_first(data, size));
        send_flags(rig, !direction, NIDSD_TCP_ACK);
    }
}

void engine_rig_say(struct engine_rig *rig, enum nidsd_direction direction, const char *text)
{
    engine_rig_send(rig, direction, nidsd_slice_text(text), USUAL_SEGMENT);
}

void engine_rig_disconnect(struct engine_rig *rig)
{
    send_flags(rig, NIDSD_TO_SERVER, NIDSD_TCP_FIN | NIDSD_TCP_ACK);
    send_flags(rig, NIDSD_TO_CLIENT, NIDSD_TCP_FIN | NIDSD_TCP_ACK);
    send_flags(rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK);
}

const char *engine_rig_alerts(struct engine_rig *rig)
{
    size_t used = 0;
    rig->alerts_text[0] = '\0';
    for (size_t i = 0; i < rig->alert_count && used < sizeof(rig->alerts_text); i++)
        used += snprintf(rig->alerts_text + used, sizeof(rig->alerts_text) - used, "%s%u",
                         i ? " " : "", rig->sids[i]);
    return rig->alerts_text;
}

const char *engine_rig_finish(struct engine_rig *rig)
{
    nidsd_worker_flush(rig->worker);
    return engine_rig_alerts(rig);
}

uint64_t engine_rig_counter(const struct engine_rig *rig, const char *name)
{
    for (size_t i = 0; nidsd_counter_name(i); i++) {
        if (strcmp(nidsd_counter_name(i), name) == 0)
            return nidsd_worker_counter(rig->worker, i);
    }
    fprintf(stderr, "engine rig: there is no counter %s\n", name);
    abort();
}
