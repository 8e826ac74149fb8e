/* The terminal on standard output, while --top has it. */
#pragma once

#include "daemon/top/canvas.h"

/* As it is now. For a file or a pipe, one that holds any number of lines. */
struct nidsd_display nidsd_terminal_measure(void);
/* Switches to the other screen, and to single keys. A crash switches back. */
void nidsd_terminal_take(void);
void nidsd_terminal_restore(void);
/* False if the terminal is gone. */
bool nidsd_terminal_show(const struct nidsd_canvas *canvas);
