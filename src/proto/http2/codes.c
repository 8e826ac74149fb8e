/* The names of HTTP/2's frame types, errors and settings. */
#include "proto/http2/wire.h"

static const char *const frame_types[] = {
    "Data",        "Headers", "Priority", "RstStream",    "Settings",
    "PushPromise", "Ping",    "GoAway",   "WindowUpdate", "Continuation",
};

static const char *const errors[] = {
    "NoError",      "ProtocolError",   "InternalError",      "FlowControlError", "SettingsTimeout",
    "StreamClosed", "FrameSizeError",  "RefusedStream",      "Cancel",           "CompressionError",
    "ConnectError", "EnhanceYourCalm", "InadequateSecurity", "Http11Required",
};

static const char *const settings[] = {
    [1] = "SettingsHeaderTableSize",       [2] = "SettingsEnablePush",
    [3] = "SettingsMaxConcurrentStreams",  [4] = "SettingsInitialWindowSize",
    [5] = "SettingsMaxFrameSize",          [6] = "SettingsMaxHeaderListSize",
    [8] = "SettingsEnableConnectProtocol", [9] = "SettingsNoRfc7540Priorities",
};

static bool spells(struct nidsd_slice word, const char *name)
{
    for (size_t i = 0; i < word.length; i++) {
        if (word.data[i] == '_')
            continue;
        if (!*name || nidsd_lower(word.data[i]) != nidsd_lower(*name))
            return false;
        name++;
    }
    return !*name;
}

static bool find(const char *const *names, size_t count, struct nidsd_slice word, uint64_t *number)
{
    for (size_t i = 0; i < count; i++) {
        if (names[i] && spells(word, names[i])) {
            *number = i;
            return true;
        }
    }
    return false;
}

const char *nidsd_http2_error_name(uint32_t code)
{
    return code < NIDSD_COUNT_OF(errors) ? errors[code] : NULL;
}

const char *nidsd_http2_setting_name(uint32_t id)
{
    return id < NIDSD_COUNT_OF(settings) ? settings[id] : NULL;
}

bool nidsd_http2_error_named(struct nidsd_slice name, uint64_t *code)
{
    return find(errors, NIDSD_COUNT_OF(errors), name, code);
}

bool nidsd_http2_setting_named(struct nidsd_slice name, uint64_t *id)
{
    return find(settings, NIDSD_COUNT_OF(settings), name, id);
}

bool nidsd_http2_frame_type_named(struct nidsd_slice name, uint64_t *type)
{
    return find(frame_types, NIDSD_COUNT_OF(frame_types), name, type);
}
