#include "output/common/calendar.h"

#include <time.h>

#include "base/slice.h"

static void render_minute(uint64_t minute, struct nidsd_time_text *text)
{
    time_t seconds = (time_t)(minute * 60);
    struct tm local = { 0 };
    char rendered[sizeof(*text) + 1] = "";
    localtime_r(&seconds, &local);
    strftime(rendered, sizeof(rendered), "%Y-%m-%dT%H:%M:00.000000%z", &local);
    memcpy(text, rendered, sizeof(*text));
}

static void put_pair(char *out, unsigned number)
{
    out[0] = (char)('0' + number / 10);
    out[1] = (char)('0' + number % 10);
}

void nidsd_calendar_text(struct nidsd_calendar *calendar, uint64_t time_ns,
                         struct nidsd_time_text *text)
{
    static const uint64_t microseconds_a_minute = 60000000;
    uint64_t minute = time_ns / 1000 / microseconds_a_minute;
    unsigned micro = time_ns / 1000 % microseconds_a_minute;

    struct nidsd_calendar_minute *known =
        &calendar->minutes[minute % NIDSD_COUNT_OF(calendar->minutes)];
    if (known->number != minute + 1) {
        known->number = minute + 1;
        render_minute(minute, &known->text);
    }
    *text = known->text;
    char *seconds = text->clock + strlen("22:13:");
    put_pair(seconds, micro / 1000000);
    put_pair(seconds + 3, micro / 10000 % 100);
    put_pair(seconds + 5, micro / 100 % 100);
    put_pair(seconds + 7, micro % 100);
}
