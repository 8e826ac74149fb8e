/*
 * Copies of recent frames, in a queue for each key, under a cap for each queue and one for all.
 * A full queue loses its own oldest frames. A full backlog loses those of the queue that has been
 * quiet for longest.
 */
#pragma once

#include <nidsd/nidsd.h>

struct nidsd_backlog;

typedef void nidsd_backlog_reader(void *user, const struct nidsd_frame *frame);

/* NULL for want of memory. */
struct nidsd_backlog *nidsd_backlog_new(size_t memcap, size_t queue_cap, uint64_t seed);
void nidsd_backlog_free(struct nidsd_backlog *backlog);

void nidsd_backlog_add(struct nidsd_backlog *backlog, uint64_t key,
                       const struct nidsd_frame *frame);
/* Puts one queue's frames at the end of another. */
void nidsd_backlog_move(struct nidsd_backlog *backlog, uint64_t from, uint64_t to);
/* Empties the queue, oldest first, to the reader. With NULL for that, the frames are forgotten. */
void nidsd_backlog_drain(struct nidsd_backlog *backlog, uint64_t key, nidsd_backlog_reader *reader,
                         void *user);
/* Forgets the queue's first frames, as far as they are older than that. */
void nidsd_backlog_expire(struct nidsd_backlog *backlog, uint64_t key, uint64_t time_ns);
