/* The sensor's packet time, for timers: the latest second that all workers have reached. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* A worker's. Its members are under the clock's lock. */
struct nidsd_clock_seat {
    struct nidsd_clock_seat *next;
    uint64_t second; /* 0 while it has not told one */
    bool has_finished;
};

struct nidsd_script_clock {
    pthread_mutex_t lock;
    struct nidsd_clock_seat *seats;
    uint64_t second;
};

/* The seconds after "from", up to and including "to". */
struct nidsd_clock_step {
    uint64_t from;
    uint64_t to;
    uint64_t abandoned; /* if time has gone far back, the second that it had reached; else 0 */
};

void nidsd_script_clock_join(struct nidsd_script_clock *clock, struct nidsd_clock_seat *seat);
void nidsd_script_clock_leave(struct nidsd_script_clock *clock, struct nidsd_clock_seat *seat);
/* The step is empty unless this worker was the last to take it. */
struct nidsd_clock_step nidsd_script_clock_tell(struct nidsd_script_clock *clock,
                                                struct nidsd_clock_seat *seat, uint64_t second);
/* True for the last worker to say so. */
bool nidsd_script_clock_finish(struct nidsd_script_clock *clock, struct nidsd_clock_seat *seat);
