/* The commands of the control socket. */
#pragma once

#include <jansson.h>

#include "base/json.h"
#include "daemon/live/sensor.h"

struct nidsd_call {
    struct nidsd_sensor *sensor;
    const json_t *arguments; /* an object, or NULL */
    struct nidsd_json *reply;
    uint64_t awaited_reload; /* if a command sets it, the reply waits for that reload's outcome */
};

struct nidsd_socket_command {
    const char *name;
    /* Writes one member, "message", to the reply. Returns true for "OK" and false for "NOK". */
    bool (*run)(struct nidsd_call *call);
};

/* Ends with a row of NULLs. */
extern const struct nidsd_socket_command nidsd_socket_commands[];

/* An argument that must be there. NULL after a refusal. */
const char *nidsd_call_text(struct nidsd_call *call, const char *name);
/* Each writes a text as the message. The first returns true, and the second false. */
__attribute__((format(printf, 2, 3))) bool nidsd_call_say(struct nidsd_call *call,
                                                          const char *format, ...);
__attribute__((format(printf, 2, 3))) bool nidsd_call_refuse(struct nidsd_call *call,
                                                             const char *format, ...);
