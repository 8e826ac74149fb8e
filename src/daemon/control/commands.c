#include "daemon/control/commands.h"

#include <stdarg.h>

enum {
    LONGEST_MESSAGE = 1024
};

__attribute__((format(printf, 2, 0))) static void write_message(struct nidsd_call *call,
                                                                const char *format, va_list args)
{
    char text[LONGEST_MESSAGE];
    vsnprintf(text, sizeof(text), format, args);
    nidsd_json_text(call->reply, "message", text);
}

bool nidsd_call_say(struct nidsd_call *call, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_message(call, format, args);
    va_end(args);
    return true;
}

bool nidsd_call_refuse(struct nidsd_call *call, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_message(call, format, args);
    va_end(args);
    return false;
}

static bool list_commands(struct nidsd_call *call)
{
    size_t count = 0;
    nidsd_json_object(call->reply, "message");
    nidsd_json_array(call->reply, "commands");
    for (; nidsd_socket_commands[count].name; count++)
        nidsd_json_text(call->reply, NULL, nidsd_socket_commands[count].name);
    nidsd_json_end_array(call->reply);
    nidsd_json_number(call->reply, "count", count);
    nidsd_json_end_object(call->reply);
    return true;
}

const struct nidsd_socket_command nidsd_socket_commands[] = {
    { "command-list", list_commands },
    { "help", list_commands },
    { NULL },
};
