#include "daemon/report/moment.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "daemon/text/figures.h"

enum {
    FIRST_YEAR = 1969,
    LAST_YEAR = 2139
};

/* Takes digits, and then the separator if it is there. -1 unless they are at most "limit". */
static int take_number(struct nidsd_slice *rest, size_t digits, int limit, const char *separator)
{
    uint64_t number;
    if (rest->length < digits ||
        !nidsd_text_unsigned(nidsd_slice_first(*rest, digits), 10, &number) ||
        number > (uint64_t)limit)
        return -1;
    *rest = nidsd_slice_after(*rest, digits);
    if (nidsd_slice_starts(*rest, separator))
        *rest = nidsd_slice_after(*rest, strlen(separator));
    return (int)number;
}

static int64_t take_fraction(struct nidsd_slice *rest)
{
    int64_t fraction = 0;
    for (int64_t worth = NIDSD_SECOND_US / 10; rest->length && nidsd_is_digit(rest->data[0]);
         worth /= 10) {
        fraction += worth * (rest->data[0] - '0');
        *rest = nidsd_slice_after(*rest, 1);
    }
    return fraction;
}

static bool parse_zone(struct nidsd_slice text, int64_t *zone)
{
    *zone = 0;
    if (text.length == 0 || nidsd_slice_is(text, "Z"))
        return true;
    uint8_t sign = text.data[0];
    text = nidsd_slice_after(text, 1);
    int hours = take_number(&text, 2, 23, ":");
    int minutes = take_number(&text, 2, 59, "");
    *zone = (sign == '-' ? -1 : 1) * (hours * NIDSD_HOUR_US + minutes * NIDSD_MINUTE_US);
    return (sign == '+' || sign == '-') && hours >= 0 && minutes >= 0 && text.length == 0;
}

bool nidsd_moment_parse(struct nidsd_slice text, int64_t *utc, int64_t *zone)
{
    struct tm date = { 0 };
    date.tm_year = take_number(&text, 4, LAST_YEAR, "-") - 1900;
    date.tm_mon = take_number(&text, 2, 12, "-") - 1;
    date.tm_mday = take_number(&text, 2, 31, "T");
    date.tm_hour = take_number(&text, 2, 23, ":");
    date.tm_min = take_number(&text, 2, 59, ":");
    date.tm_sec = take_number(&text, 2, 60, ".");
    int64_t fraction = take_fraction(&text);
    if (date.tm_year < FIRST_YEAR - 1900 || date.tm_mon < 0 || date.tm_mday < 1 ||
        date.tm_hour < 0 || date.tm_min < 0 || date.tm_sec < 0 || !parse_zone(text, zone))
        return false;
    *utc = timegm(&date) * NIDSD_SECOND_US + fraction - *zone;
    return true;
}

struct tm nidsd_moment_date(int64_t time)
{
    time_t seconds = nidsd_moment_floor(time, NIDSD_SECOND_US) / NIDSD_SECOND_US;
    struct tm date = { 0 };
    gmtime_r(&seconds, &date);
    return date;
}

struct nidsd_moment_text nidsd_moment_text(int64_t time)
{
    struct nidsd_moment_text result = { "unknown" };
    if (time == NIDSD_NO_TIME)
        return result;
    struct tm date = nidsd_moment_date(time);
    strftime(result.text, sizeof(result.text), "%Y-%m-%d %H:%M:%S", &date);
    return result;
}

struct nidsd_moment_text nidsd_moment_zone(int64_t zone)
{
    struct nidsd_moment_text result = { "UTC" };
    int minutes = (int)(imaxabs(zone) / NIDSD_MINUTE_US);
    if (zone)
        snprintf(result.text, sizeof(result.text), "UTC%c%02d:%02d", zone < 0 ? '-' : '+',
                 minutes / 60, minutes % 60);
    return result;
}

struct nidsd_moment_text nidsd_moment_duration(int64_t length)
{
    static const struct {
        int64_t length;
        const char *name;
    } units[] = {
        { NIDSD_DAY_US, "day" },       { NIDSD_HOUR_US, "hour" }, { NIDSD_MINUTE_US, "minute" },
        { NIDSD_SECOND_US, "second" }, { 1000, "millisecond" },   { 1, "microsecond" },
    };
    size_t unit = 0;
    while (unit + 1 < NIDSD_COUNT_OF(units) && length < 2 * units[unit].length &&
           length != units[unit].length)
        unit++;
    uint64_t count = (length + units[unit].length / 2) / units[unit].length;
    struct nidsd_moment_text result;
    snprintf(result.text, sizeof(result.text), "%s %s%s", nidsd_figure_count(count).text,
             units[unit].name, nidsd_plural(count));
    return result;
}
