#include "daemon/monitor/exposition.h"

#include <inttypes.h>

#include "base/text.h"

enum {
    LONGEST_VALUE = 1024,
    MICROSECONDS = 1000000,
};

void nidsd_expose_family(struct nidsd_exposition *page, const char *prefix, const char *name,
                         const char *help)
{
    snprintf(page->name, sizeof(page->name), "%s%s", prefix, name);
    for (char *dot = strchr(page->name, '.'); dot; dot = strchr(dot, '.'))
        *dot = '_';
    const char *last_word = strrchr(page->name, '_');
    bool counts = last_word && strcmp(last_word, "_total") == 0;
    fprintf(page->out, "# HELP %s %s\n# TYPE %s %s\n", page->name, help, page->name,
            counts ? "counter" : "gauge");
}

/* One byte that is not UTF-8 would make Prometheus refuse the whole page. */
static void write_value(const char *value, FILE *out)
{
    char printable[LONGEST_VALUE];
    nidsd_text_printable(printable, sizeof(printable), nidsd_slice_text(value));
    for (const char *next = printable; *next; next++) {
        if (*next == '"' || *next == '\\')
            fputc('\\', out);
        fputc(*next, out);
    }
}

static void write_series(struct nidsd_exposition *page, const struct nidsd_labels *labels)
{
    bool begun = false;
    fputs(page->name, page->out);
    for (size_t i = 0; labels && i < NIDSD_MAX_LABELS; i++) {
        if (!labels->items[i].name)
            continue;
        fprintf(page->out, "%s%s=\"", begun ? "\"," : "{", labels->items[i].name);
        write_value(labels->items[i].value, page->out);
        begun = true;
    }
    if (begun)
        fputs("\"}", page->out);
}

void nidsd_expose(struct nidsd_exposition *page, const struct nidsd_labels *labels, uint64_t value)
{
    write_series(page, labels);
    fprintf(page->out, " %" PRIu64 "\n", value);
}

void nidsd_expose_seconds(struct nidsd_exposition *page, const struct nidsd_labels *labels,
                          uint64_t microseconds)
{
    write_series(page, labels);
    fprintf(page->out, " %" PRIu64 ".%06" PRIu64 "\n", microseconds / MICROSECONDS,
            microseconds % MICROSECONDS);
}
