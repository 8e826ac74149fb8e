#include "daemon/text/console.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "output/common/calendar.h"

#define ERASE_LINE "\r\033[K"

enum {
    LONGEST_MESSAGE = 16384,
    LONGEST_STATUS = 256,
};

static atomic_bool warned;
static atomic_int record = -1;
static atomic_bool only_recorded;

void nidsd_console_keep_record(int fd, bool alone)
{
    record = fd;
    only_recorded = alone;
}

static void write_record(const char *label, const char *text)
{
    struct nidsd_calendar calendar = { 0 };
    struct nidsd_time_text now;
    nidsd_calendar_text(&calendar, nidsd_clock_ns(CLOCK_REALTIME), &now);
    dprintf(record, "%.*s nidsd: %s%s\n", (int)sizeof(now), (const char *)&now, label, text);
}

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
    if (record >= 0)
        write_record(label, printable);
    if (only_recorded)
        return;
    const char *over_progress_bar = nidsd_console_is_terminal() ? ERASE_LINE : "";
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

void nidsd_hear_warning(void *user, const char *message)
{
    nidsd_warn("%s", message);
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

static size_t terminal_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

/* A line that wrapped could not be erased. */
void nidsd_status_line(const char *text)
{
    char shown[LONGEST_STATUS];
    nidsd_text_printable(shown, nidsd_min(sizeof(shown), terminal_width()), nidsd_slice_text(text));
    fprintf(stderr, ERASE_LINE "%s", shown);
}
