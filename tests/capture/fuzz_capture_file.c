/* The input is a capture file, plain or compressed. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "capture/capture.h"
#include "capture/file/format.h"
#include "tests/support/fuzz.h"

enum {
    BURST = 4,
    MAX_BURSTS = 1000, /* a small input can unpack to very many frames */
};

static void check(const struct nidsd_frame *frames, size_t count)
{
    for (const struct nidsd_frame *frame = frames; frame < frames + count; frame++) {
        assert(frame->captured <= frame->length && frame->time_ns <= INT64_MAX);
        volatile uint64_t read = nidsd_hash_bytes(0, nidsd_slice_of(frame->data, frame->captured));
        (void)read;
    }
}

/* Without the back end's roomy window, so that a read past the end is seen. */
static void parse_in_place(struct nidsd_slice input)
{
    struct nidsd_format format = { 0 };
    struct nidsd_cursor bytes = nidsd_cursor_of(input);
    struct nidsd_frame frames[BURST];
    struct nidsd_error err;
    size_t count;
    while (nidsd_format_read(&format, &bytes, frames, BURST, &count, &err) && count)
        check(frames, count);
    nidsd_format_release(&format);
}

static void read_as_file(const char *path)
{
    struct nidsd_error err;
    struct nidsd_capture *capture =
        nidsd_capture_file.open(&(struct nidsd_capture_config){ .source = path }, &err);
    if (!capture)
        return;
    struct nidsd_frame frames[BURST];
    size_t count;
    for (size_t i = 0; i < MAX_BURSTS; i++) {
        if (capture->ops->receive(capture, frames, BURST, &count, &err) != NIDSD_CAPTURE_FRAMES)
            break;
        check(frames, count);
        capture->ops->release(capture, frames, count);
    }
    capture->ops->close(capture);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    parse_in_place(nidsd_slice_of(data, size));

    int fd = memfd_create("capture", 0);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    read_as_file(path);
    close(fd);
    return 0;
}
