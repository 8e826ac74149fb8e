#include "daemon/report/html.h"

#include "daemon/text/figures.h"

enum {
    LONGEST_TEXT = 1024
};

/* The code of a character that turns the text after it round, as in "gpj.exe"; else 0. */
static unsigned direction_mark(const uint8_t *at)
{
    if (at[0] != 0xe2 || !at[1] || !at[2])
        return 0;
    unsigned code = 0x2000 | (at[1] & 0x3f) << 6 | (at[2] & 0x3f);
    bool turns = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return turns ? code : 0;
}

void nidsd_html_text(FILE *out, struct nidsd_slice text)
{
    char printable[LONGEST_TEXT] = "";
    nidsd_member_copy(printable, sizeof(printable), text);
    for (const uint8_t *at = (const uint8_t *)printable; *at; at++) {
        unsigned mark = direction_mark(at);
        if (mark) {
            fprintf(out, "\\u%04x", mark);
            at += 2;
        } else if (strchr("<>&\"'", *at)) {
            fprintf(out, "&#%u;", *at);
        } else {
            fputc(*at, out);
        }
    }
}

void nidsd_html_between(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    nidsd_html_text(out, nidsd_slice_text(text));
    fputs(after, out);
}

void nidsd_html_counted(FILE *out, uint64_t count, const char *noun)
{
    fprintf(out, "%s %s%s", nidsd_figure_count(count).text, noun, nidsd_plural(count));
}

struct nidsd_share_text nidsd_html_share(uint64_t part, uint64_t whole)
{
    if (part == 0 || whole == 0)
        return (struct nidsd_share_text){ "0%" };
    if (part >= whole)
        return (struct nidsd_share_text){ "100%" };
    double percent = 100 * (double)part / (double)whole;
    if (percent < 0.1)
        return (struct nidsd_share_text){ "&lt;0.1%" };
    if (percent > 99.9)
        return (struct nidsd_share_text){ "&gt;99.9%" };
    struct nidsd_share_text share;
    snprintf(share.text, sizeof(share.text), "%.1f%%", percent);
    return share;
}

const char *nidsd_html_grade_name(unsigned grade)
{
    static const char *const names[NIDSD_GRADES] = { "High", "Medium", "Low", "Other" };
    return names[grade];
}

void nidsd_html_grade(FILE *out, unsigned grade)
{
    fprintf(out, "<span class=\"grade g%u\">%s</span>", grade, nidsd_html_grade_name(grade));
}

void nidsd_html_table(FILE *out, const char *label, const char *columns)
{
    fprintf(out, "<div class=\"scroll\"><table aria-label=\"%s\">\n<thead><tr>", label);
    for (struct nidsd_slice rest = nidsd_slice_text(columns); rest.length;) {
        struct nidsd_slice name = nidsd_slice_split(&rest, '|');
        const char *style = "";
        if (nidsd_slice_starts(name, "#"))
            style = " class=\"n\"";
        else if (nidsd_slice_starts(name, "~"))
            style = " class=\"wide\"";
        name = nidsd_slice_after(name, *style ? 1 : 0);
        fprintf(out, "<th scope=\"col\"%s>%.*s</th>", style, NIDSD_SLICE_ARGS(name));
    }
    fputs("</tr></thead>\n<tbody>\n", out);
}

void nidsd_html_end_table(FILE *out)
{
    fputs("</tbody></table></div>\n", out);
}

void nidsd_html_count_cell(FILE *out, uint64_t count)
{
    fprintf(out, "<td class=\"n\">%s</td>", nidsd_figure_count(count).text);
}
