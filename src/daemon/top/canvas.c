#include "daemon/top/canvas.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>
#include <wctype.h>

#include "base/text.h"

enum {
    LONGEST_TEXT = 1024,
    ESCAPE_WIDTH = 4,
};

/* Parameters of "select graphic rendition": without colour, and with. */
static const char *const renditions[][2] = {
    [NIDSD_INK_PLAIN] = { "", "" },        [NIDSD_INK_FAINT] = { "", "2" },
    [NIDSD_INK_STRONG] = { "1", "1" },     [NIDSD_INK_TITLE] = { "7", "7" },
    [NIDSD_INK_HEADING] = { "1", "1;36" }, [NIDSD_INK_GOOD] = { "", "32" },
    [NIDSD_INK_WARNING] = { "", "33" },    [NIDSD_INK_BAD] = { "1", "1;31" },
};

struct glyph {
    size_t length; /* in the text */
    unsigned width;
    bool is_escaped;
};

/* Of the characters without a width, all but accents hide text or change its order. */
static struct glyph first_glyph(const struct nidsd_display *display, struct nidsd_slice text)
{
    const struct glyph escaped = { 1, ESCAPE_WIDTH, true };
    if (text.data[0] >= ' ' && text.data[0] <= '~')
        return (struct glyph){ 1, 1, false };
    size_t length = nidsd_text_utf8_length(text);
    wchar_t character;
    if (!display->has_unicode || length < 2 ||
        mbrtowc(&character, nidsd_slice_chars(text), length, &(mbstate_t){ 0 }) != length)
        return escaped;
    int width = wcwidth(character);
    if (width < 0 || (width == 0 && !iswctype(character, wctype("combining"))))
        return escaped;
    return (struct glyph){ length, width, false };
}

static unsigned width_of(const struct nidsd_display *display, struct nidsd_slice text)
{
    unsigned width = 0;
    while (text.length) {
        struct glyph glyph = first_glyph(display, text);
        width += glyph.width;
        text = nidsd_slice_after(text, glyph.length);
    }
    return width;
}

static void emit(struct nidsd_canvas *canvas, const char *text)
{
    if (canvas->row < canvas->display.height)
        nidsd_json_raw(&canvas->text, text, strlen(text));
}

static void emit_glyph(struct nidsd_canvas *canvas, struct nidsd_slice text, struct glyph glyph)
{
    char shown[ESCAPE_WIDTH + 1] = "";
    if (glyph.is_escaped)
        snprintf(shown, sizeof(shown), "\\x%02x", text.data[0]);
    else
        memcpy(shown, text.data, glyph.length);
    emit(canvas, shown);
    canvas->column += glyph.width;
}

static unsigned edge(const struct nidsd_canvas *canvas)
{
    return canvas->display.is_terminal ? canvas->display.width : UINT_MAX;
}

static void put(struct nidsd_canvas *canvas, enum nidsd_ink ink, struct nidsd_slice text,
                unsigned end)
{
    const struct nidsd_display *display = &canvas->display;
    const char *rendition = display->is_terminal ? renditions[ink][display->has_colour] : "";
    if (text.length == 0 || canvas->column >= end)
        return;
    for (; canvas->blanks; canvas->blanks--)
        emit(canvas, " ");
    if (*rendition) {
        emit(canvas, "\033[");
        emit(canvas, rendition);
        emit(canvas, "m");
    }
    while (text.length) {
        struct glyph glyph = first_glyph(display, text);
        if (glyph.width > end - canvas->column)
            break;
        emit_glyph(canvas, text, glyph);
        text = nidsd_slice_after(text, glyph.length);
    }
    if (*rendition)
        emit(canvas, "\033[m");
}

void nidsd_canvas_print(struct nidsd_canvas *canvas, enum nidsd_ink ink, const char *format, ...)
{
    char text[LONGEST_TEXT];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    put(canvas, ink, nidsd_slice_text(text), edge(canvas));
}

void nidsd_canvas_fit(struct nidsd_canvas *canvas, enum nidsd_ink ink, const char *text,
                      unsigned end)
{
    struct nidsd_slice slice = nidsd_slice_text(text);
    end = canvas->display.is_terminal ? nidsd_min(end, canvas->display.width) : UINT_MAX;
    if (canvas->column >= end)
        return;
    bool fits = width_of(&canvas->display, slice) <= end - canvas->column;
    put(canvas, ink, slice, fits ? end : end - 1);
    if (!fits)
        put(canvas, ink, nidsd_slice_text(canvas->display.has_unicode ? "…" : "~"), end);
}

void nidsd_canvas_wrap(struct nidsd_canvas *canvas, enum nidsd_ink ink, const char *text)
{
    unsigned indent = canvas->column;
    struct nidsd_slice rest = nidsd_slice_text(text);
    while (rest.length) {
        struct nidsd_slice word = nidsd_slice_split(&rest, ' ');
        if (canvas->column > indent) {
            bool fits = width_of(&canvas->display, word) < nidsd_canvas_room(canvas);
            if (!fits)
                nidsd_canvas_end_line(canvas);
            nidsd_canvas_tab(canvas, fits ? canvas->column + 1 : indent);
        }
        put(canvas, ink, word, edge(canvas));
    }
}

void nidsd_canvas_tab(struct nidsd_canvas *canvas, unsigned column)
{
    if (column <= canvas->column)
        return;
    canvas->blanks += column - canvas->column;
    canvas->column = column;
}

/* Erasing from a full line would take its last character, and a last newline would scroll. */
void nidsd_canvas_end_line(struct nidsd_canvas *canvas)
{
    const struct nidsd_display *display = &canvas->display;
    if (display->is_terminal && canvas->column - canvas->blanks < display->width)
        emit(canvas, "\033[K");
    canvas->row++;
    emit(canvas, display->is_terminal ? "\r\n" : "\n");
    canvas->column = 0;
    canvas->blanks = 0;
}

/* Any share above nothing gets a step. */
static unsigned steps_of(double share, unsigned steps)
{
    if (!(share > 0))
        return 0;
    return share >= 1 ? steps : nidsd_max(lround(share * steps), 1);
}

static void repeat(struct nidsd_canvas *canvas, enum nidsd_ink ink, const char *glyph,
                   unsigned times)
{
    char text[LONGEST_TEXT] = "";
    char *end = text;
    for (size_t i = 0; i < nidsd_min(times, (sizeof(text) - 1) / strlen(glyph)); i++)
        end = stpcpy(end, glyph);
    put(canvas, ink, nidsd_slice_text(text), edge(canvas));
}

void nidsd_canvas_bar(struct nidsd_canvas *canvas, enum nidsd_ink ink, double share,
                      unsigned columns)
{
    bool unicode = canvas->display.has_unicode;
    unsigned filled = share < 0.005 ? 0 : steps_of(share, columns);
    filled = nidsd_min(filled, columns);
    repeat(canvas, ink, unicode ? "■" : "#", filled);
    repeat(canvas, NIDSD_INK_FAINT, unicode ? "·" : ".", columns - filled);
}

void nidsd_canvas_spark(struct nidsd_canvas *canvas, enum nidsd_ink ink, double share)
{
    static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    static const char *const plain[] = { "_", ".", ",", "-", "=", "+", "*", "#" };
    unsigned step = steps_of(share, NIDSD_COUNT_OF(blocks) - 1);
    repeat(canvas, step ? ink : NIDSD_INK_FAINT,
           canvas->display.has_unicode ? blocks[step] : plain[step], 1);
}
