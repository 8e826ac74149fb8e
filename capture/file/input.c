#include "capture/file/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

enum {
    /* Fits the second-level cache. Reading so is as fast as mmap, and cannot raise SIGBUS. */
    READ_SIZE = 128 << 10,
    CACHE_LINE = 64,
    PIPE_WAIT_MS = 100,
};

static bool system_error(struct nidsd_error *err)
{
    return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s", strerror(errno));
}

static int open_descriptor(const char *path)
{
    if (strcmp(path, "-") == 0)
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    /* Without O_NONBLOCK, opening a named pipe waits for its writer. */
    return open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

bool nidsd_input_open(struct nidsd_input *input, const char *path, struct nidsd_error *err)
{
    *input = (struct nidsd_input){ .fd = open_descriptor(path) };
    if (input->fd < 0)
        return system_error(err);
    if (isatty(input->fd)) {
        close(input->fd);
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "is a terminal, not a capture");
    }
    struct stat status;
    input->regular = fstat(input->fd, &status) == 0 && S_ISREG(status.st_mode);
    if (input->regular) {
        input->stored_size = status.st_size;
        posix_fadvise(input->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    }
    return true;
}

void nidsd_input_close(struct nidsd_input *input)
{
    close(input->fd);
    nidsd_decompressor_free(input->decompressor);
    free(input->window);
    free(input->packed);
}

static size_t whole_lines(size_t size)
{
    return (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

/*
 * Moves the unread bytes to the front, so that they end on a cache line, where the kernel copies
 * fastest. Returns the place for READ_SIZE more, or NULL.
 */
static uint8_t *make_room(struct nidsd_input *input)
{
    size_t kept = input->unread.left;
    if (kept > READ_SIZE) {
        /* A long record that arrives in small pieces must not be moved for each. */
        size_t end = input->unread.pos + kept - input->window;
        if (end + READ_SIZE <= input->capacity)
            return input->window + end;
    }
    size_t end = whole_lines(kept);
    uint8_t *window = input->window;
    if (end + READ_SIZE > input->capacity) {
        size_t capacity = 2 * (end + READ_SIZE);
        window = aligned_alloc(CACHE_LINE, capacity);
        if (!window)
            return NULL;
        input->capacity = capacity;
    }
    if (kept)
        memmove(window + end - kept, input->unread.pos, kept);
    if (window != input->window)
        free(input->window);
    input->window = window;
    input->unread.pos = window + end - kept;
    return window + end;
}

bool nidsd_input_exchange(struct nidsd_input *input, struct nidsd_capture_block *block)
{
    size_t kept = input->unread.left;
    size_t end = whole_lines(kept);
    /* One that grew for a long record is not kept. */
    if (block->capacity < end + READ_SIZE || block->capacity > 4 * (end + READ_SIZE)) {
        free(block->bytes);
        block->bytes = aligned_alloc(CACHE_LINE, 2 * (end + READ_SIZE));
        block->capacity = block->bytes ? 2 * (end + READ_SIZE) : 0;
        if (!block->bytes)
            return false;
    }
    struct nidsd_capture_block full = { input->window, input->capacity };
    input->window = block->bytes;
    input->capacity = block->capacity;
    input->unread.pos = memcpy(input->window + end - kept, input->unread.pos, kept);
    *block = full;
    return true;
}

static enum nidsd_refill read_stored(struct nidsd_input *input, uint8_t *room, size_t *count,
                                     struct nidsd_error *err)
{
    struct pollfd waiting = { .fd = input->fd, .events = POLLIN };
    if (!input->regular && poll(&waiting, 1, PIPE_WAIT_MS) <= 0)
        return NIDSD_REFILL_IDLE;
    ssize_t result = read(input->fd, room, READ_SIZE);
    if (result < 0 && (errno == EINTR || errno == EAGAIN))
        return NIDSD_REFILL_IDLE;
    if (result < 0) {
        system_error(err);
        return NIDSD_REFILL_FAILED;
    }
    *count = result;
    input->stored_bytes += result;
    return result ? NIDSD_REFILL_MORE : NIDSD_REFILL_END;
}

static enum nidsd_refill read_unpacked(struct nidsd_input *input, uint8_t *room, size_t *count,
                                       struct nidsd_error *err)
{
    if (input->fault.code) {
        *err = input->fault;
        return NIDSD_REFILL_FAILED;
    }
    struct nidsd_cursor *packed = &input->packed_unread;
    if (!nidsd_decompress(input->decompressor, packed, room, READ_SIZE, count, &input->fault)) {
        if (input->fault.code == NIDSD_ERR_INVALID)
            nidsd_error_prefix(&input->fault, "corrupt near byte %llu",
                               (unsigned long long)(input->stored_bytes - packed->left));
        return NIDSD_REFILL_MORE;
    }
    if (*count || packed->left)
        return NIDSD_REFILL_MORE;
    packed->pos = input->packed;
    return read_stored(input, input->packed, &packed->left, err);
}

/* If the bytes read so far are compressed, their window becomes the decompressor's source. */
static bool notice_compression(struct nidsd_input *input)
{
    if (input->compression_known || input->unread.left < NIDSD_COMPRESSION_MAGIC_SIZE)
        return true;
    input->compression_known = true;
    enum nidsd_compression compression = nidsd_compression_of(nidsd_cursor_rest(&input->unread));
    if (compression == NIDSD_COMPRESSION_NONE)
        return true;

    input->packed = input->window;
    input->packed_unread = input->unread;
    input->window = NULL;
    input->capacity = 0;
    input->unread = (struct nidsd_cursor){ 0 };
    input->unpacked_bytes = 0;
    input->decompressor = nidsd_decompressor_new(compression);
    return input->decompressor != NULL;
}

enum nidsd_refill nidsd_input_refill(struct nidsd_input *input, struct nidsd_error *err)
{
    uint8_t *room = make_room(input);
    if (room) {
        size_t count = 0;
        enum nidsd_refill result = input->decompressor ? read_unpacked(input, room, &count, err)
                                                       : read_stored(input, room, &count, err);
        input->unread.left += count;
        input->unpacked_bytes += count;
        if (notice_compression(input))
            return result;
    }
    nidsd_error_memory(err);
    return NIDSD_REFILL_FAILED;
}

bool nidsd_input_cut_off(const struct nidsd_input *input)
{
    return input->unread.left ||
           (input->decompressor && nidsd_decompressor_in_member(input->decompressor));
}
