#include "script/state/suppression.h"

/* How far one worker may be behind another. */
static const uint64_t lateness_ns = 60000000000;

/* A run of raises, none further than "quiet_ns" from the one before. */
struct episode {
    uint64_t first_ns, last_ns;
    uint64_t quiet_ns;
};

struct nidsd_state_store_shape nidsd_suppression_shape(size_t limit)
{
    return (struct nidsd_state_store_shape){ limit, sizeof(struct episode), lateness_ns };
}

static bool is_before(const struct episode *episode, uint64_t time_ns)
{
    return episode && nidsd_state_store_later(time_ns, episode->quiet_ns) <= episode->first_ns;
}

static bool belongs(const struct episode *episode, uint64_t time_ns)
{
    return episode && !is_before(episode, time_ns) &&
           time_ns < nidsd_state_store_later(episode->last_ns, episode->quiet_ns);
}

/* A raise from before the key's episode belongs to an earlier one, which the twin holds. */
static struct nidsd_hold lock_episode(struct nidsd_state_store *store, uint64_t key,
                                      uint64_t time_ns)
{
    struct nidsd_hold hold = nidsd_state_store_lock(store, key);
    if (is_before(hold.entry, time_ns))
        nidsd_state_store_turn_to_twin(&hold);
    return hold;
}

static void record(struct nidsd_hold *hold, struct episode episode, struct nidsd_moment *now)
{
    episode.first_ns = nidsd_min(episode.first_ns, now->time_ns);
    episode.last_ns = nidsd_max(episode.last_ns, now->time_ns);
    nidsd_state_store_write(hold, now);
    nidsd_state_store_extend(hold, nidsd_state_store_later(episode.last_ns, episode.quiet_ns));
    *(struct episode *)hold->entry = episode;
}

bool nidsd_suppression_raise(struct nidsd_state_store *store, uint64_t key, uint64_t quiet_ns,
                             struct nidsd_moment *now)
{
    struct nidsd_hold hold = lock_episode(store, key, now->time_ns);
    struct episode episode = { now->time_ns, now->time_ns };
    bool lasts = belongs(hold.entry, now->time_ns);
    if (lasts)
        episode = *(struct episode *)hold.entry;
    episode.quiet_ns = quiet_ns;
    record(&hold, episode, now);
    nidsd_state_store_unlock(&hold);
    return !lasts;
}

bool nidsd_suppression_extend(struct nidsd_state_store *store, uint64_t key,
                              struct nidsd_moment *now)
{
    struct nidsd_hold hold = lock_episode(store, key, now->time_ns);
    bool lasts = belongs(hold.entry, now->time_ns);
    if (lasts)
        record(&hold, *(struct episode *)hold.entry, now);
    nidsd_state_store_unlock(&hold);
    return lasts;
}
