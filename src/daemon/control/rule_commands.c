#include "daemon/control/rule_commands.h"

#include "base/text.h"
#include "daemon/live/reload.h"
#include "output/common/calendar.h"

bool nidsd_command_reload(struct nidsd_call *call)
{
    call->awaited_reload = nidsd_sensor_reload(call->sensor);
    return true;
}

bool nidsd_command_start_reload(struct nidsd_call *call)
{
    nidsd_sensor_reload(call->sensor);
    return nidsd_call_say(call, "done");
}

/* Suricata lists an engine for each tenant. */
static void begin_engines(struct nidsd_json *json)
{
    nidsd_json_array(json, "message");
    nidsd_json_object(json, NULL);
    nidsd_json_number(json, "id", 0);
}

static bool end_engines(struct nidsd_json *json)
{
    nidsd_json_end_object(json);
    nidsd_json_end_array(json);
    return true;
}

bool nidsd_command_reload_time(struct nidsd_call *call)
{
    struct nidsd_calendar calendar = { 0 };
    struct nidsd_time_text text;
    nidsd_calendar_text(&calendar, nidsd_reloader_loaded_at(call->sensor->reloader), &text);
    begin_engines(call->reply);
    nidsd_json_bytes(call->reply, "last_reload", nidsd_slice_of(&text, sizeof(text)));
    return end_engines(call->reply);
}

bool nidsd_command_rule_counts(struct nidsd_call *call)
{
    const struct nidsd_ruleset *ruleset = call->sensor->run->rules.ruleset;
    struct nidsd_json *json = call->reply;
    begin_engines(json);
    nidsd_json_number(json, "rules_loaded", nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK));
    nidsd_json_number(json, "rules_failed", nidsd_ruleset_count(ruleset, NIDSD_LOAD_MALFORMED));
    nidsd_json_number(json, "rules_skipped", nidsd_ruleset_count(ruleset, NIDSD_LOAD_UNSUPPORTED));
    return end_engines(json);
}

/* The message reads "NAME:LINE: cause", and the name may have colons of its own. */
static void write_place_and_cause(const char *message, struct nidsd_json *json)
{
    for (const char *colon = strchr(message, ':'); colon; colon = strchr(colon + 1, ':')) {
        struct nidsd_slice digits = nidsd_slice_of(colon + 1, strspn(colon + 1, "0123456789"));
        const char *rest = colon + 1 + digits.length;
        uint64_t line;
        if (strncmp(rest, ": ", 2) == 0 && nidsd_text_unsigned(digits, 10, &line)) {
            nidsd_json_bytes(json, "filename", nidsd_slice_of(message, colon - message));
            nidsd_json_number(json, "line", line);
            message = rest + 2;
            break;
        }
    }
    nidsd_json_text(json, "error", message);
}

bool nidsd_command_failed_rules(struct nidsd_call *call)
{
    const struct nidsd_rule_files *rules = &call->sensor->run->rules;
    struct nidsd_json *json = call->reply;
    nidsd_json_array(json, "message");
    for (size_t i = 0; i < rules->problems.count; i++) {
        const struct nidsd_rule_problem *problem = &rules->problems.items[i];
        if (problem->outcome < NIDSD_LOAD_UNSUPPORTED)
            continue;
        nidsd_json_object(json, NULL);
        nidsd_json_number(json, "tenant_id", 0);
        nidsd_json_text(json, "rule", problem->rule ? problem->rule : "");
        write_place_and_cause(problem->message, json);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
    return true;
}
