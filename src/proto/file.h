/*
 * A file that a transaction carries. The parser opens it, adds its bytes and closes it; the engine
 * inspects, hashes, logs, stores and frees it. It lasts as long as its transaction.
 */
#pragma once

#include "base/running_digests.h"
#include "proto/body.h"

enum {
    NIDSD_MAX_FILES = 256, /* in one direction of a transaction */
    NIDSD_MAX_FILE_NAME = 4096,
    NIDSD_MAX_FILE_SIDS = 8,
};

enum nidsd_file_state {
    NIDSD_FILE_OPEN,
    NIDSD_FILE_CLOSED,    /* its end was seen */
    NIDSD_FILE_TRUNCATED, /* cut off by a limit, a gap, an error or the end of the flow */
};

/* What rules and logs need of every file, beyond the fields below: bits of nidsd_wanted's files. */
enum nidsd_file_need {
    NIDSD_FILE_MD5 = 1 << NIDSD_MD5,
    NIDSD_FILE_SHA1 = 1 << NIDSD_SHA1,
    NIDSD_FILE_SHA256 = 1 << NIDSD_SHA256,
    NIDSD_FILE_MAGIC = 0x08,
    NIDSD_FILE_HOLD = 0x10,   /* its bytes, as it may be stored */
    NIDSD_FILE_FACTS = 0x20,  /* its name, size and state */
    NIDSD_FILE_RULES = 0x40,  /* rules must hear when it starts and ends */
    NIDSD_FILE_GROWTH = 0x80, /* and whenever it grows */
    NIDSD_FILE_SNIFF = 0x100, /* its media type */
    NIDSD_FILE_WHOLE = 0x200, /* its digests take in the bytes past the limit of inspection */
    NIDSD_FILE_SIZE = 0x400,  /* and so does its size */
};

enum nidsd_store_state {
    NIDSD_STORE_IDLE,
    NIDSD_STORE_BUSY,
    NIDSD_STORE_DONE,
    NIDSD_STORE_FAILED,
};

/* What is kept of a file whose bytes are read for more than file.data. */
struct nidsd_file_extras {
    struct nidsd_running_digests digests;
    struct nidsd_bytes head; /* until its type is settled */
    struct nidsd_bytes type;
    struct nidsd_bytes held; /* not yet handed to the store */
    uint64_t handed_over;
    uint64_t store_id; /* the store sets it, and may turn the state to failed */
    uint8_t store;     /* enum nidsd_store_state */
    uint8_t sid_count;
    uint32_t sids[NIDSD_MAX_FILE_SIDS]; /* of the rules that chose it for the store */
};

struct nidsd_file {
    /* For file.data. A parser may change these two before the first bytes. */
    struct nidsd_body body;
    bool keeps_body;

    struct nidsd_bytes name;
    uint64_t size;     /* bytes that were added, or lost in gaps */
    uint64_t range[2]; /* optional: its first and last byte within a whole that comes in parts */
    uint64_t missing;  /* of "size" */
    uint64_t first_ns;
    uint64_t last_ns;
    const char *mime_type; /* NULL if it is not known, or not yet */
    uint8_t direction;
    uint8_t state; /* enum nidsd_file_state */
    bool has_gaps;
    bool is_message; /* it is the whole body of an HTTP message */
    bool is_unnamed; /* its name is a stand-in, such as a request's path */

    /* The engine's own. */
    bool is_overflow; /* its body takes in the files past the most */
    bool to_store;
    bool only_for_rows;
    bool lists_sids;          /* it would have extras without rows too */
    uint16_t needs;           /* enum nidsd_file_need */
    uint16_t unlogged_needs;  /* see struct nidsd_wanted */
    struct nidsd_bytes start; /* until there is enough of it to sniff */
    struct nidsd_file_extras *extras;
};

/* A transaction's files, by direction and in order. */
struct nidsd_files {
    struct nidsd_bytes lists[2]; /* of pointers */
    uint16_t reported[2];
    uint16_t heard[2];  /* by the makers of rows */
    uint16_t hidden[2]; /* so many at a list's end lie past a limit, and only rows see them */
    bool past_limit[2]; /* any further file is hidden too */
    bool has_sequel[2]; /* for rows, the first hidden file takes the place of the one before it */
};

/* A protocol that has files lists these fields first, with NIDSD_FILE_FIELDS(). */
enum {
    NIDSD_FILE_FIELD_DATA,
    NIDSD_FILE_FIELD_NAME,
    NIDSD_FILE_FIELD_MAGIC,
    NIDSD_FILE_FIELD_COUNT,
};

struct nidsd_body *nidsd_file_get_data(struct nidsd_parser *parser,
                                       const struct nidsd_field_query *query);
bool nidsd_file_get_name(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value);
bool nidsd_file_get_magic(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                          struct nidsd_slice *value);

/* Takes the stage from which each direction can have files, or NIDSD_NEVER. */
/* clang-format off */
#define NIDSD_FILE_FIELDS(to_server, to_client) \
    [NIDSD_FILE_FIELD_DATA] = { "file.data|file_data", "Each file's content", \
        { to_server, to_client }, .multiple = true, .needs = NIDSD_PART_FILE, \
        .body = nidsd_file_get_data }, \
    [NIDSD_FILE_FIELD_NAME] = { "file.name", "Each file's name", \
        { to_server, to_client }, .multiple = true, .needs = NIDSD_PART_FILE, \
        .bytes = nidsd_file_get_name }, \
    [NIDSD_FILE_FIELD_MAGIC] = { "file.magic", "Each file's type, as libmagic describes it", \
        { to_server, to_client }, .multiple = true, .needs = NIDSD_PART_FILE, \
        .bytes = nidsd_file_get_magic }
