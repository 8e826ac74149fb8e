/* The thread that writes the logs, so that no worker waits for a disk while the queue has room. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/json.h"

struct nidsd_writer;
struct nidsd_log_file;

/* Hears of each file's first write error, on the writer's thread. */
typedef void nidsd_writer_trouble(void *user, const char *message);

struct nidsd_writer *nidsd_writer_start(nidsd_writer_trouble *trouble, void *user,
                                        struct nidsd_error *err);
/* The writer owns the file. Open them all before the first submission. */
struct nidsd_log_file *nidsd_writer_open(struct nidsd_writer *writer, const char *path, bool append,
                                         struct nidsd_error *err);
/* Takes whole lines and leaves an empty buffer in their place. Waits while the queue is full. */
void nidsd_writer_submit(struct nidsd_writer *writer, struct nidsd_log_file *file,
                         struct nidsd_json *lines);
/* Writes what is queued, and frees the writer. Returns how many lines could not be written. */
uint64_t nidsd_writer_stop(struct nidsd_writer *writer);
