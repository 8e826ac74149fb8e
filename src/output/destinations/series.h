/* The names of a log's files, and the deletion of the oldest. */
#pragma once

#include "output/destinations/log_file.h"

/* The path for a file that begins at this time, without any stamp. False if it is too long. */
bool nidsd_series_path(const struct nidsd_log_file_spec *spec, time_t time, char path[PATH_MAX]);
bool nidsd_series_has_pattern(const struct nidsd_log_file_spec *spec);
/* Creates the folders that a pattern has put in the path. Opening the file shows any failure. */
void nidsd_series_make_folders(const struct nidsd_log_file_spec *spec, const char *path);
/* The first free name "path.<stamp>", from *stamp upwards. False if it is too long. */
bool nidsd_series_free_name(const struct nidsd_log_file_spec *spec, const char *path, time_t *stamp,
                            char stamped[PATH_MAX]);
/* The file that was written last. False if there is none. */
bool nidsd_series_newest(const struct nidsd_log_file_spec *spec, char path[PATH_MAX]);
/*
 * Deletes what the limits leave no room for beside a full file at "current", and beside those that
 * are still being written. False fills *err.
 */
bool nidsd_series_prune(const struct nidsd_log_file_spec *spec, const char *current,
                        struct nidsd_error *err);
