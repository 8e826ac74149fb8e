#include "daemon/control/requests.h"

#include <ctype.h>

#include "daemon/live/reload.h"
#include "datasets/json_reading.h"

/* Clients of version 0.1 end no request with a newline, so a closing brace ends one too. */
size_t nidsd_request_measure(struct nidsd_slice input)
{
    size_t depth = 0;
    bool begun = false;
    bool in_text = false;
    bool escaped = false;
    for (size_t i = 0; i < input.length; i++) {
        uint8_t byte = input.data[i];
        if (byte == '\n' && begun)
            return i + 1;
        begun |= !isspace(byte);
        if (in_text) {
            in_text = escaped || byte != '"';
            escaped = !escaped && byte == '\\';
        } else if (byte == '"') {
            in_text = true;
        } else if (byte == '{') {
            depth++;
        } else if (byte == '}' && depth && --depth == 0) {
            return i + 1;
        }
    }
    return 0;
}

static bool greet(struct nidsd_call *call, const json_t *version)
{
    const char *text = json_string_value(version);
    return (text && (strcmp(text, "0.1") == 0 || strcmp(text, "0.2") == 0)) ||
           nidsd_call_refuse(call, "The protocol's versions are 0.1 and 0.2");
}

static bool obey(struct nidsd_call *call, const json_t *request)
{
    const char *name = json_string_value(json_object_get(request, "command"));
    const json_t *version = json_object_get(request, "version");
    if (!name)
        return version ? greet(call, version) : nidsd_call_refuse(call, "No command is given");
    const json_t *arguments = json_object_get(request, "arguments");
    call->arguments = json_is_object(arguments) ? arguments : NULL;
    for (const struct nidsd_socket_command *command = nidsd_socket_commands; command->name;
         command++) {
        if (strcmp(command->name, name) == 0)
            return command->run(call);
    }
    return nidsd_call_refuse(call, "Unknown command");
}

static bool refuse_unread(struct nidsd_call *call, const json_error_t *error)
{
    bool is_sound = json_error_code(error) == json_error_out_of_memory;
    return nidsd_call_refuse(call, "%s%s", is_sound ? "" : "Not JSON: ", error->text);
}

static void end_reply(struct nidsd_call *call, bool ok)
{
    nidsd_json_text(call->reply, "return", ok ? "OK" : "NOK");
    nidsd_json_end_record(call->reply);
}

void nidsd_request_answer(struct nidsd_call *call, struct nidsd_slice request)
{
    size_t start = call->reply->length;
    json_error_t error;
    json_t *parsed = nidsd_json_read(request, 0, &error);
    nidsd_json_object(call->reply, NULL);
    end_reply(call, parsed ? obey(call, parsed) : refuse_unread(call, &error));
    json_decref(parsed);
    call->arguments = NULL;
    if (call->awaited_reload)
        call->reply->length = start;
}

bool nidsd_request_conclude(struct nidsd_call *call)
{
    struct nidsd_error why;
    enum nidsd_reload_outcome outcome =
        nidsd_reloader_outcome(call->sensor->reloader, call->awaited_reload, &why);
    if (outcome == NIDSD_RELOAD_PENDING)
        return false;
    nidsd_json_object(call->reply, NULL);
    end_reply(call, outcome == NIDSD_RELOAD_DONE
                        ? nidsd_call_say(call, "done")
                        : nidsd_call_refuse(call, "The old rules stay: %s", why.text));
    return true;
}

void nidsd_request_refuse_long(struct nidsd_call *call)
{
    nidsd_json_object(call->reply, NULL);
    end_reply(call, nidsd_call_refuse(call, "The request is longer than %d bytes",
                                      NIDSD_LONGEST_REQUEST));
}
