#include "proto/dns/message.h"

enum {
    POINTER = 0xc0,
    MAX_STEPS = 255, /* labels and pointers in one name */
    SOA_NUMBERS_SIZE = 20,
    SRV_NUMBERS_SIZE = 6,
    MX_NUMBER_SIZE = 2,
    SSHFP_NUMBERS_SIZE = 2,
};

/* Returns the name's new length, which may pass the limit. Without "text" it only measures. */
static inline size_t add_label(uint8_t *text, size_t length, struct nidsd_slice label)
{
    if (length) {
        if (text && length < NIDSD_DNS_LONGEST_NAME)
            text[length] = '.';
        length++;
    }
    if (text && length < NIDSD_DNS_LONGEST_NAME)
        memcpy(text + length, label.data, nidsd_min(label.length, NIDSD_DNS_LONGEST_NAME - length));
    return length + label.length;
}

/* Where a run of pointers leads. It stops before any that is faulty, or that passes the limit. */
static inline size_t pass_pointers(struct nidsd_slice wire, size_t offset, unsigned *steps)
{
    while (offset + 1 < wire.length && wire.data[offset] >= POINTER && *steps < MAX_STEPS) {
        size_t next = (size_t)(wire.data[offset] - POINTER) << 8 | wire.data[offset + 1];
        if (next == offset || next > wire.length)
            break;
        offset = next;
        ++*steps;
    }
    return offset;
}

/*
 * Returns the length of the name's text. Once a pointer has shown where the name ends in its
 * record, a loop or a limit only cuts the name; before that, it fails the cursor.
 */
static inline __attribute__((always_inline)) size_t
follow_name(struct nidsd_slice wire, struct nidsd_cursor *cursor, uint8_t *text, uint8_t *faults)
{
    struct nidsd_cursor at = *cursor;
    bool jumped = false;
    size_t length = 0;
    for (unsigned steps = 1; at.left; steps++) {
        const uint8_t *step = at.pos;
        uint8_t first = nidsd_cursor_u8(&at);
        if (first == 0)
            break;
        if (first >= POINTER) {
            size_t offset = (size_t)(first - POINTER) << 8 | nidsd_cursor_u8(&at);
            at.failed |= offset > wire.length;
            if (at.failed)
                break;
            if (wire.data + offset == step) {
                *faults |= NIDSD_DNS_POINTER_LOOP;
                at.failed = !jumped;
                break;
            }
            if (!jumped)
                *cursor = at;
            else
                offset = pass_pointers(wire, offset, &steps);
            jumped = true;
            at = nidsd_cursor_of(nidsd_slice_after(wire, offset));
        } else {
            length = add_label(text, length, nidsd_cursor_take(&at, first));
            at.failed |= (first & POINTER) != 0;
            if (at.failed)
                break;
        }
        if (steps > MAX_STEPS) {
            *faults |= NIDSD_DNS_TOO_MANY_LABELS | NIDSD_DNS_NAME_CUT;
            at.failed = !jumped;
            break;
        }
        if (length > NIDSD_DNS_LONGEST_NAME) {
            *faults |= NIDSD_DNS_NAME_CUT;
            if (jumped)
                break;
        }
    }
    if (at.failed)
        *cursor = (struct nidsd_cursor){ .pos = at.pos, .failed = true };
    else if (!jumped)
        *cursor = at;
    return nidsd_min(length, NIDSD_DNS_LONGEST_NAME);
}

struct nidsd_slice nidsd_dns_name(const struct nidsd_dns_message *message,
                                  struct nidsd_cursor *cursor, struct nidsd_dns_name *name)
{
    uint8_t faults = 0;
    name->length = follow_name(message->wire, cursor, name->text, &faults);
    name->cut = faults & NIDSD_DNS_NAME_CUT;
    return nidsd_slice_of(name->text, name->length);
}

static void check_name(struct nidsd_dns_message *message, struct nidsd_cursor *cursor)
{
    follow_name(message->wire, cursor, NULL, &message->faults);
}

/* For a name that was checked. */
static void skip_name(struct nidsd_cursor *cursor)
{
    uint8_t first = nidsd_cursor_u8(cursor);
    while (first && first < POINTER) {
        nidsd_cursor_skip(cursor, first);
        first = nidsd_cursor_u8(cursor);
    }
    if (first)
        nidsd_cursor_skip(cursor, 1);
}

static inline void read_after_name(struct nidsd_cursor *cursor, enum nidsd_dns_section section,
                                   struct nidsd_dns_record *record)
{
    record->type = nidsd_cursor_be16(cursor);
    record->class = nidsd_cursor_be16(cursor);
    record->ttl = 0;
    record->data = nidsd_slice_of(cursor->pos, 0);
    if (section == NIDSD_DNS_QUERIES)
        return;
    record->ttl = nidsd_cursor_be32(cursor);
    record->data = nidsd_cursor_take(cursor, nidsd_cursor_be16(cursor));
}

