/* A DNS message: checked once, then read in place. It knows nothing of transports or logs. */
#pragma once

#include "base/cursor.h"

enum {
    NIDSD_DNS_HEADER_SIZE = 12,
    NIDSD_DNS_LONGEST_NAME = 1025, /* as text; a longer one is cut */
};

enum nidsd_dns_flag {
    NIDSD_DNS_RESPONSE = 0x8000,
    NIDSD_DNS_AUTHORITATIVE = 0x0400,
    NIDSD_DNS_TRUNCATED = 0x0200,
    NIDSD_DNS_RECURSION_DESIRED = 0x0100,
    NIDSD_DNS_RECURSION_AVAILABLE = 0x0080,
    NIDSD_DNS_Z = 0x0040,
};

enum nidsd_dns_section {
    NIDSD_DNS_QUERIES,
    NIDSD_DNS_ANSWERS,
    NIDSD_DNS_AUTHORITIES,
    NIDSD_DNS_ADDITIONALS,
    NIDSD_DNS_SECTIONS,
};

/* The types whose data is understood. */
enum nidsd_dns_type {
    NIDSD_DNS_A = 1,
    NIDSD_DNS_NS = 2,
    NIDSD_DNS_CNAME = 5,
    NIDSD_DNS_SOA = 6,
    NIDSD_DNS_NULL = 10,
    NIDSD_DNS_PTR = 12,
    NIDSD_DNS_MX = 15,
    NIDSD_DNS_TXT = 16,
    NIDSD_DNS_AAAA = 28,
    NIDSD_DNS_SRV = 33,
    NIDSD_DNS_OPT = 41,
    NIDSD_DNS_SSHFP = 44,
};

/* What is wrong with a message that can still be read. */
enum nidsd_dns_fault {
    NIDSD_DNS_NAME_CUT = 0x01,
    NIDSD_DNS_POINTER_LOOP = 0x02,
    NIDSD_DNS_TOO_MANY_LABELS = 0x04,
    NIDSD_DNS_BAD_AUTHORITIES = 0x08, /* that section and the next count as empty */
    NIDSD_DNS_BAD_ADDITIONALS = 0x10,
};

struct nidsd_dns_message {
    struct nidsd_slice wire; /* may be pointed at a copy: all else is held as offsets */
    uint16_t id;
    uint16_t flags;
    uint16_t counts[NIDSD_DNS_SECTIONS];
    uint16_t starts[NIDSD_DNS_SECTIONS];
    uint16_t end; /* of the last section that could be read */
    uint8_t faults;
    bool is_probed; /* the first endless name ends the reading, as the parser will read it all */
};

/* A query has no time to live and no data. */
struct nidsd_dns_record {
    struct nidsd_cursor owner; /* at its name */
    uint16_t type;
    uint16_t class;
    uint32_t ttl;
    struct nidsd_slice data;
};

struct nidsd_dns_name {
    size_t length;
    bool cut;
    uint8_t text[NIDSD_DNS_LONGEST_NAME];
};

/* A place among a message's records. */
struct nidsd_dns_walk {
    uint16_t offset;
    uint16_t left;
    uint8_t section;
};

static inline unsigned nidsd_dns_opcode(const struct nidsd_dns_message *message)
{
    return message->flags >> 11 & 15;
}

static inline unsigned nidsd_dns_rcode(const struct nidsd_dns_message *message)
{
    return message->flags & 15;
}

/* False if the header is cut short, or cannot belong to a message of this length. */
bool nidsd_dns_read_header(struct nidsd_dns_message *message, struct nidsd_slice wire,
                           size_t length);
/* After the header. False if the queries or the answers cannot be read. */
bool nidsd_dns_read_sections(struct nidsd_dns_message *message);

static inline struct nidsd_dns_walk nidsd_dns_walk(const struct nidsd_dns_message *message,
                                                   enum nidsd_dns_section section)
{
    return (struct nidsd_dns_walk){ message->starts[section], message->counts[section], section };
}

/* False at the end of the walk's section. */
bool nidsd_dns_next(const struct nidsd_dns_message *message, struct nidsd_dns_walk *walk,
                    struct nidsd_dns_record *record);
/* Reads the name at the cursor, with dots between its labels, and moves past it. */
struct nidsd_slice nidsd_dns_name(const struct nidsd_dns_message *message,
                                  struct nidsd_cursor *cursor, struct nidsd_dns_name *name);
/* Finds the first name in a record's data, such as a CNAME's. False if it has none. */
bool nidsd_dns_target(const struct nidsd_dns_record *record, struct nidsd_cursor *target);

/* NULL for a number that has no name. */
const char *nidsd_dns_type_name(unsigned type);
const char *nidsd_dns_rcode_name(unsigned rcode);
bool nidsd_dns_type_named(struct nidsd_slice name, uint64_t *type);
bool nidsd_dns_rcode_named(struct nidsd_slice name, uint64_t *rcode);
