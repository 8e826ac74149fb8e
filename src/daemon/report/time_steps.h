/* The round lengths of time that a chart's bars and ticks can have. */
#pragma once

#include "daemon/report/moment.h"

struct nidsd_time_step {
    int64_t length; /* for months, the mean */
    int months;     /* 0 for a step that is always as long */
};

/* The shortest that is a multiple of the grain, and fits at most "most" times into the span. */
struct nidsd_time_step nidsd_time_step_for(int64_t span, int64_t most, int64_t grain);
/* The start of the step that has this time. Weeks start on Monday. */
int64_t nidsd_time_step_floor(struct nidsd_time_step step, int64_t time);
int64_t nidsd_time_step_next(struct nidsd_time_step step, int64_t start);

/* "5 minutes" */
struct nidsd_moment_text nidsd_time_step_name(struct nidsd_time_step step);
/* As little as tells a tick from its neighbours: "22:15", "14 Nov". */
struct nidsd_moment_text nidsd_time_step_tick(struct nidsd_time_step step, int64_t time);
/* With the date, and as fine as the step is: "2023-11-14 22:15". */
struct nidsd_moment_text nidsd_time_step_start(struct nidsd_time_step step, int64_t time);
