/* Walks the objects of a DNP3 message, and their points. */
#pragma once

#include "base/cursor.h"
#include "proto/dnp3/layouts.h"

enum {
    NIDSD_DNP3_MAX_MEMBERS = 16
};

enum nidsd_dnp3_outcome {
    NIDSD_DNP3_SOUND,
    NIDSD_DNP3_CUT_SHORT,
    NIDSD_DNP3_UNREADABLE, /* points of an unknown layout, or that do not fit theirs */
    NIDSD_DNP3_TOO_MANY_POINTS,
    NIDSD_DNP3_TOO_MANY_OBJECTS,
};

struct nidsd_dnp3_object {
    uint8_t group;
    uint8_t variation;
    uint8_t qualifier;
    uint8_t prefix_code;
    uint8_t range_code;
    uint32_t start;
    uint32_t stop;
    uint32_t count;
    const struct nidsd_dnp3_layout *layout; /* NULL if it has no points to read */
    struct nidsd_slice points;
};

struct nidsd_dnp3_walk {
    struct nidsd_cursor cursor;
    bool names_points; /* as a read does: they have prefixes, if that, and no values */
    uint64_t objects_left;
    uint64_t points_left;
    enum nidsd_dnp3_outcome outcome;
};

/* The walk ends after an object whose points cannot be read. */
bool nidsd_dnp3_next_object(struct nidsd_dnp3_walk *walk, struct nidsd_dnp3_object *object);

struct nidsd_dnp3_value {
    const struct nidsd_dnp3_member *member;
    uint64_t bits;            /* of a number */
    struct nidsd_slice bytes; /* of a text or binary */
};

struct nidsd_dnp3_point {
    uint32_t prefix;
    uint32_t index;
    bool has_size; /* the prefix is its size */
    size_t value_count;
    struct nidsd_dnp3_value values[NIDSD_DNP3_MAX_MEMBERS];
};

/* Start with all zeros but the first two. */
struct nidsd_dnp3_point_walk {
    const struct nidsd_dnp3_object *object;
    struct nidsd_cursor cursor;
    uint32_t position;
    uint32_t prefix;
    uint8_t byte; /* what is left of the last one, after members of a few bits */
    uint8_t bits_left;
};

/* False after the last point, or with the cursor marked if one does not fit. */
bool nidsd_dnp3_next_point(struct nidsd_dnp3_point_walk *walk, struct nidsd_dnp3_point *point);