bool nidsd_dns_target(const struct nidsd_dns_record *record, struct nidsd_cursor *target)
{
    *target = nidsd_cursor_of(record->data);
    switch (record->type) {
    case NIDSD_DNS_MX:
        nidsd_cursor_skip(target, MX_NUMBER_SIZE);
        break;
    case NIDSD_DNS_SRV:
        nidsd_cursor_skip(target, SRV_NUMBERS_SIZE);
        break;
    case NIDSD_DNS_NS:
    case NIDSD_DNS_CNAME:
    case NIDSD_DNS_SOA:
    case NIDSD_DNS_PTR:
        break;
    default:
        return false;
    }
    return true;
}

static bool check_data(struct nidsd_dns_message *message, const struct nidsd_dns_record *record)
{
    struct nidsd_cursor data;
    if (nidsd_dns_target(record, &data))
        check_name(message, &data);
    switch (record->type) {
    case NIDSD_DNS_SOA:
        check_name(message, &data);
        nidsd_cursor_skip(&data, SOA_NUMBERS_SIZE);
        break;
    case NIDSD_DNS_SSHFP:
        nidsd_cursor_skip(&data, SSHFP_NUMBERS_SIZE);
        break;
    case NIDSD_DNS_TXT:
        while (data.left)
            nidsd_cursor_skip(&data, nidsd_cursor_u8(&data));
        break;
    case NIDSD_DNS_OPT:
        while (data.left) {
            nidsd_cursor_be16(&data);
            nidsd_cursor_skip(&data, nidsd_cursor_be16(&data));
        }
        break;
    default:
        break;
    }
    return !data.failed;
}

static bool check_section(struct nidsd_dns_message *message, enum nidsd_dns_section section)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_after(message->wire, message->end));
    message->starts[section] = message->end;
    for (unsigned i = 0; i < message->counts[section]; i++) {
        if ((message->faults & NIDSD_DNS_TOO_MANY_LABELS) && message->is_probed)
            return true;
        struct nidsd_dns_record record;
        check_name(message, &cursor);
        read_after_name(&cursor, section, &record);
        if (cursor.failed || (section != NIDSD_DNS_QUERIES && !check_data(message, &record)))
            return false;
    }
    message->end = message->wire.length - cursor.left;
    return true;
}

bool nidsd_dns_read_header(struct nidsd_dns_message *message, struct nidsd_slice wire,
                           size_t length)
{
    *message = (struct nidsd_dns_message){
        .wire = nidsd_slice_first(wire, UINT16_MAX),
        .end = NIDSD_DNS_HEADER_SIZE,
    };
    struct nidsd_cursor cursor = nidsd_cursor_of(wire);
    message->id = nidsd_cursor_be16(&cursor);
    message->flags = nidsd_cursor_be16(&cursor);
    size_t records = 0;
    for (unsigned section = 0; section < NIDSD_DNS_SECTIONS; section++) {
        message->counts[section] = nidsd_cursor_be16(&cursor);
        records += message->counts[section];
    }
    size_t least_length = 2 * records - message->counts[NIDSD_DNS_QUERIES];
    if (cursor.failed || least_length > length)
        return false;
    return records > 0 || length == NIDSD_DNS_HEADER_SIZE;
}

bool nidsd_dns_read_sections(struct nidsd_dns_message *message)
{
    if (!check_section(message, NIDSD_DNS_QUERIES) || !check_section(message, NIDSD_DNS_ANSWERS))
        return false;
    if (!check_section(message, NIDSD_DNS_AUTHORITIES)) {
        message->faults |= NIDSD_DNS_BAD_AUTHORITIES;
        message->counts[NIDSD_DNS_AUTHORITIES] = 0;
        message->counts[NIDSD_DNS_ADDITIONALS] = 0;
    } else if (!check_section(message, NIDSD_DNS_ADDITIONALS)) {
        message->faults |= NIDSD_DNS_BAD_ADDITIONALS;
        message->counts[NIDSD_DNS_ADDITIONALS] = 0;
    }
    return true;
}

bool nidsd_dns_next(const struct nidsd_dns_message *message, struct nidsd_dns_walk *walk,
                    struct nidsd_dns_record *record)
{
    if (walk->left == 0)
        return false;
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_after(message->wire, walk->offset));
    record->owner = cursor;
    skip_name(&cursor);
    read_after_name(&cursor, walk->section, record);
    walk->offset = message->wire.length - cursor.left;
    walk->left--;
    return true;
}
