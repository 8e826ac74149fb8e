/* Signals. They reach only the main thread. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* A second signal ends the program at once. A failed write is an error, not a signal. */
void nidsd_signals_handle(void);
/* SIGHUP and SIGUSR2, which log rotation and rule updates send, must not end a sensor. */
void nidsd_signals_handle_live(void);
/* Threads inherit the mask, so the signals are held while any might start. */
void nidsd_signals_hold(bool held);
/* As if SIGTERM had come. */
void nidsd_request_stop(void);
bool nidsd_stop_requested(void);
/* Whether one of those two has come since the last call. */
bool nidsd_signal_taken(int number);
