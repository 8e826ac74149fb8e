/*
 * Steps this program's wall clock, and no other's, by the seconds in the file that
 * NIDSD_CLOCK_STEP names: one signed 64-bit number, which a test may change at any time.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define REPLACEMENT __attribute__((visibility("default"), no_sanitize("address", "thread")))

static int step_fd = -1;

static __attribute__((constructor)) void start(void)
{
    const char *path = getenv("NIDSD_CLOCK_STEP");
    if (path)
        step_fd = open(path, O_RDONLY | O_CLOEXEC);
}

REPLACEMENT int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    int64_t step = 0;
    if (step_fd >= 0 && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE))
        syscall(SYS_pread64, step_fd, &step, sizeof(step), 0);
    now->tv_sec += step;
    return result;
}

REPLACEMENT time_t time(time_t *seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (seconds)
        *seconds = now.tv_sec;
    return now.tv_sec;
}

REPLACEMENT int gettimeofday(struct timeval *restrict time, void *restrict zone)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *time = (struct timeval){ now.tv_sec, now.tv_nsec / 1000 };
    return 0;
}
