#include "flow/packet_clock.h"

enum {
    WITNESSES = 8
};

/* A jump ahead by less is most likely a quiet link, and needs no witness. */
static const uint64_t longest_pause_ns = 24 * NIDSD_NS_PER_SECOND * 3600;
/* Longer than any time-out, and short enough for nidsd_flow_active_second(). */
static const uint64_t longest_step_ns = 24 * NIDSD_NS_PER_SECOND * 3600 * 365 * 10;

/* Leaves the steady scale room for packets that are out of order. */
static const uint64_t first_skew_ns = 2 * NIDSD_JUMP_NS;

void nidsd_packet_clock_init(struct nidsd_packet_clock *clock)
{
    *clock = (struct nidsd_packet_clock){ .steady_ns = first_skew_ns, .skew_ns = first_skew_ns };
}

static uint64_t stamp_of(const struct nidsd_frame *frame)
{
    return nidsd_min(frame->time_ns, NIDSD_LAST_NS);
}

static bool is_well_before(uint64_t time_ns, uint64_t other_ns)
{
    return time_ns + NIDSD_JUMP_NS < other_ns;
}

static bool is_near(const struct nidsd_packet_clock *clock, uint64_t time_ns)
{
    return !is_well_before(time_ns, clock->latest_ns) && !is_well_before(clock->latest_ns, time_ns);
}

/* Goes to that time, and counts only so much of the way as time that has passed. */
static void jump(struct nidsd_packet_clock *clock, uint64_t time_ns, uint64_t passed_ns)
{
    uint64_t steady_ns = clock->latest_ns + clock->skew_ns + nidsd_min(passed_ns, longest_step_ns);
    if (steady_ns > NIDSD_LAST_NS) /* after dozens of such steps, the scale starts again */
        steady_ns = first_skew_ns;
    uint64_t seconds = steady_ns / NIDSD_NS_PER_SECOND - time_ns / NIDSD_NS_PER_SECOND;
    clock->skew_ns = seconds * NIDSD_NS_PER_SECOND;
    clock->latest_ns = time_ns;
    clock->stalled_ns = 0;
}

/* If the first stamps were 0 or strays, the time was not known, and none has passed. */
static bool is_idle_time(const struct nidsd_packet_clock *clock, uint64_t gap_ns)
{
    if (clock->latest_ns == 0)
        return !clock->has_read || gap_ns < longest_pause_ns;
    return !clock->never_pauses;
}

void nidsd_packet_clock_set(struct nidsd_packet_clock *clock, uint64_t time_ns)
{
    time_ns = nidsd_min(time_ns, NIDSD_LAST_NS);
    if (is_well_before(time_ns, clock->latest_ns)) {
        jump(clock, time_ns, 0);
    } else if (is_well_before(clock->latest_ns, time_ns)) {
        uint64_t gap_ns = time_ns - clock->latest_ns;
        jump(clock, time_ns, is_idle_time(clock, gap_ns) ? gap_ns : 0);
    } else if (time_ns > clock->latest_ns) {
        clock->latest_ns = time_ns;
        clock->stalled_ns = 0;
    }
    clock->stamp = NIDSD_STAMP_BELIEVED;
    nidsd_packet_clock_follow(clock, time_ns);
}

/* Whether a later frame takes back the jump that the first makes. A stamp of 0 says nothing. */
static bool is_denied(const struct nidsd_packet_clock *clock, const struct nidsd_frame *frames,
                      size_t count)
{
    uint64_t time_ns = stamp_of(frames);
    for (size_t i = 1; i < count && i <= WITNESSES; i++) {
        uint64_t later_ns = stamp_of(&frames[i]);
        bool is_back = time_ns < clock->latest_ns || is_well_before(later_ns, time_ns);
        if (later_ns && is_back && !is_well_before(later_ns, clock->latest_ns))
            return true;
    }
    return false;
}

static enum nidsd_stamp judge_jump(const struct nidsd_packet_clock *clock,
                                   const struct nidsd_frame *frames, size_t count)
{
    uint64_t time_ns = stamp_of(frames);
    if ((clock->is_led && clock->latest_ns) || is_denied(clock, frames, count))
        return NIDSD_STAMP_STRAY;
    bool is_ahead = time_ns > clock->latest_ns;
    bool is_seconded = clock->stamp != NIDSD_STAMP_BELIEVED &&
                       !is_well_before(time_ns, clock->last_stray_ns) &&
                       is_ahead == (clock->last_stray_ns > clock->latest_ns);
    if (count > 1 || is_seconded || clock->latest_ns == 0)
        return NIDSD_STAMP_BELIEVED;
    if (!is_ahead || clock->has_met_stray)
        return NIDSD_STAMP_STRAY;
    return time_ns - clock->latest_ns < longest_pause_ns ? NIDSD_STAMP_BELIEVED
                                                         : NIDSD_STAMP_UNDECIDED;
}

/* True if the strays keep time while the clock stands still, as when every other stamp is 0. */
static bool has_stalled(struct nidsd_packet_clock *clock, uint64_t time_ns)
{
    if (time_ns > clock->last_stray_ns)
        clock->stalled_ns += nidsd_min(time_ns - clock->last_stray_ns, NIDSD_JUMP_NS / 2);
    clock->last_stray_ns = time_ns;
    return clock->stalled_ns > NIDSD_JUMP_NS && !clock->is_led;
}

static void meet_jump(struct nidsd_packet_clock *clock, const struct nidsd_frame *frames,
                      size_t count)
{
    uint64_t time_ns = stamp_of(frames);
    clock->stamp = judge_jump(clock, frames, count);
    if (clock->stamp != NIDSD_STAMP_BELIEVED && has_stalled(clock, time_ns)) {
        jump(clock, time_ns, 0);
        clock->stamp = NIDSD_STAMP_BELIEVED;
    }
    if (clock->stamp == NIDSD_STAMP_BELIEVED)
        nidsd_packet_clock_set(clock, time_ns);
    else
        clock->now_ns = clock->stamp == NIDSD_STAMP_UNDECIDED ? time_ns : clock->latest_ns;
}

void nidsd_packet_clock_read(struct nidsd_packet_clock *clock, const struct nidsd_frame *frames,
                             size_t count)
{
    if (clock->stamp == NIDSD_STAMP_BELIEVED)
        clock->latest_ns = nidsd_max(clock->latest_ns, clock->now_ns);
    if (is_near(clock, stamp_of(frames))) {
        clock->has_met_stray |= clock->stamp != NIDSD_STAMP_BELIEVED;
        nidsd_packet_clock_set(clock, stamp_of(frames));
    } else {
        meet_jump(clock, frames, count);
    }
    clock->has_read = true;
}
