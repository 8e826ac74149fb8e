/* What a client sends to the control socket of a sensor with no link, or to its metrics port. */
#include "support/fuzz.h"

#include <stdlib.h>
#include <sys/eventfd.h>

#include "daemon/control/named_set.h"
#include "daemon/control/requests.h"
#include "daemon/live/reload.h"
#include "daemon/monitor/scrape.h"
#include "daemon/settings/config.h"

static struct nidsd_sensor sensor;
static int alarm_fd;

static void renew_reloader(void)
{
    struct nidsd_error err;
    nidsd_reloader_free(sensor.reloader);
    sensor.reloader = nidsd_reloader_new(sensor.run, sensor.crew, alarm_fd, &err);
    fuzz_require(sensor.reloader);
}

static void set_up(void)
{
    static const char *rule_path = "/dev/null";
    static struct nidsd_settings_texts texts;
    static struct nidsd_flags flags = {
        .rule_paths = { &rule_path, 1 },
        .only_these_rules = true,
        .settings_texts = &texts,
    };
    static struct nidsd_run run = { &flags };
    struct nidsd_error err;
    struct nidsd_settings *settings = nidsd_settings_new();
    run.settings = settings;
    alarm_fd = eventfd(0, EFD_NONBLOCK);
    fuzz_require(nidsd_config_set(settings, "datasets.names.type", "string", &err) &&
                 nidsd_placement_plan(&run.placement, &flags, settings, &err) &&
                 nidsd_run_set_up(&run, 1, 1, &err));
    run.totals.interfaces[0].name = "eth0";
    run.totals.interfaces[0].capture = "af-packet";
    bool is_fixed;
    nidsd_named_set(run.rules.ruleset, "names", &is_fixed)->written = true;
    sensor.run = &run;
    sensor.crew = nidsd_crew_new(&(struct nidsd_crew_config){ &run, .alarm = alarm_fd }, &err);
    fuzz_require(sensor.crew);
    renew_reloader();
}

/* Whatever came, the reply is one line of JSON. */
static void check(const struct nidsd_json *reply)
{
    fuzz_require(reply->length &&
                 memchr(reply->data, '\n', reply->length) == reply->data + reply->length - 1);
    json_t *parsed = json_loadb(reply->data, reply->length, JSON_ALLOW_NUL, NULL);
    fuzz_require(json_is_string(json_object_get(parsed, "return")));
    json_decref(parsed);
}

static void check_scrape(struct nidsd_slice input)
{
    size_t length = nidsd_scrape_measure(input);
    fuzz_require(length <= input.length && length <= NIDSD_LONGEST_SCRAPE);
    fuzz_require(length || input.length < NIDSD_LONGEST_SCRAPE);
    if (length == 0)
        return;
    /* How the bytes arrive must not matter. */
    struct nidsd_slice head = nidsd_slice_first(input, length);
    fuzz_require(nidsd_scrape_measure(head) == length &&
                 !nidsd_scrape_measure(nidsd_slice_first(input, length - 1)));
    fuzz_require(nidsd_scrape_parse(head).status != NIDSD_SCRAPE_OK ||
                 memmem(head.data, length, "/metrics", 8));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!sensor.run)
        set_up();
    struct nidsd_slice input = nidsd_slice_of(data, size);
    check_scrape(input);
    for (size_t length; (length = nidsd_request_measure(input));) {
        struct nidsd_json reply = { 0 };
        struct nidsd_call call = { &sensor, .reply = &reply };
        nidsd_request_answer(&call, nidsd_slice_first(input, length));
        if (!call.awaited_reload)
            check(&reply);
        nidsd_json_release(&reply);
        input = nidsd_slice_after(input, length);
    }
    if (nidsd_reloader_is_busy(sensor.reloader))
        renew_reloader();
    return 0;
}
