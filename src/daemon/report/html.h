/* Pieces of the page. Text from the logs reaches it only through nidsd_html_text(). */
#pragma once

#include <stdio.h>

#include "daemon/report/alert.h"

/* For an element's content. Control characters show as \xNN, and a very long text is cut. */
void nidsd_html_text(FILE *out, struct nidsd_slice text);
/* Trusted text around one that is not. */
void nidsd_html_between(FILE *out, const char *before, const char *text, const char *after);

/* "1,234 alerts" */
void nidsd_html_counted(FILE *out, uint64_t count, const char *noun);

struct nidsd_share_text {
    char text[32];
};

/* "12.5%". Only all is 100%, and only nothing 0%. */
struct nidsd_share_text nidsd_html_share(uint64_t part, uint64_t whole);

const char *nidsd_html_grade_name(unsigned grade);
/* The name beside its colour. */
void nidsd_html_grade(FILE *out, unsigned grade);

/*
 * Opens a table, for rows. Both texts are trusted. The columns are joined by "|"; "#" before one
 * marks numbers, and "~" one that a narrow screen leaves out.
 */
void nidsd_html_table(FILE *out, const char *label, const char *columns);
void nidsd_html_end_table(FILE *out);
void nidsd_html_count_cell(FILE *out, uint64_t count);
