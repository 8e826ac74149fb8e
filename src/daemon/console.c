#include "daemon/console.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

enum {
    LONGEST_MESSAGE = 16384
};

static atomic_bool warned;

bool nidsd_console_is_terminal(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

__attribute__((format(printf, 2, 0))) static void say(const char *label, const char *format,
                                                      va_list args)
{
    char raw[LONGEST_MESSAGE];
    char printable[LONGEST_MESSAGE];
    vsnprintf(raw, sizeof(raw), format, args);
    nidsd_text_printable(printable, sizeof(printable), nidsd_slice_text(raw));
    const char *over_progress_bar = nidsd_console_is_terminal() ? NIDSD_ERASE_LINE : "";
    fprintf(stderr, "%snidsd: %s%s\n", over_progress_bar, label, printable);
}

void nidsd_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say("", format, args);
    va_end(args);
}

void nidsd_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say("warning: ", format, args);
    va_end(args);
    warned = true;
}

bool nidsd_fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say("error: ", format, args);
    va_end(args);
    return false;
}

bool nidsd_warned(void)
{
    return warned;
}
