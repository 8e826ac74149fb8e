#include "daemon/text/figures.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/slice.h"

struct nidsd_figure nidsd_figure_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    struct nidsd_figure figure = { "" };
    char *out = figure.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return figure;
}

struct nidsd_figure nidsd_figure_scaled(double amount, const char *unit)
{
    static const char *const prefixes[] = { "", "k", "M", "G", "T", "P" };
    size_t scale = 0;
    for (; amount >= 999.5 && scale + 1 < NIDSD_COUNT_OF(prefixes); scale++)
        amount /= 1000;
    struct nidsd_figure figure;
    snprintf(figure.text, sizeof(figure.text), "%.3g %s%s", amount, prefixes[scale], unit);
    return figure;
}
