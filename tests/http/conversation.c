#include "tests/http/conversation.h"

#include <stdio.h>
#include <stdlib.h>

struct protocol_rig rig;

int connection_open(void **state)
{
    protocol_rig_open(&rig, &nidsd_protocol_http, IPPROTO_TCP);
    return 0;
}

int connection_close(void **state)
{
    protocol_rig_close(&rig);
    return 0;
}

void reconnect(void)
{
    connection_close(NULL);
    connection_open(NULL);
}

void configure(const char *name, const char *value)
{
    char key[128];
    struct nidsd_error err;
    snprintf(key, sizeof(key), NIDSD_HTTP_KEY("%s"), name);
    assert_true(nidsd_settings_set(rig.settings, key, value, &err));
}

__attribute__((format(printf, 2, 0))) static void
send_formatted(enum nidsd_direction direction, const char *format, va_list arguments)
{
    char *text;
    assert_true(vasprintf(&text, format, arguments) >= 0);
    protocol_rig_send(&rig, direction, nidsd_slice_text(text));
    free(text);
}

void client_sends(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_formatted(NIDSD_TO_SERVER, format, arguments);
    va_end(arguments);
}

void server_sends(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_formatted(NIDSD_TO_CLIENT, format, arguments);
    va_end(arguments);
}

void send_in_steps(enum nidsd_direction direction, struct nidsd_slice bytes, size_t step)
{
    for (; bytes.length; bytes = nidsd_slice_after(bytes, step))
        protocol_rig_send(&rig, direction, nidsd_slice_first(bytes, step));
}

void both_finish(void)
{
    protocol_rig_finish(&rig, NIDSD_TO_SERVER);
    protocol_rig_finish(&rig, NIDSD_TO_CLIENT);
}

const char *request_field(uint64_t tx, const char *name)
{
    const char *value = protocol_rig_field(&rig, tx, NIDSD_TO_SERVER, name, 0);
    return value ? value : ABSENT;
}

const char *response_field(uint64_t tx, const char *name)
{
    const char *value = protocol_rig_field(&rig, tx, NIDSD_TO_CLIENT, name, 0);
    return value ? value : ABSENT;
}

bool raised(uint64_t tx, const char *event)
{
    return protocol_rig_has_event(&rig, tx, event);
}
