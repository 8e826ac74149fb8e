/* The progress bar, for a terminal. */
#pragma once

#include "capture/capture.h"

/* "seconds" have been spent on this input. */
void nidsd_progress_draw(const struct nidsd_capture_progress *progress, uint64_t packets,
                         double seconds);
