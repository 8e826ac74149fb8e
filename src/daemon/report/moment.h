/* Times, as microseconds since 1970 on some zone's clock. */
#pragma once

#include <time.h>

#include "base/slice.h"

#define NIDSD_SECOND_US INT64_C(1000000)
#define NIDSD_MINUTE_US (60 * NIDSD_SECOND_US)
#define NIDSD_HOUR_US (60 * NIDSD_MINUTE_US)
#define NIDSD_DAY_US (24 * NIDSD_HOUR_US)
#define NIDSD_NO_TIME INT64_MIN

/* Reads "2023-11-14T22:13:20.006000+0100", of the years 1969 to 2139. The zone is UTC's offset. */
bool nidsd_moment_parse(struct nidsd_slice text, int64_t *utc, int64_t *zone);

/* Rounds down, also before 1970. */
static inline int64_t nidsd_moment_floor(int64_t time, int64_t width)
{
    return time - (time % width + width) % width;
}

struct tm nidsd_moment_date(int64_t time);

struct nidsd_moment_text {
    char text[48];
};

/* "2023-11-14 22:13:20", or "unknown". */
struct nidsd_moment_text nidsd_moment_text(int64_t time);
/* "UTC+01:00" */
struct nidsd_moment_text nidsd_moment_zone(int64_t zone);
/* In the largest unit that it has two of, or exactly one: "90 seconds", "1 hour". */
struct nidsd_moment_text nidsd_moment_duration(int64_t length);
