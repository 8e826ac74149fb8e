/* One output's bounded queue, and the thread that drains it into its destination. */
#pragma once

#include "output/destinations/destination.h"
#include "output/record_queue.h"

struct nidsd_writer;

struct nidsd_writer_spec {
    const struct nidsd_destination *destination;
    const struct nidsd_framing *framing;
    const char *name;
    uint64_t queue_limit; /* in bytes */
    uint64_t timeout_ms;
    nidsd_log_listener *listener;
    void *user;
};

/* Fills in the destination's account. Nothing is opened yet. */
struct nidsd_writer *nidsd_writer_new(const struct nidsd_writer_spec *spec,
                                      struct nidsd_destination_spec *destination,
                                      struct nidsd_error *err);
bool nidsd_writer_start(struct nidsd_writer *writer, struct nidsd_error *err);
/* False if the destination failed to open. A live sensor waits for the answer only briefly. */
bool nidsd_writer_await_open(struct nidsd_writer *writer, struct nidsd_error *err);

/* What the destination's create() returned. */
void *nidsd_writer_destination(const struct nidsd_writer *writer);
/* How many bytes a logger gathers before it hands them over. */
size_t nidsd_writer_buffer_size(const struct nidsd_writer *writer);
/*
 * Takes the records and leaves an empty buffer in their place. While the queue is full, it waits;
 * or, if the writer sheds, returns false and leaves them.
 */
bool nidsd_writer_submit(struct nidsd_writer *writer, struct nidsd_records *records);
/* Whether it sheds, and the queue is over three quarters full. Takes no lock. */
bool nidsd_writer_is_crowded(const struct nidsd_writer *writer);
/* These count what was never handed over: records for want of room, and one for want of memory. */
void nidsd_writer_shed(struct nidsd_writer *writer, uint64_t count);
void nidsd_writer_lack_memory(struct nidsd_writer *writer);

/* Asks the thread to open the destination again, and returns at once. */
void nidsd_writer_reopen(struct nidsd_writer *writer);
/* Says what is new, which a thread that hangs cannot. */
void nidsd_writer_review(struct nidsd_writer *writer);
void nidsd_writer_figures(struct nidsd_writer *writer, struct nidsd_output_figures *figures);

/* A live sensor's exit begins: submissions wait, but only while the destination makes progress. */
void nidsd_writer_stop_shedding(struct nidsd_writer *writer);
/* Returns once the queue is empty, or the destination is given up. */
void nidsd_writer_wait(struct nidsd_writer *writer);
/* Tells the thread that nothing more will come, so that several writers finish side by side. */
void nidsd_writer_end(struct nidsd_writer *writer);
/* Waits for the thread and frees the writer. In the last figures, nothing is waiting. */
void nidsd_writer_close(struct nidsd_writer *writer, struct nidsd_output_figures *figures);
