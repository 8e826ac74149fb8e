#include "tests/properties/plain/twins.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/properties/plain/plain_plan.h"
#include "tests/support/engine_rig.h"

static void on_event(void *user, const struct nidsd_event *event)
{
    struct twin *twin = user;
    if (event->type != NIDSD_EVENT_ALERT)
        return;
    struct twin_alert alert = {
        event->alert.rule,
        { event->alert.rule->sid, event->flow ? event->flow->first_ns : 0, event->direction,
          event->tx ? event->tx->id + 1 : 0, event->alert.frame ? event->alert.frame->start + 1 : 0,
          event->alert.in_stream, event->alert.blocked },
    };
    if (!NIDSD_VECTOR_PUSH(&twin->alerts, &alert))
        abort();
}

static void open_twin(struct twin *twin, const char *rules, const char *settings, bool plain)
{
    struct nidsd_error err;
    struct nidsd_settings *given = engine_rig_settings(settings);
    twin->ruleset = nidsd_ruleset_new(given, NULL, NULL, &err);
    nidsd_settings_free(given);
    if (twin->ruleset &&
        nidsd_ruleset_add(twin->ruleset, NIDSD_TEXT_RULES, "rules", rules, strlen(rules), &err) &&
        nidsd_ruleset_compile(twin->ruleset, &err)) {
        if (plain)
            plain_plan_install(twin->ruleset);
        twin->worker = nidsd_worker_new(twin->ruleset, 1, on_event, twin, &err);
    }
    if (twin->worker)
        return;
    fprintf(stderr, "%s\n", err.text);
    abort();
}

void twins_open(struct twins *twins, const char *rules, const char *settings)
{
    *twins = (struct twins){ 0 };
    open_twin(&twins->optimised, rules, settings, false);
    open_twin(&twins->plain, rules, settings, true);
    twins->fired = calloc(nidsd_rules_count(&twins->plain.ruleset->rules) + 1, sizeof(bool));
    if (!twins->fired)
        abort();
}

static void close_twin(struct twin *twin)
{
    nidsd_worker_free(twin->worker);
    nidsd_ruleset_free(twin->ruleset);
    free(twin->alerts.items);
}

void twins_close(struct twins *twins)
{
    close_twin(&twins->optimised);
    close_twin(&twins->plain);
    free(twins->fired);
}

static int compare_keys(const void *a, const void *b)
{
    const struct twin_alert *left = a;
    const struct twin_alert *right = b;
    return memcmp(&left->key, &right->key, sizeof(left->key));
}

static void report(struct twins *twins, const char *which, const struct twin_alert *alert)
{
    twins->differences++;
    fprintf(stderr,
            "frame %" PRIu64 ", to the %s, transaction %" PRId64 "%s: only the %s engine raises\n"
            "  %s\n",
            twins->frames, alert->key.direction ? "client" : "server", (int64_t)alert->key.tx - 1,
            alert->key.in_stream ? ", in the stream" : "", which, alert->rule->text);
}

static void compare_alerts(struct twins *twins)
{
    struct twin_alert *optimised = twins->optimised.alerts.items;
    struct twin_alert *plain = twins->plain.alerts.items;
    size_t optimised_count = twins->optimised.alerts.count;
    size_t plain_count = twins->plain.alerts.count;
    nidsd_sort(optimised, optimised_count, sizeof(*optimised), compare_keys);
    nidsd_sort(plain, plain_count, sizeof(*plain), compare_keys);
    for (size_t i = 0, j = 0; i < optimised_count || j < plain_count;) {
        int order = j == plain_count ? -1 : 1;
        if (i < optimised_count && j < plain_count)
            order = compare_keys(&optimised[i], &plain[j]);
        if (order < 0)
            report(twins, "optimised", &optimised[i]);
        else if (order > 0)
            report(twins, "plain", &plain[j]);
        else
            twins->fired[plain[j].rule->index] = true;
        i += order <= 0;
        j += order >= 0;
    }
    twins->alerts += plain_count;
    twins->optimised.alerts.count = twins->plain.alerts.count = 0;
}

void twin_visit_streams(struct twin *twin, twin_stream_visitor *visit, void *user)
{
    struct nidsd_flow_walk walk = { &twin->worker->flows };
    for (struct nidsd_flow *flow; (flow = nidsd_flow_walk_next(&walk));) {
        for (size_t side = 0; flow->tcp && side < 2; side++)
            visit(user, &flow->tcp->streams[side]);
    }
}

static void keep_all_bytes(void *user, struct nidsd_stream *stream)
{
    stream->keep_from = 0;
}

void twins_inspect(struct twins *twins, struct nidsd_frame frame)
{
    struct nidsd_frame copy = frame;
    twins->frames++;
    nidsd_worker_inspect(twins->optimised.worker, &frame, 1);
    nidsd_worker_inspect(twins->plain.worker, &copy, 1);
    twin_visit_streams(&twins->plain, keep_all_bytes, NULL);
    compare_alerts(twins);
    twins->drops += copy.verdict == NIDSD_VERDICT_DROP;
    if (frame.verdict == copy.verdict && frame.requests == copy.requests)
        return;
    twins->differences++;
    fprintf(stderr, "frame %" PRIu64 ": verdict %u and requests %u, but plainly %u and %u\n",
            twins->frames, frame.verdict, frame.requests, copy.verdict, copy.requests);
}

void twins_flush(struct twins *twins)
{
    nidsd_worker_flush(twins->optimised.worker);
    nidsd_worker_flush(twins->plain.worker);
    compare_alerts(twins);
}
