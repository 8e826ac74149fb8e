#include "output/zeek/header.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    ROOM_BEFORE_COLUMNS = 512
};

static const char first_lines[] = "#separator \\x09\n"
                                  "#set_separator\t,\n"
                                  "#empty_field\t(empty)\n"
                                  "#unset_field\t-\n"
                                  "#path\t";
static const char open_label[] = "\n#open\t";
static const char close_label[] = "#close\t";

static void put(struct nidsd_json *out, const char *text)
{
    nidsd_json_raw(out, text, strlen(text));
}

static void put_date_line(struct nidsd_json *out, const char *label, time_t time)
{
    struct tm local = { 0 };
    char date[64] = "";
    localtime_r(&time, &local);
    strftime(date, sizeof(date), NIDSD_ZEEK_DATE "\n", &local);
    put(out, label);
    put(out, date);
}

void nidsd_zeek_header(const struct nidsd_zeek_layout *layout, time_t opened,
                       struct nidsd_json *out)
{
    put(out, first_lines);
    put(out, layout->name);
    put_date_line(out, open_label, opened);
    put(out, layout->columns);
}

void nidsd_zeek_footer(time_t closed, struct nidsd_json *out)
{
    put_date_line(out, close_label, closed);
}

/* Moves past the prefix, if the text begins with it. */
static bool skip(const char **text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0)
        return false;
    *text += length;
    return true;
}

static enum nidsd_zeek_content content_of(const char *text, const struct nidsd_zeek_layout *layout,
                                          time_t *opened)
{
    if (*text == '{')
        return NIDSD_ZEEK_JSON;
    if (!skip(&text, first_lines) || !skip(&text, layout->name) || !skip(&text, open_label))
        return NIDSD_ZEEK_FOREIGN;
    struct tm local = { .tm_isdst = -1 };
    text = strptime(text, NIDSD_ZEEK_DATE, &local);
    if (!text || !skip(&text, "\n"))
        return NIDSD_ZEEK_FOREIGN;
    *opened = mktime(&local);
    return skip(&text, layout->columns) ? NIDSD_ZEEK_SAME_COLUMNS : NIDSD_ZEEK_OTHER_COLUMNS;
}

enum nidsd_zeek_content nidsd_zeek_examine(int fd, const struct nidsd_zeek_layout *layout,
                                           time_t *opened)
{
    size_t most = ROOM_BEFORE_COLUMNS + strlen(layout->columns);
    char *text = calloc(1, most + 1);
    if (!text)
        return NIDSD_ZEEK_UNREAD;
    bool is_empty = pread(fd, text, most, 0) == 0;
    enum nidsd_zeek_content content =
        is_empty ? NIDSD_ZEEK_NOTHING : content_of(text, layout, opened);
    free(text);
    return content;
}

bool nidsd_zeek_has_footer(int fd, off_t size)
{
    char end[1 + NIDSD_ZEEK_FOOTER_LENGTH];
    off_t start = size - (off_t)sizeof(end);
    return start >= 0 && pread(fd, end, sizeof(end), start) == sizeof(end) && end[0] == '\n' &&
           memcmp(end + 1, close_label, strlen(close_label)) == 0 && end[sizeof(end) - 1] == '\n';
}
