/* Lines of text for a terminal, clipped to its width. All text is hostile, and is escaped. */
#pragma once

#include "base/json.h"

enum nidsd_ink {
    NIDSD_INK_PLAIN,
    NIDSD_INK_FAINT,
    NIDSD_INK_STRONG,
    NIDSD_INK_TITLE,
    NIDSD_INK_HEADING,
    NIDSD_INK_GOOD,
    NIDSD_INK_WARNING,
    NIDSD_INK_BAD,
};

struct nidsd_display {
    unsigned width;
    unsigned height;
    bool is_terminal; /* otherwise there is no escape sequence, and no line is clipped */
    bool has_colour;
    bool has_unicode; /* and the locale is UTF-8's */
};

/* Set the display, and leave the rest zero. The owner releases the text. */
struct nidsd_canvas {
    struct nidsd_display display;
    struct nidsd_json text;
    unsigned row;
    unsigned column;
    unsigned blanks; /* counted in the column, and not yet written */
};

__attribute__((format(printf, 3, 4))) void
nidsd_canvas_print(struct nidsd_canvas *canvas, enum nidsd_ink ink, const char *format, ...);
/* The same for text that would pass that column; it then ends in an ellipsis. */
void nidsd_canvas_fit(struct nidsd_canvas *canvas, enum nidsd_ink ink, const char *text,
                      unsigned end);
/* Breaks the text between words, and starts each new line at the present column. */
void nidsd_canvas_wrap(struct nidsd_canvas *canvas, enum nidsd_ink ink, const char *text);
/* Moves right to that column, unless it has been passed. */
void nidsd_canvas_tab(struct nidsd_canvas *canvas, unsigned column);
void nidsd_canvas_end_line(struct nidsd_canvas *canvas);

/* A gauge of that many columns, filled to a share from 0 to 1. */
void nidsd_canvas_bar(struct nidsd_canvas *canvas, enum nidsd_ink ink, double share,
                      unsigned columns);
/* One column of a chart, as high as the share. */
void nidsd_canvas_spark(struct nidsd_canvas *canvas, enum nidsd_ink ink, double share);

static inline unsigned nidsd_canvas_room(const struct nidsd_canvas *canvas)
{
    return canvas->column < canvas->display.width ? canvas->display.width - canvas->column : 0;
}
