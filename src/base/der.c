#include "base/der.h"

enum {
    SECONDS_IN_DAY = 86400
};

/* Fails the cursor unless there are two digits, and their number is in the range. */
static int read_digits(struct nidsd_cursor *cursor, int lowest, int highest)
{
    uint8_t tens = nidsd_cursor_u8(cursor);
    uint8_t ones = nidsd_cursor_u8(cursor);
    int number = (tens - '0') * 10 + (ones - '0');
    if (nidsd_is_digit(tens) && nidsd_is_digit(ones) && number >= lowest && number <= highest)
        return number;
    cursor->failed = true;
    return lowest;
}

static bool at_digit(const struct nidsd_cursor *cursor)
{
    return cursor->left && nidsd_is_digit(cursor->pos[0]);
}

static int days_in_month(int year, int month)
{
    static const uint8_t days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month - 1] + (month == 2 && leap);
}

static int64_t days_since_1970(int year, int month, int day)
{
    enum {
        CYCLE_YEARS = 400,
        CYCLE_DAYS = 146097,
        DAYS_BEFORE_1970 = 719162, /* from the year 1 */
    };
    int64_t years = year - 1 + CYCLE_YEARS; /* one cycle on, so that the year 0 divides as others */
    int64_t days = years * 365 + years / 4 - years / 100 + years / 400 - CYCLE_DAYS;
    for (int earlier = 1; earlier < month; earlier++)
        days += days_in_month(year, earlier);
    return days + day - 1 - DAYS_BEFORE_1970;
}

/* Returns the seconds by which the zone is ahead of UTC. */
static int read_zone(struct nidsd_cursor *text, bool generalized)
{
    uint8_t mark = nidsd_cursor_u8(text);
    if (mark == '.' && generalized) {
        while (at_digit(text))
            nidsd_cursor_skip(text, 1);
        mark = nidsd_cursor_u8(text);
    }
    if (mark == 'Z')
        return 0;
    text->failed |= generalized || (mark != '+' && mark != '-');
    int minutes = 60 * read_digits(text, 0, 23);
    minutes += read_digits(text, 0, 59);
    return (mark == '-' ? -60 : 60) * minutes;
}

bool nidsd_der_time(const struct nidsd_der *element, int64_t *time)
{
    struct nidsd_cursor text = nidsd_cursor_of(element->content);
    unsigned number = element->tag & NIDSD_DER_NUMBER_MASK;
    bool generalized = number == NIDSD_DER_GENERALIZED_TIME;
    if (!generalized && number != NIDSD_DER_UTC_TIME)
        return false;
    int year = read_digits(&text, 0, 99);
    if (generalized)
        year = 100 * year + read_digits(&text, 0, 99);
    else
        year += year < 50 ? 2000 : 1900;
    int month = read_digits(&text, 1, 12);
    int day = read_digits(&text, 1, days_in_month(year, month));
    int seconds = 3600 * read_digits(&text, 0, 23);
    seconds += 60 * read_digits(&text, 0, 59);
    if (at_digit(&text))
        seconds += read_digits(&text, 0, 59);
    seconds -= read_zone(&text, generalized);
    *time = days_since_1970(year, month, day) * SECONDS_IN_DAY + seconds;
    return !text.failed && text.left == 0;
}
