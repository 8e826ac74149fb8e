/* What -V and --build-info print. suricata-update reads both. */
#pragma once

#include <stdio.h>

/* The release whose rules nidsd takes. */
#define NIDSD_SURICATA_VERSION "8.0.8"

/* "program" is argv[0]. */
void nidsd_print_version(const char *program, FILE *out);
void nidsd_print_build_info(const char *program, FILE *out);
