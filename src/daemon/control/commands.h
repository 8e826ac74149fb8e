/* The commands of the control socket. */
#pragma once

#include <jansson.h>

#include "base/json.h"
#include "daemon/control/sensor.h"

struct nidsd_call {
    struct nidsd_sensor *sensor;
    const json_t *arguments; /* an object, or NULL */
    struct nidsd_json *reply;
};

struct nidsd_socket_command {
    const char *name;
    /* Writes one member, "message", to the reply. Returns true for "OK" and false for "NOK". */
    bool (*run)(struct nidsd_call *call);
};

/* Ends with a row of NULLs. */
extern const struct nidsd_socket_command nidsd_socket_commands[];

/* Each writes a text as the message. The first returns true, and the second false. */
__attribute__((format(printf, 2, 3))) bool nidsd_call_say(struct nidsd_call *call,
                                                          const char *format, ...);
__attribute__((format(printf, 2, 3))) bool nidsd_call_refuse(struct nidsd_call *call,
                                                             const char *format, ...);
