/* Local time as text, without asking the C library for each record. */
#pragma once

#include <stdint.h>

/* "2023-11-14T22:13:20.006000+0000", with no NUL. */
struct nidsd_time_text {
    char year[4], dash, month[2], second_dash, day[2], t;
    char clock[15];
    char zone[5];
};

/* Remembers recent minutes. All zeros is an empty one. */
struct nidsd_calendar {
    struct nidsd_calendar_minute {
        uint64_t number; /* from 1 */
        struct nidsd_time_text text;
    } minutes[64];
};

/* For formats whose time ends in 2106. A later one stays there, and does not wrap round. */
static inline uint32_t nidsd_seconds_in_32_bits(uint64_t time_ns)
{
    uint64_t seconds = time_ns / 1000000000;
    return seconds < UINT32_MAX ? (uint32_t)seconds : UINT32_MAX;
}

void nidsd_calendar_text(struct nidsd_calendar *calendar, uint64_t time_ns,
                         struct nidsd_time_text *text);
