/* summary.json. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/counters.h"
#include "base/error.h"
#include "base/json.h"
#include "daemon/summary.h"

enum {
    FORMAT_VERSION = 1
};

static uint64_t counter(const struct nidsd_totals *totals, enum nidsd_counter id)
{
    return nidsd_totals_counter(totals, "", nidsd_counter_info[id].name);
}

static void write_rules(const struct nidsd_rule_files *rules, struct nidsd_json *json)
{
    static const char *const outcomes[] = {
        [NIDSD_LOAD_OK] = "loaded",
        [NIDSD_LOAD_WARNING] = "warning",
        [NIDSD_LOAD_UNSUPPORTED] = "unsupported",
        [NIDSD_LOAD_MALFORMED] = "malformed",
    };
    nidsd_json_object(json, "rules");
    for (size_t outcome = 0; outcome < NIDSD_COUNT_OF(outcomes); outcome++) {
        if (outcome != NIDSD_LOAD_WARNING)
            nidsd_json_number(json, outcomes[outcome],
                              nidsd_ruleset_count(rules->ruleset, outcome));
    }
    nidsd_json_array(json, "problems");
    for (size_t i = 0; i < rules->problems.count; i++) {
        nidsd_json_object(json, NULL);
        nidsd_json_text(json, "outcome", outcomes[rules->problems.items[i].outcome]);
        nidsd_json_text(json, "message", rules->problems.items[i].message);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
    nidsd_json_end_object(json);
}

/* The counters that are not zero and start with the prefix, named without it. */
static void write_counters(const char *key, const struct nidsd_totals *totals, const char *prefix,
                           struct nidsd_json *json)
{
    nidsd_json_object(json, key);
    for (size_t i = 0; i < totals->counter_count; i++) {
        const char *name = nidsd_counter_name(i);
        if (totals->counters[i] && nidsd_slice_starts(nidsd_slice_text(name), prefix))
            nidsd_json_number(json, name + strlen(prefix), totals->counters[i]);
    }
    nidsd_json_end_object(json);
}

static void write_packets(const struct nidsd_totals *totals, struct nidsd_json *json)
{
    nidsd_json_object(json, "packets");
    nidsd_json_number(json, "seen", counter(totals, NIDSD_COUNTER_PACKETS) + totals->no_memory);
    nidsd_json_number(json, "inspected", counter(totals, NIDSD_COUNTER_INSPECTED));
    nidsd_json_object(json, "lost");
    if (totals->no_memory)
        nidsd_json_number(json, "dispatch.no_memory", totals->no_memory);
    nidsd_json_end_object(json);
    write_counters("skipped", totals, NIDSD_SKIPPED_PREFIX, json);
    nidsd_json_end_object(json);

    /* A capture file is only read, so nothing is passed on or held back. */
    nidsd_json_object(json, "inline");
    nidsd_json_number(json, "forwarded", 0);
    nidsd_json_number(json, "blocked", 0);
    nidsd_json_number(json, "failed", 0);
    nidsd_json_end_object(json);
}

static void write_alerts(const struct nidsd_totals *totals, struct nidsd_json *json)
{
    nidsd_json_number(json, "alerts", totals->alerts);
    nidsd_json_array(json, "alerts_by_rule");
    for (size_t i = 0; i < totals->rule_count; i++) {
        const struct nidsd_rule_tally *tally = &totals->rules[i];
        nidsd_json_object(json, NULL);
        nidsd_json_number(json, "gid", tally->rule->gid);
        nidsd_json_number(json, "signature_id", tally->rule->sid);
        nidsd_json_text(json, "signature", tally->rule->message);
        nidsd_json_number(json, "count", tally->alerts);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}

static void render(const struct nidsd_totals *totals, const struct nidsd_rule_files *rules,
                   struct nidsd_json *json)
{
    nidsd_json_object(json, NULL);
    nidsd_json_number(json, "format_version", FORMAT_VERSION);
    nidsd_json_text(json, "nidsd_version", nidsd_version());
    nidsd_json_number(json, "workers", totals->workers);
    nidsd_json_number(json, "microseconds", (uint64_t)(totals->seconds * 1e6));
    nidsd_json_bool(json, "interrupted", totals->interrupted);
    write_packets(totals, json);
    nidsd_json_number(json, "events_lost", totals->events_lost);
    write_alerts(totals, json);
    write_counters("counters", totals, "", json);
    write_rules(rules, json);
    nidsd_json_end_record(json);
}

/* On failure, errno says why. */
static bool write_file(const char *path, const struct nidsd_json *json)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
    if (fd < 0)
        return false;
    FILE *file = fdopen(fd, "w");
    if (!file) {
        close(fd);
        return false;
    }
    bool written = fwrite(json->data, json->length, 1, file) == 1;
    return fclose(file) == 0 && written;
}

static bool save(const char *folder, const struct nidsd_json *json, struct nidsd_error *err)
{
    char path[PATH_MAX];
    char draft[PATH_MAX];
    snprintf(path, sizeof(path), "%s/summary.json", folder);
    if (snprintf(draft, sizeof(draft), "%s/.summary.%d", folder, getpid()) >= (int)sizeof(draft))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the log folder's path is too long");
    unlink(draft);
    if (write_file(draft, json) && rename(draft, path) == 0)
        return true;
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return false;
}

bool nidsd_summary_write(const char *folder, const struct nidsd_totals *totals,
                         const struct nidsd_rule_files *rules, struct nidsd_error *err)
{
    struct nidsd_json json = { 0 };
    render(totals, rules, &json);
    bool saved = json.failed ? nidsd_error_memory(err) : save(folder, &json, err);
    nidsd_json_release(&json);
    return saved;
}
