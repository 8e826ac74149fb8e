#include "proto/dnp3/objects.h"

enum {
    FIRST_SIZE_PREFIX = 4, /* the codes before it are of indexes */
    LAST_PREFIX = 6,
    ALL_POINTS = 6, /* as a range code */
    CLASS_GROUP = 60,
};

static uint64_t read_number(struct nidsd_cursor *cursor, size_t size)
{
    struct nidsd_slice bytes = nidsd_cursor_take(cursor, size);
    uint64_t number = 0;
    for (size_t i = bytes.length; i > 0; i--)
        number = number << 8 | bytes.data[i - 1];
    return number;
}

static size_t prefix_size(const struct nidsd_dnp3_object *object)
{
    static const uint8_t sizes[8] = { 0, 1, 2, 4, 1, 2, 4, 0 };
    return sizes[object->prefix_code];
}

static void read_range(struct nidsd_cursor *cursor, struct nidsd_dnp3_object *object)
{
    static const uint8_t bound_sizes[16] = { 1, 2, 4, 1, 2, 4 };
    static const uint8_t count_sizes[16] = { [7] = 1, [8] = 2, [9] = 4, [11] = 1 };
    size_t count_size = count_sizes[object->range_code];
    size_t bound_size = bound_sizes[object->range_code];
    object->start = read_number(cursor, bound_size);
    object->stop = read_number(cursor, bound_size);
    object->count = bound_size ? object->stop - object->start + 1 : read_number(cursor, count_size);
    /* Nothing says how long the range of a reserved code is. */
    cursor->failed |= !bound_size && !count_size && object->range_code != ALL_POINTS;
}

static uint64_t read_bits(struct nidsd_dnp3_point_walk *walk, unsigned bits)
{
    if (bits >= 8)
        return read_number(&walk->cursor, bits / 8);
    if (walk->bits_left == 0) {
        walk->byte = nidsd_cursor_u8(&walk->cursor);
        walk->bits_left = 8;
    }
    uint64_t value = walk->byte & ((1U << bits) - 1);
    walk->byte >>= bits;
    walk->bits_left -= bits;
    return value;
}

/* Lengths go with texts in the order of both. "next" is the position to look for one from. */
static size_t take_length(const struct nidsd_dnp3_point *point, size_t *next)
{
    while (*next < point->value_count) {
        const struct nidsd_dnp3_value *value = &point->values[(*next)++];
        if (value->member->kind == NIDSD_DNP3_LENGTH)
            return value->bits;
    }
    return 0;
}

static void read_members(struct nidsd_dnp3_point_walk *walk, struct nidsd_dnp3_point *point)
{
    const struct nidsd_dnp3_member *const *runs = walk->object->layout->runs;
    size_t left_at_start = walk->cursor.left;
    size_t next_length = 0;
    for (size_t run = 0; run < NIDSD_DNP3_MAX_RUNS && runs[run]; run++) {
        for (const struct nidsd_dnp3_member *member = runs[run]; member->name; member++) {
            struct nidsd_dnp3_value value = { member };
            size_t used = left_at_start - walk->cursor.left;
            if (member->kind < NIDSD_DNP3_TEXT)
                value.bits = read_bits(walk, member->bits);
            else if (member->bits == 0)
                value.bytes = nidsd_cursor_take(&walk->cursor, take_length(point, &next_length));
            else if (member->bits != NIDSD_DNP3_REST)
                value.bytes = nidsd_cursor_take(&walk->cursor, member->bits / 8);
            else if (point->has_size && point->prefix >= used)
                value.bytes = nidsd_cursor_take(&walk->cursor, point->prefix - used);
            else
                walk->cursor.failed = true;
            if (point->value_count < NIDSD_DNP3_MAX_MEMBERS)
                point->values[point->value_count++] = value;
        }
    }
}

bool nidsd_dnp3_next_point(struct nidsd_dnp3_point_walk *walk, struct nidsd_dnp3_point *point)
{
    const struct nidsd_dnp3_object *object = walk->object;
    if (!object->layout || walk->position == object->count)
        return false;
    if (walk->position == 0 || !object->layout->packed)
        walk->prefix = read_number(&walk->cursor, prefix_size(object));
    bool has_index = object->prefix_code && object->prefix_code < FIRST_SIZE_PREFIX;
    point->prefix = walk->prefix;
    point->index = has_index ? walk->prefix : object->start + walk->position;
    point->has_size =
        object->prefix_code >= FIRST_SIZE_PREFIX && object->prefix_code <= LAST_PREFIX;
    point->value_count = 0;
    walk->position++;
    read_members(walk, point);
    return !walk->cursor.failed;
}

/* Finds where the object's points end. */
static enum nidsd_dnp3_outcome take_points(struct nidsd_dnp3_walk *walk,
                                           struct nidsd_dnp3_object *object)
{
    if (object->count > walk->points_left)
        return NIDSD_DNP3_TOO_MANY_POINTS;
    walk->points_left -= object->count;
    /* A read that is about a file does carry its object, and so has a size prefix. */
    bool only_named = walk->names_points && object->prefix_code < FIRST_SIZE_PREFIX;
    if (object->count == 0 || object->variation == 0 || object->group == CLASS_GROUP ||
        only_named) {
        nidsd_cursor_skip(&walk->cursor, object->count * prefix_size(object));
        return walk->cursor.failed ? NIDSD_DNP3_CUT_SHORT : NIDSD_DNP3_SOUND;
    }
    object->layout = nidsd_dnp3_layout_of(object->group, object->variation);
    struct nidsd_dnp3_point_walk points = { object, walk->cursor };
    struct nidsd_dnp3_point point;
    while (nidsd_dnp3_next_point(&points, &point))
        continue;
    if (!object->layout || points.cursor.failed) {
        object->layout = NULL;
        return NIDSD_DNP3_UNREADABLE;
    }
    object->points = nidsd_cursor_take(&walk->cursor, walk->cursor.left - points.cursor.left);
    return NIDSD_DNP3_SOUND;
}

bool nidsd_dnp3_next_object(struct nidsd_dnp3_walk *walk, struct nidsd_dnp3_object *object)
{
    if (walk->outcome != NIDSD_DNP3_SOUND || walk->cursor.left == 0)
        return false;
    if (walk->objects_left == 0) {
        walk->outcome = NIDSD_DNP3_TOO_MANY_OBJECTS;
        return false;
    }
    walk->objects_left--;
    *object = (struct nidsd_dnp3_object){ .group = nidsd_cursor_u8(&walk->cursor) };
    object->variation = nidsd_cursor_u8(&walk->cursor);
    object->qualifier = nidsd_cursor_u8(&walk->cursor);
    if (walk->cursor.failed) {
        walk->outcome = NIDSD_DNP3_CUT_SHORT;
        return false;
    }
    object->prefix_code = object->qualifier >> 4 & 7;
    object->range_code = object->qualifier & 15;
    read_range(&walk->cursor, object);
    if (walk->cursor.failed) {
        object->count = 0;
        walk->outcome = NIDSD_DNP3_CUT_SHORT;
    } else {
        walk->outcome = take_points(walk, object);
    }
    return true;
}
