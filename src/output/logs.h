/* The logs of a run: the outputs that the settings ask for, and a logger for each worker. */
#pragma once

#include <limits.h>

#include "output/account.h"
#include "output/format.h"

struct nidsd_logs;
struct nidsd_logger;

/*
 * The folder must exist, and outlive the logs. With NULL for it, settings are only checked.
 * When a destination is behind, live logs shed events, alerts last; others make the logger wait.
 */
struct nidsd_logs *nidsd_logs_open(const struct nidsd_settings *settings, const char *folder,
                                   bool live, nidsd_log_listener *listener, void *user,
                                   struct nidsd_error *err);
bool nidsd_logs_packet_path(const struct nidsd_settings *settings, const char *folder,
                            char path[PATH_MAX], struct nidsd_error *err);
/* Adds the packet log, unless it is turned off, before any logger. Its first packet creates it. */
bool nidsd_logs_add_packets(struct nidsd_logs *logs, const struct nidsd_settings *settings,
                            struct nidsd_error *err);
/* The same for a format that is no item of "outputs". */
bool nidsd_logs_add(struct nidsd_logs *logs, const struct nidsd_format *format,
                    const struct nidsd_settings *settings, struct nidsd_error *err);
/* Adds Zeek's logs for scripts' own alone, unless they are there already. */
bool nidsd_logs_add_for_scripts(struct nidsd_logs *logs, const struct nidsd_settings *settings,
                                struct nidsd_error *err);
bool nidsd_logs_have(const struct nidsd_logs *logs, const struct nidsd_format *format);
/* Whether any of them writes the text of rules. */
bool nidsd_logs_quote_rules(const struct nidsd_logs *logs);
/* Has each file opened again by its name, and returns at once. Loggers may be at work. */
void nidsd_logs_reopen(struct nidsd_logs *logs);
/* Gives the listener any news. Call it now and then, since a writer that hangs cannot. */
void nidsd_logs_review(struct nidsd_logs *logs);
/* The exit begins: loggers wait for each destination, as long as it makes progress. */
void nidsd_logs_stop_shedding(struct nidsd_logs *logs);
/* Events lost so far for any reason, and those of them that were shed. Any thread may ask. */
uint64_t nidsd_logs_lost(const struct nidsd_logs *logs);
uint64_t nidsd_logs_shed(const struct nidsd_logs *logs);
/* The same for each output, by index. */
size_t nidsd_logs_count(const struct nidsd_logs *logs);
struct nidsd_output_figures nidsd_logs_figures(const struct nidsd_logs *logs, size_t index);
/* Free the loggers first. Writes what it can and closes the outputs; the figures are then final. */
void nidsd_logs_finish(struct nidsd_logs *logs);
/* Finishes and frees the logs, and returns how many events were lost. */
uint64_t nidsd_logs_close(struct nidsd_logs *logs);

/* Subscribes the worker to the events that some output wants. One thread at a time may use it. */
struct nidsd_logger *nidsd_logger_new(struct nidsd_logs *logs, const struct nidsd_ruleset *ruleset,
                                      struct nidsd_worker *worker, struct nidsd_error *err);
void nidsd_logger_event(struct nidsd_logger *logger, const struct nidsd_event *event);
void nidsd_logger_stats(struct nidsd_logger *logger, const struct nidsd_stats *stats);
/* Hands what has gathered to the writers. What a live one has no room for stays. */
void nidsd_logger_flush(struct nidsd_logger *logger);
/* Hands over the rest, or counts it as lost. */
void nidsd_logger_free(struct nidsd_logger *logger);
