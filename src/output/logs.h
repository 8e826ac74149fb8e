/* The logs of a run: the files that the settings ask for, and a logger for each worker. */
#pragma once

#include "output/format.h"
#include "output/writer.h"

struct nidsd_logs;
struct nidsd_logger;

/* The folder must exist. With NULL for it nothing is opened, and loggers only check settings. */
struct nidsd_logs *nidsd_logs_open(const struct nidsd_settings *settings, const char *folder,
                                   nidsd_writer_trouble *trouble, void *user,
                                   struct nidsd_error *err);
/* Free the loggers first. Waits for the files, and returns how many events were lost. */
uint64_t nidsd_logs_close(struct nidsd_logs *logs);

/* Subscribes the worker to the events that some output wants. One thread at a time may use it. */
struct nidsd_logger *nidsd_logger_new(struct nidsd_logs *logs, const struct nidsd_ruleset *ruleset,
                                      struct nidsd_worker *worker, struct nidsd_error *err);
void nidsd_logger_event(struct nidsd_logger *logger, const struct nidsd_event *event);
void nidsd_logger_stats(struct nidsd_logger *logger, const struct nidsd_stats *stats);
/* Hands what has gathered to the writer. */
void nidsd_logger_flush(struct nidsd_logger *logger);
void nidsd_logger_free(struct nidsd_logger *logger);
