/*
 * Takes a mail message apart (RFC 2045 and 2046), however its bytes are cut. Only headers and lines
 * that may be boundaries are read as lines; a body goes to its decoder in runs.
 */
#pragma once

#include "base/base64.h"
#include "proto/smtp/transaction.h"

enum {
    NIDSD_MIME_MAX_NAME = 255, /* of a file */
    NIDSD_MIME_MAX_SCHEME = 30,
    NIDSD_MIME_MAX_BOUNDARY = 1000, /* a longer one is known by its start */
};

enum nidsd_mime_place {
    NIDSD_MIME_IN_HEADERS,
    NIDSD_MIME_IN_BODY,
    NIDSD_MIME_BETWEEN_PARTS,
};

enum nidsd_mime_encoding {
    NIDSD_MIME_PLAIN,
    NIDSD_MIME_BASE64,
    NIDSD_MIME_QUOTED,
};

enum nidsd_mime_kind {
    NIDSD_MIME_TEXT, /* in which URLs are looked for */
    NIDSD_MIME_OTHER,
    NIDSD_MIME_MULTIPART,
    NIDSD_MIME_MESSAGE,
};

/* The message itself, or the part of it that is being read. All zeros at its start. */
struct nidsd_mime_entity {
    uint8_t place;    /* enum nidsd_mime_place */
    uint8_t encoding; /* enum nidsd_mime_encoding */
    uint8_t kind;     /* enum nidsd_mime_kind */
    bool has_type;
    bool spills; /* a line among its headers was none, so the rest may be its body as well */
    /* Its boundary had more text on its line, so it may be more of the part before. */
    bool is_doubtful;
    uint8_t earlier_encoding;

    /* Where its content goes. */
    struct nidsd_file *file;
    uint16_t part; /* from 1; 0 until it has one */
    bool keeps_part;
    bool finds_urls;

    uint8_t held_length; /* a line's end is held back, as the one before a boundary is its own */
    uint8_t held[2];
    bool line_has_text;    /* the one that it ends */
    uint8_t escape_length; /* of an unfinished one in quoted-printable: "=" and one more byte */
    uint8_t escape_byte;
    struct nidsd_base64_stream base64;
    bool seeks_line; /* after a gap, where base64 is out of step until a line starts */
};

struct nidsd_mime_urls {
    struct nidsd_bytes open; /* the one that has not ended */
    bool is_open;
    uint8_t scheme_length;                     /* how much of it is its scheme */
    uint8_t recent[NIDSD_MIME_MAX_SCHEME + 2]; /* the last bytes of the text so far */
    char schemes[128];                         /* as "a|b"; empty until they are needed */
};

struct nidsd_mime {
    struct nidsd_smtp_tx *tx;
    struct nidsd_mime_entity entity;
    struct nidsd_mime_urls urls;
    struct nidsd_smtp_list boundaries; /* the innermost is last */
    struct nidsd_bytes line;           /* the start of one that is read whole */
    struct nidsd_bytes header;         /* unfolded */
    struct nidsd_bytes name;           /* of the entity's file */
    struct nidsd_running_digests *body_digest;
    uint32_t header_count;
    uint32_t line_length; /* so far, while an event about it is wanted */
    bool ends_in_return;
    bool mid_line; /* an earlier piece of this line has been passed on */
    bool past_own_headers;
};

/* mime.c */

/* NULL for want of memory. */
struct nidsd_mime *nidsd_mime_new(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx);
void nidsd_mime_take(struct nidsd_parser *parser, struct nidsd_mime *mime,
                     struct nidsd_slice input);
/* For bytes that count only in the body's MD5. */
void nidsd_mime_digest(struct nidsd_mime *mime, struct nidsd_slice bytes);
void nidsd_mime_gap(struct nidsd_parser *parser, struct nidsd_mime *mime, uint64_t length);
void nidsd_mime_end(struct nidsd_parser *parser, struct nidsd_mime *mime,
                    enum nidsd_file_state state);
/* It may be NULL. */
void nidsd_mime_free(struct nidsd_pool *pool, struct nidsd_mime *mime);

/* Where the first line that starts with this byte is, the text's first aside; or its length. */
size_t nidsd_mime_next_line_with(struct nidsd_slice text, uint8_t first);

/* headers.c */

/* Adds a line, without its end, to the header that is being unfolded. */
void nidsd_mime_extend_header(struct nidsd_parser *parser, struct nidsd_mime *mime,
                              struct nidsd_slice text);
void nidsd_mime_end_header(struct nidsd_parser *parser, struct nidsd_mime *mime);

/* parameters.c */

/* Appends the value of a header's "; name=value", also in RFC 2231's forms. False if it has none.
 */
bool nidsd_mime_parameter(struct nidsd_parser *parser, struct nidsd_slice header, const char *name,
                          struct nidsd_bytes *value);

/* content.c */

/* nidsd_file_open(), with the limits that the settings give mail. */
struct nidsd_file *nidsd_mime_open_file(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx,
                                        struct nidsd_slice name);
void nidsd_mime_begin_content(struct nidsd_parser *parser, struct nidsd_mime *mime);
void nidsd_mime_add_content(struct nidsd_parser *parser, struct nidsd_mime *mime,
                            struct nidsd_slice bytes);
/* For smtp.part alone, and as they are. */
void nidsd_mime_add_to_part(struct nidsd_parser *parser, struct nidsd_mime *mime,
                            struct nidsd_slice bytes);
void nidsd_mime_end_part(struct nidsd_mime *mime);
void nidsd_mime_end_content(struct nidsd_parser *parser, struct nidsd_mime *mime,
                            enum nidsd_file_state state, bool at_boundary);

/* urls.c */

void nidsd_mime_find_urls(struct nidsd_parser *parser, struct nidsd_mime *mime,
                          struct nidsd_slice text);
void nidsd_mime_end_urls(struct nidsd_parser *parser, struct nidsd_mime *mime);
