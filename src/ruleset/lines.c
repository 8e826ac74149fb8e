#include "ruleset/lines.h"

#include "base/text.h"

struct nidsd_lines nidsd_lines_of(struct nidsd_slice text, bool of_rules)
{
    uint8_t line_end = nidsd_slice_find(text, '\n') < text.length ? '\n' : '\r';
    return (struct nidsd_lines){ .text = text, .line_end = line_end, .of_rules = of_rules };
}

bool nidsd_lines_may_exceed(const struct nidsd_lines *lines, size_t count)
{
    struct nidsd_slice rest = lines->text;
    for (; count && rest.length > count; count--)
        nidsd_slice_split(&rest, lines->line_end);
    return rest.length > count;
}

void nidsd_lines_release(struct nidsd_lines *lines)
{
    nidsd_bytes_release(&lines->pool, &lines->joined);
    nidsd_pool_drain(&lines->pool);
}

static struct nidsd_slice take_line(struct nidsd_lines *lines)
{
    struct nidsd_slice line = nidsd_slice_split(&lines->text, lines->line_end);
    lines->read++;
    while (line.length && nidsd_is_space(line.data[line.length - 1]))
        line.length--;
    return line;
}

static void append(struct nidsd_lines *lines, struct nidsd_slice more)
{
    if (lines->joined.length <= NIDSD_MAX_LINE &&
        !nidsd_bytes_append(&lines->pool, &lines->joined,
                            nidsd_slice_first(more, NIDSD_MAX_LINE + 1)))
        lines->failed = true;
}

static uint8_t last_mark(struct nidsd_slice text)
{
    while (text.length && nidsd_is_space(text.data[text.length - 1]))
        text.length--;
    return text.length ? text.data[text.length - 1] : 0;
}

/* Moves *line to what follows the closer, in it or in a later line. False if there is none. */
static bool skip_past(struct nidsd_lines *lines, struct nidsd_slice *line, const char *closer)
{
    size_t length = strlen(closer);
    const uint8_t *end = line->length ? memmem(line->data, line->length, closer, length) : NULL;
    if (!end && !lines->unclosed && lines->text.length)
        end = memmem(lines->text.data, lines->text.length, closer, length);
    if (!end) {
        lines->unclosed = true;
        return false;
    }
    while (end >= line->data + line->length)
        *line = take_line(lines);
    *line = nidsd_slice_after(*line, end + length - line->data);
    return true;
}

/* A comment starts only where an option could, so that no pattern or URL is taken for one. */
static size_t find_comment(struct nidsd_slice line, bool in_header)
{
    bool quoted = false;
    uint8_t previous = ';';
    for (size_t i = 0; i < line.length; i++) {
        uint8_t byte = line.data[i];
        bool opens = byte == '#' || nidsd_slice_starts(nidsd_slice_after(line, i), "/*");
        if (opens && !quoted && (in_header || strchr(";(),\"", previous)))
            return i;
        quoted ^= byte == '"';
        in_header &= byte != '(';
        previous = nidsd_is_space(byte) ? previous : byte;
        i += byte == '\\';
    }
    return line.length;
}

static void append_without_comments(struct nidsd_lines *lines, struct nidsd_slice line,
                                    bool *in_header)
{
    while (line.length) {
        size_t length = find_comment(line, *in_header);
        struct nidsd_slice kept = nidsd_slice_first(line, length);
        struct nidsd_slice comment = nidsd_slice_after(line, length);
        *in_header &= nidsd_slice_find(kept, '(') == length;
        if (lines->joined.length || nidsd_slice_trim(kept).length)
            append(lines, kept);
        if (!nidsd_slice_starts(comment, "/*"))
            return;
        line = nidsd_slice_after(comment, 2);
        if (!skip_past(lines, &line, "*/")) {
            append(lines, comment); /* for the parser to refuse */
            return;
        }
    }
}

/* The usual rule, which needs no search for comments. */
static bool is_whole_rule(struct nidsd_slice line)
{
    if (last_mark(line) != ')' || last_mark(nidsd_slice_first(line, line.length - 1)) != ';')
        return false;
    for (struct nidsd_slice rest = line; rest.length;) {
        struct nidsd_slice before = nidsd_slice_split(&rest, '*');
        if (rest.length && last_mark(before) == '/')
            return false;
    }
    return true;
}

static bool starts_with_action(struct nidsd_slice text)
{
    static const char actions[] = "alert|drop|pass|reject|rejectsrc|rejectdst|rejectboth|log|sdrop|"
                                  "block|activate|dynamic|react|rewrite|config";
    while (text.length && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = nidsd_slice_after(text, 1);
    size_t length = 0;
    while (length < text.length && !nidsd_is_space(text.data[length]))
        length++;
    return nidsd_text_choice(nidsd_slice_first(text, length), actions) >= 0;
}

/* A rule that lacks its end does not swallow the next. */
static bool rule_goes_on(const struct nidsd_lines *lines, size_t length_when_asked)
{
    struct nidsd_slice added =
        nidsd_slice_after(nidsd_bytes_slice(&lines->joined), length_when_asked);
    return last_mark(added) != ')' && (length_when_asked || starts_with_action(added)) &&
           !starts_with_action(lines->text);
}

static void join(struct nidsd_lines *lines)
{
    bool in_header = true;
    bool by_backslash = false;
    size_t length_when_asked = 0;
    while (lines->text.length && !lines->failed) {
        struct nidsd_slice line = take_line(lines);
        struct nidsd_slice trimmed = nidsd_slice_trim(line);
        if (lines->joined.length == 0 && nidsd_slice_starts(trimmed, "#")) {
            if (lines->keeps_comments)
                append(lines, nidsd_slice_first(trimmed, NIDSD_MAX_LINE));
            if (lines->begin_and_end && nidsd_slice_is(trimmed, "#begin"))
                skip_past(lines, &line, "#end");
            return;
        }
        /* A backslash may cut a quoted text in two, so such lines are taken as they are. */
        bool verbatim = by_backslash || !lines->of_rules;
        by_backslash = last_mark(line) == '\\' && (verbatim || !nidsd_slice_starts(trimmed, "#"));
        line.length -= by_backslash;
        if (verbatim || by_backslash || (lines->joined.length == 0 && is_whole_rule(line))) {
            append(lines, line);
            in_header = false;
        } else {
            append_without_comments(lines, line, &in_header);
        }
        if (by_backslash)
            continue;
        if (!lines->of_rules || lines->joined.length > NIDSD_MAX_LINE ||
            !rule_goes_on(lines, length_when_asked))
            return;
        length_when_asked = lines->joined.length;
        if (!nidsd_is_space(lines->joined.data[lines->joined.length - 1]))
            append(lines, nidsd_slice_text(" "));
    }
}

bool nidsd_lines_next(struct nidsd_lines *lines, struct nidsd_slice *line)
{
    while (lines->text.length && !lines->failed) {
        /* Files that were joined have a byte-order mark in the middle too. */
        if (nidsd_slice_starts(lines->text, "\xef\xbb\xbf"))
            lines->text = nidsd_slice_after(lines->text, 3);
        lines->first = lines->read + 1;
        lines->joined.length = 0;
        join(lines);
        *line = nidsd_bytes_slice(&lines->joined);
        if (line->length <= NIDSD_MAX_LINE)
            *line = nidsd_slice_trim(*line);
        if (line->length)
            return !lines->failed;
    }
    return false;
}
