/* What -V and --build-info print. suricata-update reads both. */
#pragma once

#include <stdio.h>

/* "program" is argv[0]. */
void nidsd_print_version(const char *program, FILE *out);
void nidsd_print_build_info(const char *program, FILE *out);
