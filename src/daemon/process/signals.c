#include "daemon/process/signals.h"

#include <stdatomic.h>
#include <stddef.h>

static atomic_bool arrived[NSIG];

static void note_arrival(int number)
{
    arrived[number] = true;
}

void nidsd_signals_handle_live(void)
{
    struct sigaction note = { .sa_handler = note_arrival, .sa_flags = SA_RESTART };
    sigaction(SIGHUP, &note, NULL);
    sigaction(SIGUSR2, &note, NULL);
}

void nidsd_signals_handle(void)
{
    struct sigaction stop = { .sa_handler = note_arrival, .sa_flags = SA_RESETHAND };
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void nidsd_signals_hold(bool held)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGUSR2);
    pthread_sigmask(held ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
}

void nidsd_request_stop(void)
{
    arrived[SIGTERM] = true;
}

bool nidsd_stop_requested(void)
{
    return arrived[SIGINT] || arrived[SIGTERM];
}

bool nidsd_signal_taken(int number)
{
    return atomic_exchange(&arrived[number], false);
}
