/* --report: one HTML page about the logs in a folder. */
#pragma once

#include <stdbool.h>

/* The file is "-" for standard output, or NULL for report.html in the folder. */
bool nidsd_run_report(const char *folder, const char *file);
