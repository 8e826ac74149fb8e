#include "script/clock.h"

#include "base/slice.h"

/* Less is packets out of order. More is another capture, or a clock that was set. */
enum {
    MAX_SECONDS_BACK = 60
};

void nidsd_script_clock_join(struct nidsd_script_clock *clock, struct nidsd_clock_seat *seat)
{
    pthread_mutex_lock(&clock->lock);
    *seat = (struct nidsd_clock_seat){ clock->seats };
    clock->seats = seat;
    pthread_mutex_unlock(&clock->lock);
}

void nidsd_script_clock_leave(struct nidsd_script_clock *clock, struct nidsd_clock_seat *seat)
{
    pthread_mutex_lock(&clock->lock);
    struct nidsd_clock_seat **link = &clock->seats;
    while (*link && *link != seat)
        link = &(*link)->next;
    if (*link)
        *link = seat->next;
    pthread_mutex_unlock(&clock->lock);
}

struct nidsd_clock_step nidsd_script_clock_tell(struct nidsd_script_clock *clock,
                                                struct nidsd_clock_seat *seat, uint64_t second)
{
    pthread_mutex_lock(&clock->lock);
    seat->second = second;
    seat->has_finished = false;
    uint64_t reached = second;
    for (const struct nidsd_clock_seat *other = clock->seats; other; other = other->next)
        reached = nidsd_min(reached, other->second);
    uint64_t abandoned = reached + MAX_SECONDS_BACK < clock->second ? clock->second : 0;
    if (clock->second == 0 || abandoned)
        clock->second = reached;
    struct nidsd_clock_step step = { clock->second, nidsd_max(clock->second, reached), abandoned };
    clock->second = step.to;
    pthread_mutex_unlock(&clock->lock);
    return step;
}

bool nidsd_script_clock_finish(struct nidsd_script_clock *clock, struct nidsd_clock_seat *seat)
{
    pthread_mutex_lock(&clock->lock);
    bool is_last = !seat->has_finished;
    seat->has_finished = true;
    for (const struct nidsd_clock_seat *other = clock->seats; other; other = other->next)
        is_last = is_last && other->has_finished;
    pthread_mutex_unlock(&clock->lock);
    return is_last;
}
