#include "daemon/report/time_steps.h"

#include <stdio.h>

#include "daemon/text/figures.h"

#define MILLISECOND (NIDSD_SECOND_US / 1000)
#define WEEK (7 * NIDSD_DAY_US)
#define MEAN_MONTH (2629746 * NIDSD_SECOND_US)
#define FIRST_MONDAY (4 * NIDSD_DAY_US)

static const struct {
    int64_t unit;
    int multiples[10]; /* up to a 0 */
} ladder[] = {
    { MILLISECOND, { 1, 2, 5, 10, 20, 50, 100, 200, 500 } },
    { NIDSD_SECOND_US, { 1, 2, 5, 10, 15, 30 } },
    { NIDSD_MINUTE_US, { 1, 2, 5, 10, 15, 30 } },
    { NIDSD_HOUR_US, { 1, 2, 3, 6, 12 } },
    { NIDSD_DAY_US, { 1, 2, 7, 14 } },
    { MEAN_MONTH, { 1, 2, 3, 6, 12, 24, 60, 120, 300 } },
};

struct nidsd_time_step nidsd_time_step_for(int64_t span, int64_t most, int64_t grain)
{
    struct nidsd_time_step step = { MILLISECOND, 0 };
    for (size_t rung = 0; rung < NIDSD_COUNT_OF(ladder); rung++) {
        for (const int *multiple = ladder[rung].multiples; *multiple; multiple++) {
            step.length = *multiple * ladder[rung].unit;
            step.months = ladder[rung].unit == MEAN_MONTH ? *multiple : 0;
            if ((step.months || step.length % grain == 0) && span <= most * step.length)
                return step;
        }
    }
    return step;
}

static int month_number(int64_t time)
{
    struct tm date = nidsd_moment_date(time);
    return date.tm_year * 12 + date.tm_mon;
}

static int64_t month_start(int number)
{
    struct tm date = { .tm_year = number / 12, .tm_mon = number % 12, .tm_mday = 1 };
    return timegm(&date) * NIDSD_SECOND_US;
}

int64_t nidsd_time_step_floor(struct nidsd_time_step step, int64_t time)
{
    if (step.months)
        return month_start(month_number(time) / step.months * step.months);
    int64_t origin = step.length >= WEEK ? FIRST_MONDAY : 0;
    return origin + nidsd_moment_floor(time - origin, step.length);
}

int64_t nidsd_time_step_next(struct nidsd_time_step step, int64_t start)
{
    return step.months ? month_start(month_number(start) + step.months) : start + step.length;
}

struct nidsd_moment_text nidsd_time_step_name(struct nidsd_time_step step)
{
    if (!step.months)
        return nidsd_moment_duration(step.length);
    bool in_years = step.months % 12 == 0;
    int count = in_years ? step.months / 12 : step.months;
    struct nidsd_moment_text name;
    snprintf(name.text, sizeof(name.text), "%d %s%s", count, in_years ? "year" : "month",
             nidsd_plural(count));
    return name;
}

static void add_fraction(struct nidsd_moment_text *to, struct nidsd_time_step step, int64_t time)
{
    size_t used = strlen(to->text);
    int milliseconds = (int)((time - nidsd_moment_floor(time, NIDSD_SECOND_US)) / MILLISECOND);
    if (step.length < NIDSD_SECOND_US)
        snprintf(to->text + used, sizeof(to->text) - used, ".%03d", milliseconds);
}

struct nidsd_moment_text nidsd_time_step_tick(struct nidsd_time_step step, int64_t time)
{
    struct tm date = nidsd_moment_date(time);
    struct nidsd_moment_text tick = { "" };
    if (step.months >= 12)
        strftime(tick.text, sizeof(tick.text), "%Y", &date);
    else if (step.months)
        strftime(tick.text, sizeof(tick.text), "%b %Y", &date);
    else if (step.length < NIDSD_MINUTE_US)
        strftime(tick.text, sizeof(tick.text), "%H:%M:%S", &date);
    else if (time % NIDSD_DAY_US == 0)
        strftime(tick.text, sizeof(tick.text), "%d %b", &date);
    else
        strftime(tick.text, sizeof(tick.text), "%H:%M", &date);
    add_fraction(&tick, step, time);
    return tick;
}

struct nidsd_moment_text nidsd_time_step_start(struct nidsd_time_step step, int64_t time)
{
    struct nidsd_moment_text start = nidsd_moment_text(time);
    if (step.length >= NIDSD_DAY_US)
        start.text[strlen("2023-11-14")] = '\0';
    else if (step.length >= NIDSD_MINUTE_US)
        start.text[strlen("2023-11-14 22:13")] = '\0';
    add_fraction(&start, step, time);
    return start;
}
