/* What the caller of workers can tell them of time, beyond a tick. */
#pragma once

#include "flow/packet_clock.h"

/* The stamps are the wall clock's, and an idle worker is ticked. So no flow ends for a jump. */
void nidsd_worker_expect_no_pauses(struct nidsd_worker *worker);

/*
 * For a caller that keeps its workers in step, by a clock that reads all their frames. It gives
 * them all the clock before it ticks any, so that scripts' timers come before every flow that ends
 * at that time.
 */
void nidsd_worker_adopt_clock(struct nidsd_worker *worker, const struct nidsd_packet_clock *clock);
