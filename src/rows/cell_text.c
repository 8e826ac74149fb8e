#include "rows/cell_text.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"

enum {
    MILLION = 1000000,
    IPV6_GROUPS = 8,
};

#define TENS(tens) \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5") TENS("6")
    TENS("7") TENS("8") TENS("9");
#undef TENS

static char *put_pair(char *out, size_t number)
{
    return mempcpy(out, pairs + 2 * number, 2);
}

static char *put_millionths(char *out, uint64_t millionths)
{
    unsigned fraction = millionths % MILLION;
    out = nidsd_text_decimal(out, millionths / MILLION);
    *out++ = '.';
    out = put_pair(out, fraction / 10000);
    out = put_pair(out, fraction / 100 % 100);
    return put_pair(out, fraction % 100);
}

/* Returns the magnitude. */
static uint64_t put_sign(char **out, int64_t number)
{
    if (number >= 0)
        return number;
    *(*out)++ = '-';
    return -(uint64_t)number;
}

/* Up to six decimals, and at least one. Only a number that those cannot show gets an exponent. */
static char *put_real(char *out, double real)
{
    double size = real < 0 ? -real : real;
    if (isnan(real))
        return mempcpy(out, "nan", strlen("nan"));
    if (size >= 1e12 || (size > 0 && size < 1e-6))
        return out + snprintf(out, NIDSD_CELL_TEXT_SIZE, "%.16g", real);
    if (real < 0)
        *out++ = '-';
    uint64_t whole = (uint64_t)size;
    uint64_t halves = (uint64_t)((size - (double)whole) * (2 * MILLION));
    out = put_millionths(out, whole * MILLION + (halves + 1) / 2);
    while (out[-1] == '0' && out[-2] != '.')
        out--;
    return out;
}

static char *put_ipv4(char *out, const uint8_t *bytes)
{
    for (size_t i = 0; i < 4; i++) {
        size_t byte = bytes[i];
        *out = (char)('0' + byte / 100);
        out += byte >= 100;
        memcpy(out, pairs + 2 * (byte % 100) + (byte < 10), 2);
        out += byte < 10 ? 1 : 2;
        *out++ = '.';
    }
    return out - 1;
}

static char *put_group(char *out, unsigned group)
{
    static const char digits[] = "0123456789abcdef";
    for (unsigned shift = 12; shift; shift -= 4) {
        *out = digits[group >> shift & 15];
        out += group >> shift != 0;
    }
    *out++ = digits[group & 15];
    return out;
}

/* RFC 5952: the first of the longest runs of two or more zero groups becomes "::". */
static char *put_ipv6(char *out, const uint8_t *bytes)
{
    unsigned groups[IPV6_GROUPS];
    size_t gap = IPV6_GROUPS;
    size_t gap_length = 1;
    for (size_t i = 0, run = 0; i < IPV6_GROUPS; i++) {
        groups[i] = bytes[2 * i] << 8 | bytes[2 * i + 1];
        run = groups[i] ? 0 : run + 1;
        if (run > gap_length) {
            gap = i + 1 - run;
            gap_length = run;
        }
    }
    for (size_t i = 0; i < IPV6_GROUPS; i++) {
        if (i == gap) {
            out = mempcpy(out, "::", strlen("::"));
            i += gap_length - 1;
            continue;
        }
        if (i && i != gap + gap_length)
            *out++ = ':';
        out = put_group(out, groups[i]);
    }
    return out;
}

char *nidsd_cell_text(char *out, enum nidsd_cell_type type, const struct nidsd_cell *cell)
{
    uint64_t magnitude;
    switch (type) {
    case NIDSD_CELL_BOOL:
        *out = cell->truth ? 'T' : 'F';
        return out + 1;
    case NIDSD_CELL_COUNT:
    case NIDSD_CELL_PORT:
        return nidsd_text_decimal(out, cell->count);
    case NIDSD_CELL_INT:
        magnitude = put_sign(&out, cell->integer);
        return nidsd_text_decimal(out, magnitude);
    case NIDSD_CELL_DOUBLE:
        return put_real(out, cell->real);
    case NIDSD_CELL_TIME:
        return put_millionths(out, cell->time_ns / 1000);
    case NIDSD_CELL_INTERVAL:
        magnitude = put_sign(&out, cell->interval_ns);
        return put_millionths(out, (magnitude + 500) / 1000);
    case NIDSD_CELL_ADDR:
        return nidsd_cell_ip_version(cell) == 4 ? put_ipv4(out, cell->address.bytes + 12)
                                                : put_ipv6(out, cell->address.bytes);
    default:
        return out;
    }
}
