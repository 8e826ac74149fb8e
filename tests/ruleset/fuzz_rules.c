/* Loads the input as every kind of text, compiles it, and inspects a little traffic. */
#include <stdlib.h>

#include "engine/ruleset.h"
#include "script/condition/modules.h"
#include "tests/support/engine_rig.h"
#include "tests/support/fuzz.h"

static void check_message(void *user, enum nidsd_load_outcome outcome, const char *message)
{
    for (; *message; message++) {
        if ((uint8_t)*message < ' ')
            abort();
    }
}

static void add(struct nidsd_ruleset *ruleset, enum nidsd_text_kind kind, struct nidsd_slice text)
{
    struct nidsd_error err;
    nidsd_ruleset_add(ruleset, kind, "input", nidsd_slice_chars(text), text.length, &err);
}

/* Options reach their keywords far sooner with a sound header before them. */
static void add_as_options(struct nidsd_ruleset *ruleset, const char *head, struct nidsd_slice text)
{
    char rule[4096];
    text = nidsd_slice_first(text, sizeof(rule) - strlen(head) - 1);
    char *end = mempcpy(stpcpy(rule, head), nidsd_slice_chars(text), text.length);
    *end++ = ')';
    add(ruleset, NIDSD_TEXT_RULES, nidsd_slice_of(rule, end - rule));
}

static void survey_as_script(struct nidsd_ruleset *ruleset, struct nidsd_slice text)
{
    static struct nidsd_draft draft;
    static struct nidsd_error err;
    draft.rules = &ruleset->rules;
    draft.err = &err;
    nidsd_lua_survey(&draft, "input", text);
}

static void send_traffic(struct engine_rig *rig)
{
    static const char query[] = "\0\1\1\0\0\1\0\0\0\0\0\0\1a\2co\2uk\0\0\1\0\1";
    engine_rig_udp(rig, NIDSD_TO_SERVER, nidsd_slice_text("\1\2aGVs a=12 aaab\xff"));
    engine_rig_udp(rig, NIDSD_TO_CLIENT, nidsd_slice_of(NULL, 0));
    engine_rig_ip(rig, NIDSD_TO_SERVER, 99, nidsd_slice_text("a"));
    engine_rig_connect(rig);
    engine_rig_say(rig, NIDSD_TO_SERVER,
                   "POST /a?%61 HTTP/1.1\r\nHost: a.co.uk\r\nContent-Length: 4\r\n\r\naGVs");
    engine_rig_say(rig, NIDSD_TO_CLIENT, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nab");
    engine_rig_disconnect(rig);
    rig->ends[1].port = 53;
    engine_rig_udp(rig, NIDSD_TO_SERVER, nidsd_slice_of(query, sizeof(query) - 1));
    nidsd_worker_flush(rig->worker);
}

static void ignore_event(void *user, const struct nidsd_event *event)
{
}

static struct nidsd_ruleset *load(struct nidsd_slice text)
{
    struct nidsd_error err;
    struct nidsd_settings *settings = nidsd_settings_new();
    nidsd_settings_set(settings, "detect.thresholds.memcap", "64kb", &err);
    nidsd_settings_set(settings, "host.memcap", "64kb", &err);
    struct nidsd_ruleset *ruleset = nidsd_ruleset_new(settings, check_message, NULL, &err);
    nidsd_settings_free(settings);
    if (!ruleset)
        abort();
    add(ruleset, NIDSD_TEXT_CLASSIFICATIONS, text);
    add(ruleset, NIDSD_TEXT_REFERENCES, text);
    add(ruleset, NIDSD_TEXT_THRESHOLDS, text);
    add(ruleset, NIDSD_TEXT_RULES, text);
    add_as_options(ruleset, "alert ip any any -> any any (sid:1;", text);
    add_as_options(ruleset, "alert http any any => any any (sid:2;", text);
    survey_as_script(ruleset, text);
    return ruleset;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum {
        WORKERS = 64 /* so that this one's share of the memory is quick to set up */
    };
    struct nidsd_error err;
    struct engine_rig rig = {
        .ruleset = load(nidsd_slice_of(data, size)),
        .ends = { { { 10, 0, 0, 1 }, 40000, 1000, 65535, 64 },
                  { { 198, 51, 100, 1 }, 80, 5000, 65535, 64 } },
    };
    if (nidsd_ruleset_count(rig.ruleset, NIDSD_LOAD_OK)) {
        if (!nidsd_ruleset_compile(rig.ruleset, &err))
            abort();
        rig.worker = nidsd_worker_new(rig.ruleset, WORKERS, ignore_event, NULL, &err);
        if (!rig.worker)
            abort();
        send_traffic(&rig);
        nidsd_worker_free(rig.worker);
    }
    nidsd_ruleset_free(rig.ruleset);
    return 0;
}