/* clang-format on */

static inline bool nidsd_protocol_has_files(const struct nidsd_protocol *protocol)
{
    return protocol->field_count >= NIDSD_FILE_FIELD_COUNT &&
           protocol->fields[NIDSD_FILE_FIELD_NAME].bytes == nidsd_file_get_name;
}

/* If not, a parser need not open files in that direction, nor decode them. */
static inline bool nidsd_files_wanted(const struct nidsd_parser *parser,
                                      enum nidsd_direction direction)
{
    return parser->wanted.files ||
           (parser->wanted.fields[direction] & ((1 << NIDSD_FILE_FIELD_COUNT) - 1));
}

/* Whether files are wanted for nothing that rules or EVE can see. */
static inline bool nidsd_files_only_for_rows(const struct nidsd_parser *parser,
                                             enum nidsd_direction direction)
{
    return parser->wanted.files == parser->wanted.unlogged_files &&
           !(parser->wanted.fields[direction] & ((1 << NIDSD_FILE_FIELD_COUNT) - 1));
}

/* Whether the store takes all of the transaction's files in that direction, also later ones. */
bool nidsd_files_all_chosen(const struct nidsd_parser *parser, const struct nidsd_tx *tx,
                            enum nidsd_direction direction);

/*
 * NULL if files are not wanted, or for want of memory; the functions below accept that. Past the
 * most files, the last one is returned again, so that file.data still sees the bytes of the rest.
 */
struct nidsd_file *nidsd_file_open(struct nidsd_parser *parser, struct nidsd_tx *tx,
                                   enum nidsd_direction direction, struct nidsd_slice name);
/*
 * Hides that direction's further files from all but rows. *file, the latest one or NULL, is
 * replaced by a hidden copy that can go on once the original is closed. False for want of memory.
 */
bool nidsd_files_pass_limit(struct nidsd_parser *parser, struct nidsd_tx *tx,
                            enum nidsd_direction direction, struct nidsd_file **file);
/* These three do nothing once it is closed. */
void nidsd_file_add(struct nidsd_parser *parser, struct nidsd_tx *tx, struct nidsd_file *file,
                    struct nidsd_slice bytes);
/* Bytes are missing here. Later ones are still inspected, but it ends as truncated. */
void nidsd_file_gap(struct nidsd_parser *parser, struct nidsd_file *file, uint64_t length);
/* The engine closes, as truncated, one that is still open when its transaction ends. */
void nidsd_file_close(struct nidsd_parser *parser, struct nidsd_tx *tx, struct nidsd_file *file,
                      enum nidsd_file_state state);

/* False once nothing reads more of it than its size: see nidsd_file_count(). */
bool nidsd_file_wants_bytes(const struct nidsd_file *file);

/* Adds to the size of a file that wants no bytes. */
static inline void nidsd_file_count(struct nidsd_file *file, uint64_t length)
{
    if (file && file->state == NIDSD_FILE_OPEN)
        file->size += length;
}

/* For the engine. */

/* These two include the hidden files. */
static inline uint32_t nidsd_files_listed(const struct nidsd_tx *tx, enum nidsd_direction direction)
{
    return tx->files ? tx->files->lists[direction].length / sizeof(void *) : 0;
}

static inline struct nidsd_file *nidsd_file_listed(const struct nidsd_tx *tx,
                                                   enum nidsd_direction direction, uint32_t place)
{
    return ((struct nidsd_file **)tx->files->lists[direction].data)[place];
}

static inline uint32_t nidsd_files_in(const struct nidsd_tx *tx, enum nidsd_direction direction)
{
    return tx->files ? nidsd_files_listed(tx, direction) - tx->files->hidden[direction] : 0;
}

/* NULL if that direction has no such file. */
static inline struct nidsd_file *nidsd_file_at(const struct nidsd_tx *tx,
                                               enum nidsd_direction direction, uint32_t number)
{
    if (number >= nidsd_files_in(tx, direction))
        return NULL;
    return nidsd_file_listed(tx, direction, number);
}

/* The same two as rows see them, which differs only in HTTP/1. The file must exist. */
static inline uint32_t nidsd_row_files_in(const struct nidsd_tx *tx, enum nidsd_direction direction)
{
    return tx->files ? nidsd_files_listed(tx, direction) - tx->files->has_sequel[direction] : 0;
}

static inline struct nidsd_file *nidsd_row_file_at(const struct nidsd_tx *tx,
                                                   enum nidsd_direction direction, uint32_t number)
{
    bool is_shifted =
        tx->files->has_sequel[direction] && number + 1 >= nidsd_files_in(tx, direction);
    return nidsd_file_listed(tx, direction, number + is_shifted);
}

/* With only what rows read. NULL for want of memory. */
struct nidsd_file *nidsd_file_copy(struct nidsd_pool *pool, const struct nidsd_file *file);

/* Of the bytes that were seen. Empty until the file has ended, or if it was not needed. */
struct nidsd_slice nidsd_file_digest(const struct nidsd_file *file, enum nidsd_digest_kind kind);
/* Closes those that are open, as truncated. */
void nidsd_files_end(struct nidsd_parser *parser, struct nidsd_tx *tx,
                     enum nidsd_direction direction);
void nidsd_files_release(struct nidsd_pool *pool, struct nidsd_tx *tx);
