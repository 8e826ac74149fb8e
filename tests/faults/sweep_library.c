/*
 * sweep_library FILE... < CHOICES
 *
 * Runs the scenario and lists its points of allocation. Standard input has a line for each that is
 * to fail: its id, and then "+" if all later allocations are to fail too. There the process forks,
 * and the child goes on without the memory. One that does wrong gets a line that starts with "!".
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/vector.h"
#include "tests/faults/allocator.h"
#include "tests/faults/library_scenario.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);
__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

enum {
    DEPTH = 5,
    PATIENCE_SECONDS = 120,
};

struct choice {
    uint64_t id;
    bool lasts;
};

static NIDSD_VECTOR(struct choice) choices;
static bool is_child;

/* So that tables grow at the same points in every run. */
ssize_t getrandom(void *buffer, size_t length, unsigned flags)
{
    for (size_t i = 0; i < length; i++)
        ((uint8_t *)buffer)[i] = (uint8_t)(151 * i + 89);
    return (ssize_t)length;
}

static bool fork_at(const struct choice *choice)
{
    pid_t child = fork();
    if (child == 0) {
        is_child = true;
        alarm(PATIENCE_SECONDS);
        fault_set_judge(NULL, 0);
        fault_fail_all(choice->lasts);
        return true;
    }
    int status = -1;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
        dprintf(STDOUT_FILENO, "! %llx%s\n", (unsigned long long)choice->id,
                choice->lasts ? "+" : "");
    return false;
}

static bool judge(const struct fault_point *point)
{
    if (!fault_point_is_new(point))
        return false;
    fault_point_write(point, STDOUT_FILENO);
    for (size_t i = 0; i < choices.count; i++) {
        if (choices.items[i].id == point->id && fork_at(&choices.items[i]))
            return true;
    }
    return false;
}

static size_t bytes_in_use(void)
{
    return __sanitizer_get_current_allocated_bytes ? __sanitizer_get_current_allocated_bytes() : 0;
}

/* The search for leaks is slow, and is left out if no more is in use than before. */
static const char *flaw_of(const struct outcome *got, const struct outcome *right, size_t used)
{
    if (got->flaw.text[0])
        return got->flaw.text;
    if (!got->ledger_adds_up)
        return "the ledger does not add up";
    if (got->digest != right->digest && !got->was_told && got->losses <= right->losses)
        return "the result differs, and nothing says so";
    if (bytes_in_use() > used && __lsan_do_recoverable_leak_check &&
        __lsan_do_recoverable_leak_check())
        return "it leaks";
    return NULL;
}

int main(int argc, char **argv)
{
    for (char line[32], *end; fgets(line, sizeof(line), stdin);) {
        struct choice choice = { strtoull(line, &end, 16) };
        choice.lasts = *end == '+';
        if (!NIDSD_VECTOR_PUSH(&choices, &choice))
            abort();
    }
    scenario_read(argv + 1, (size_t)argc - 1);
    const struct outcome right = scenario_run();
    size_t used = bytes_in_use();

    fault_set_judge(judge, DEPTH);
    const struct outcome got = scenario_run();
    fault_set_judge(NULL, 0);
    fault_fail_all(false);
    const char *flaw = flaw_of(&got, &right, used);
    if (!flaw && !is_child && (got.losses || got.was_told || !got.alerts))
        flaw = "the scenario is not sound without a fault";
    if (flaw)
        dprintf(STDOUT_FILENO, "%s\n", flaw);
    _exit(flaw != NULL);
}
