/* Numbers as people read them. Each result is a value, so several fit in one printf. */
#pragma once

#include <stdint.h>

struct nidsd_figure {
    char text[32];
};

/* "1,234,567" */
struct nidsd_figure nidsd_figure_count(uint64_t count);
/* With the unit "B": "950 B", "1.23 kB", "773 MB". */
struct nidsd_figure nidsd_figure_scaled(double amount, const char *unit);

static inline const char *nidsd_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
