#include "tests/properties/traffic/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "tests/support/random.h"

static struct nidsd_arena arena;
static uint64_t state;

void begin_round(uint64_t seed)
{
    nidsd_arena_release(&arena);
    state = seed << 32;
}

void end_rounds(void)
{
    nidsd_arena_release(&arena);
}

void *round_memory(size_t size)
{
    void *memory = nidsd_arena_take_zeroed(&arena, size + 1);
    if (!memory)
        abort();
    return memory;
}

uint32_t below(size_t bound)
{
    return random_below(&state, bound);
}

bool one_in(size_t chances)
{
    return below(chances) == 0;
}

size_t some_size(size_t most)
{
    size_t bits = 64 - __builtin_clzll(most);
    return 1 + below(nidsd_min(most, (size_t)2 << below(bits)));
}

static uint8_t *extend(struct text *text, size_t more)
{
    if (!text->data || text->length + more > text->capacity) {
        text->capacity = 2 * text->length + more + 64;
        uint8_t *larger = round_memory(text->capacity);
        text->data = memcpy(larger, nidsd_slice_chars(slice_of(*text)), text->length);
    }
    text->length += more;
    return text->data + text->length - more;
}

void add_bytes(struct text *to, struct nidsd_slice bytes)
{
    memcpy(extend(to, bytes.length), nidsd_slice_chars(bytes), bytes.length);
}

struct text text_of(struct nidsd_slice bytes)
{
    struct text text = { 0 };
    add_bytes(&text, bytes);
    return text;
}

struct text words(const char *string)
{
    return text_of(nidsd_slice_text(string));
}

const char *string_of(struct text text)
{
    return memcpy(round_memory(text.length + 1), nidsd_slice_chars(slice_of(text)), text.length);
}

struct text part_of(struct text text, size_t offset, size_t length)
{
    struct nidsd_slice bytes = nidsd_slice_first(nidsd_slice_after(slice_of(text), offset), length);
    bool has_mark = text.mark > offset && text.mark <= offset + bytes.length;
    return (struct text){ (uint8_t *)bytes.data, bytes.length, bytes.length,
                          has_mark ? text.mark - offset : 0 };
}

void add(struct text *to, struct text more)
{
    if (more.mark)
        to->mark = to->length + more.mark;
    add_bytes(to, slice_of(more));
}

struct text as_a_whole(struct text text)
{
    text.mark = text.mark ? text.length : 0;
    return text;
}

void add_string(struct text *to, const char *string)
{
    add_bytes(to, nidsd_slice_text(string));
}

void add_format(struct text *to, const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    add_string(to, line);
}

void add_big_endian(struct text *to, uint64_t value, size_t width)
{
    uint8_t *out = extend(to, width);
    for (; width--; value >>= 8)
        out[width] = (uint8_t)value;
}

void add_filler(struct text *to, size_t length)
{
    enum {
        STOCK = 1021
    };
    static uint8_t stock[STOCK];
    if (!stock[0]) {
        uint64_t fixed = 0;
        for (size_t i = 0; i < STOCK; i++)
            stock[i] = 'a' + random_below(&fixed, 7);
    }
    while (length) {
        size_t start = below(STOCK);
        size_t count = nidsd_min(length, STOCK - start);
        add_bytes(to, nidsd_slice_of(stock + start, count));
        length -= count;
    }
}
