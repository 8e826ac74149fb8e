/*
 * Fails what the environment chooses:
 *   NIDSD_FAULT_POINTS  a file to which each point is added when it is first reached
 *   NIDSD_FAULT         a file with the id of the point that is to fail once, and then "+" if all
 *                       later allocations are to fail too. SIGWINCH has it read again, which also
 *                       ends that. When the point has failed, the file is emptied.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/faults/allocator.h"

static int points_fd = -1;
static int choice_fd = -1;
static _Atomic uint64_t chosen;
static atomic_bool lasts;

static bool judge(const struct fault_point *point)
{
    if (points_fd >= 0 && fault_point_is_new(point))
        fault_point_write(point, points_fd);
    uint64_t id = point->id;
    if (!atomic_compare_exchange_strong(&chosen, &id, 0))
        return false;
    fault_fail_all(lasts);
    return ftruncate(choice_fd, 0) == 0;
}

/* It removes nothing from the file, but adds a full stop to show that it has read it. */
static void read_choice(int unused)
{
    char text[32] = "";
    ssize_t length = pread(choice_fd, text, sizeof(text) - 1, 0);
    char *end;
    uint64_t id = strtoull(text, &end, 16); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
    fault_fail_all(false);
    lasts = *end == '+';
    if (length < 0 || pwrite(choice_fd, ".", 1, length) != 1)
        abort();
    chosen = id;
}

static __attribute__((constructor)) void start(void)
{
    const char *points = getenv("NIDSD_FAULT_POINTS");
    const char *choice = getenv("NIDSD_FAULT");
    if (points)
        points_fd = open(points, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (choice) {
        choice_fd = open(choice, O_RDWR | O_CLOEXEC);
        read_choice(0);
        sigaction(SIGWINCH,
                  &(struct sigaction){ .sa_handler = read_choice, .sa_flags = SA_RESTART }, NULL);
    }
    if (points || choice)
        fault_set_judge(judge, 8);
}
