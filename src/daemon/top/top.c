#include "daemon/top/top.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/control/socket_file.h"
#include "daemon/text/console.h"
#include "daemon/top/line.h"
#include "daemon/top/terminal.h"
#include "daemon/top/view.h"

enum {
    PLAIN_PATIENCE_SECONDS = 10,
    KEYS_SIZE = 64,
    CONTROL_C = 3,
};

static const uint64_t refresh_interval = NIDSD_SECOND;
/* The shortest in which every thread has given its counts anew. */
static const uint64_t first_interval = 600 * NIDSD_MILLISECOND;

static const int heard_signals[] = { SIGALRM, SIGCONT, SIGHUP,  SIGINT,  SIGQUIT,
                                     SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2, SIGWINCH };

struct top {
    struct nidsd_line line;
    struct nidsd_readings readings;
    uint64_t next_round;
    bool in_trouble;
    struct nidsd_error trouble;
    int signals;
    int keys; /* -1 once there are no more */
    bool quits;
};

static int milliseconds_until(uint64_t time)
{
    uint64_t now = nidsd_clock_ns(CLOCK_MONOTONIC);
    return now < time ? (int)((time - now) / NIDSD_MILLISECOND + 1) : 0;
}

static bool await_snapshot(struct top *top, struct nidsd_error *err)
{
    uint64_t deadline = nidsd_clock_ns(CLOCK_MONOTONIC) + PLAIN_PATIENCE_SECONDS * NIDSD_SECOND;
    while (top->line.awaits) {
        int patience = milliseconds_until(deadline);
        if (patience == 0)
            return nidsd_error_set(
                err, NIDSD_ERR_SYSTEM,
                "%s: no answer in %d seconds; the sensor may be loading its rules",
                top->line.address->sun_path, PLAIN_PATIENCE_SECONDS);
        poll(&(struct pollfd){ top->line.fd, POLLIN }, 1, patience);
        if (!nidsd_line_listen(&top->line, &top->readings, err))
            return false;
    }
    return true;
}

/* It takes two snapshots to know a rate. */
static bool print_once(struct top *top, struct nidsd_error *err)
{
    if (!await_snapshot(top, err))
        return false;
    struct timespec pause = nidsd_timespec(first_interval);
    nanosleep(&pause, NULL);
    if (!nidsd_line_ask(&top->line, err) || !await_snapshot(top, err))
        return false;
    struct nidsd_canvas canvas = { nidsd_terminal_measure() };
    nidsd_view_draw(&canvas, &top->readings, NULL);
    bool drawn = !canvas.text.failed;
    if (drawn)
        fwrite(canvas.text.data, 1, canvas.text.length, stdout);
    nidsd_json_release(&canvas.text);
    return drawn || nidsd_error_memory(err);
}

static void redraw(struct top *top)
{
    char trouble[sizeof(top->trouble.text) + 32];
    snprintf(trouble, sizeof(trouble), "Waiting: %s", top->trouble.text);
    struct nidsd_canvas canvas = { nidsd_terminal_measure() };
    nidsd_view_draw(&canvas, &top->readings, top->in_trouble ? trouble : NULL);
    if (!canvas.text.failed && !nidsd_terminal_show(&canvas))
        top->quits = true;
    nidsd_json_release(&canvas.text);
}

/* As the shell expects of Ctrl-Z. SIGCONT follows. */
static void suspend(void)
{
    nidsd_terminal_restore();
    raise(SIGSTOP);
}

static void hear_signal(struct top *top)
{
    struct signalfd_siginfo info;
    if (read(top->signals, &info, sizeof(info)) != sizeof(info))
        return;
    if (info.ssi_signo == SIGTSTP)
        suspend();
    else if (info.ssi_signo != SIGWINCH && info.ssi_signo != SIGCONT)
        top->quits = true;
    if (info.ssi_signo == SIGTSTP || info.ssi_signo == SIGCONT)
        nidsd_terminal_take();
}

static void hear_keys(struct top *top)
{
    char keys[KEYS_SIZE];
    ssize_t count = read(top->keys, keys, sizeof(keys));
    if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN))
        top->keys = -1;
    for (ssize_t i = 0; i < count; i++)
        top->quits |= keys[i] == 'q' || keys[i] == 'Q' || keys[i] == CONTROL_C;
}

static void hear_sensor(struct top *top)
{
    if (!nidsd_line_listen(&top->line, &top->readings, &top->trouble)) {
        top->in_trouble = true;
    } else if (!top->line.awaits) {
        top->in_trouble = false;
        top->next_round = nidsd_clock_ns(CLOCK_MONOTONIC) +
                          (top->readings.earlier ? refresh_interval : first_interval);
    }
}

static void start_round(struct top *top)
{
    top->next_round = nidsd_clock_ns(CLOCK_MONOTONIC) + refresh_interval;
    if (top->line.awaits) {
        nidsd_error_set(&top->trouble, NIDSD_ERR_SYSTEM,
                        "the sensor does not answer, and may be loading its rules");
        top->in_trouble = true;
    } else if (!nidsd_line_ask(&top->line, &top->trouble)) {
        top->in_trouble = true;
    }
}

static void attend(struct top *top)
{
    struct pollfd fds[] = { { top->signals, POLLIN },
                            { top->keys, POLLIN },
                            { top->line.fd, POLLIN } };
    poll(fds, NIDSD_COUNT_OF(fds), milliseconds_until(top->next_round));
    if (fds[0].revents)
        hear_signal(top);
    else if (fds[1].revents)
        hear_keys(top);
    else if (fds[2].revents)
        hear_sensor(top);
    else if (milliseconds_until(top->next_round) == 0)
        start_round(top);
    bool is_mid_round = top->line.awaits && !top->in_trouble;
    if (!top->quits && (fds[0].revents || !is_mid_round))
        redraw(top);
}

static bool watch(struct top *top, struct nidsd_error *err)
{
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < NIDSD_COUNT_OF(heard_signals); i++)
        sigaddset(&signals, heard_signals[i]);
    top->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (top->signals < 0)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "signalfd: %s", strerror(errno));
    sigprocmask(SIG_BLOCK, &signals, NULL);
    top->keys = isatty(STDIN_FILENO) ? STDIN_FILENO : -1;
    top->next_round = nidsd_clock_ns(CLOCK_MONOTONIC) + refresh_interval;
    nidsd_terminal_take();
    while (!top->quits)
        attend(top);
    nidsd_terminal_restore();
    close(top->signals);
    return true;
}

bool nidsd_run_top(const struct nidsd_settings *settings)
{
    struct nidsd_error err;
    struct sockaddr_un address;
    if (!nidsd_socket_address(settings, &address, &err))
        return nidsd_fail("the control socket: %s", err.text);
    setlocale(LC_CTYPE, "");
    tzset();
    struct top top = { .line = { &address, -1 } };
    if (!nidsd_line_ask(&top.line, &err))
        return nidsd_fail("%s; give --top the sensor's own -c, -l or --unix-socket", err.text);
    bool done = nidsd_terminal_measure().is_terminal ? watch(&top, &err) : print_once(&top, &err);
    nidsd_line_hang_up(&top.line);
    nidsd_readings_release(&top.readings);
    return done || nidsd_fail("%s", err.text);
}
