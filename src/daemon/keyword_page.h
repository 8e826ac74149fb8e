/* What --list-keywords prints. */
#pragma once

#include <stdio.h>

/* The keyword reference, in Markdown. */
void nidsd_print_keywords(FILE *out);
