#include "daemon/top/terminal.h"

#include <errno.h>
#include <langinfo.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The other screen, no cursor, and no wrapping in case a character is wider than we know. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[m\033[?7h\033[?25h\033[?1049l"
#define HOME "\033[H"
#define ERASE_BELOW "\033[J"

enum {
    USUAL_WIDTH = 80,
    USUAL_HEIGHT = 24,
    WIDEST = 1000,
};

static const int crashes[] = { SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV };

/* A signal handler restores them. */
static struct termios saved_modes;
static volatile sig_atomic_t has_modes;
static volatile sig_atomic_t is_taken;

struct nidsd_display nidsd_terminal_measure(void)
{
    const char *name = getenv("TERM");
    const char *no_colour = getenv("NO_COLOR");
    struct nidsd_display display = {
        .width = USUAL_WIDTH,
        .height = UINT_MAX,
        .is_terminal = isatty(STDOUT_FILENO) && name && *name && strcmp(name, "dumb") != 0,
        .has_colour = !no_colour || !*no_colour,
        .has_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0,
    };
    if (!display.is_terminal)
        return display;
    struct winsize size = { 0 };
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    display.width = size.ws_col ? nidsd_min(size.ws_col, WIDEST) : USUAL_WIDTH;
    display.height = size.ws_row ? size.ws_row : USUAL_HEIGHT;
    return display;
}

static bool write_all(struct nidsd_slice bytes)
{
    while (bytes.length) {
        ssize_t written = write(STDOUT_FILENO, bytes.data, bytes.length);
        if (written >= 0)
            bytes = nidsd_slice_after(bytes, written);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT }, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

void nidsd_terminal_restore(void)
{
    if (!is_taken)
        return;
    is_taken = false;
    write_all(nidsd_slice_of(LEAVE, sizeof(LEAVE) - 1));
    if (has_modes)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved_modes);
}

static void restore_and_crash(int number)
{
    nidsd_terminal_restore();
    raise(number);
}

void nidsd_terminal_take(void)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(crashes); i++)
        sigaction(crashes[i],
                  &(struct sigaction){ .sa_handler = restore_and_crash, .sa_flags = SA_RESETHAND },
                  NULL);
    /* In the background this stops the process, which must not save the shell's own modes. */
    tcdrain(STDIN_FILENO);
    if (!is_taken)
        has_modes = tcgetattr(STDIN_FILENO, &saved_modes) == 0;
    is_taken = true;
    struct termios modes = saved_modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    if (has_modes)
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    write_all(nidsd_slice_text(ENTER));
}

bool nidsd_terminal_show(const struct nidsd_canvas *canvas)
{
    bool is_full = canvas->row >= canvas->display.height;
    return write_all(nidsd_slice_text(HOME)) &&
           write_all(nidsd_slice_of(canvas->text.data, canvas->text.length)) &&
           write_all(nidsd_slice_text(is_full ? "" : ERASE_BELOW));
}
