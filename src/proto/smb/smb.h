/* SMB 1, 2 and 3: what is kept about a flow, and its transactions. */
#pragma once

#include "proto/dcerpc/bindings.h"
#include "proto/file.h"

enum {
    NIDSD_SMB_DONE = 1, /* the only stage after the first */
    NIDSD_SMB_MAX_TEXT = 4096,
    NIDSD_SMB_GUID_SIZE = 16,
};

#define NIDSD_SMB_STATUS_PENDING 0x103U
#define NIDSD_SMB_STATUS_BUFFER_OVERFLOW 0x80000005U
#define NIDSD_SMB_STATUS_END_OF_FILE 0xc0000011U

enum nidsd_smb_event {
    NIDSD_SMB_INTERNAL_ERROR,
    NIDSD_SMB_MALFORMED_DATA,
    NIDSD_SMB_RECORD_OVERFLOW,
    NIDSD_SMB_MALFORMED_NTLMSSP_REQUEST,
    NIDSD_SMB_MALFORMED_NTLMSSP_RESPONSE,
    NIDSD_SMB_DUPLICATE_NEGOTIATE,
    NIDSD_SMB_MALFORMED_DIALECTS,
    NIDSD_SMB_FILE_OVERLAP,
    NIDSD_SMB_REQUEST_TO_CLIENT,
    NIDSD_SMB_RESPONSE_TO_SERVER,
    NIDSD_SMB_MAX_READ_TOO_LARGE,
    NIDSD_SMB_MAX_WRITE_TOO_LARGE,
    NIDSD_SMB_READ_REQUEST_TOO_LARGE,
    NIDSD_SMB_READ_RESPONSE_TOO_LARGE,
    NIDSD_SMB_READ_QUEUE_SIZE,
    NIDSD_SMB_READ_QUEUE_COUNT,
    NIDSD_SMB_WRITE_TOO_LARGE,
    NIDSD_SMB_WRITE_QUEUE_SIZE,
    NIDSD_SMB_WRITE_QUEUE_COUNT,
    NIDSD_SMB_UNUSUAL_NTLMSSP_ORDER,
    NIDSD_SMB_TOO_MANY_TRANSACTIONS,
};

enum nidsd_smb_field {
    NIDSD_SMB_FIELD_SHARE = NIDSD_FILE_FIELD_COUNT,
    NIDSD_SMB_FIELD_PIPE,
    NIDSD_SMB_FIELD_USER,
    NIDSD_SMB_FIELD_DOMAIN,
    NIDSD_SMB_FIELD_VERSION,
    NIDSD_SMB_FIELD_IFACE,
    NIDSD_SMB_FIELD_OPNUM,
    NIDSD_SMB_FIELD_STUB,
    NIDSD_SMB_FIELD_BARE_STUB,
    NIDSD_SMB_FIELD_BYTE_ORDER,
    NIDSD_SMB_FIELD_COUNT,
};

/* In the order of the words of the log's "types". */
enum nidsd_smb_kind {
    NIDSD_SMB_GENERIC,
    NIDSD_SMB_NEGOTIATE,
    NIDSD_SMB_SESSION_SETUP,
    NIDSD_SMB_TREE_CONNECT,
    NIDSD_SMB_CREATE,
    NIDSD_SMB_FILE,
    NIDSD_SMB_DCERPC,
    NIDSD_SMB_IOCTL,
    NIDSD_SMB_RENAME,
    NIDSD_SMB_DISPOSITION,
};

/* SMB 2's file ID; or zero and SMB 1's; or a session and a tree. */
struct nidsd_smb_key {
    uint64_t first;
    uint64_t second;
};

struct nidsd_smb_header {
    uint64_t message_id; /* in SMB 1, the process and multiplex IDs */
    uint64_t session;
    uint32_t tree;
    uint32_t status;
    uint16_t command;
    uint8_t version; /* 1 or 2 */
    bool dos_status; /* a class and a code instead of an NTSTATUS */
};

/* Places in a transaction's "texts". The kinds reuse them. */
enum nidsd_smb_text {
    NIDSD_SMB_NAME = 0,     /* of a file or share */
    NIDSD_SMB_DIALECTS = 0, /* each ends with a NUL */
    NIDSD_SMB_USER = 0,
    NIDSD_SMB_REALM = 0,
    NIDSD_SMB_NEW_NAME = 1,
    NIDSD_SMB_SHARE = 1,
    NIDSD_SMB_DOMAIN = 1,
    NIDSD_SMB_SERVICE_NAMES = 1, /* each ends with a NUL */
    NIDSD_SMB_HOST = 2,
    NIDSD_SMB_NATIVE_OS = 3, /* these three have a place for each direction */
    NIDSD_SMB_SERVICE = 3,
    NIDSD_SMB_NATIVE_LM = 5,
    /* Only for rows. */
    NIDSD_SMB_PATH = 2, /* of a file's share, or of a call's pipe */
    NIDSD_SMB_UTF8_NAME = 5,
    NIDSD_SMB_UTF8_NEW_NAME = 6,
    NIDSD_SMB_TEXT_COUNT = 7,
};

enum nidsd_smb_share {
    NIDSD_SMB_DISK,
    NIDSD_SMB_PIPES,
    NIDSD_SMB_PRINTER,
};

/* What is read from, or written to, one open file. */
struct nidsd_smb_transfer {
    struct nidsd_smb_handle *handle; /* NULL once it has ended */
    struct nidsd_file *file;
    uint64_t next;                   /* the offset of the first byte that the file lacks */
    struct nidsd_smb_chunk *queue;   /* of what came early, by offset */
    struct nidsd_smb_chunk *growing; /* the one that the current payload goes to, if any */
    uint64_t queued_bytes;
    uint32_t queued_chunks;
    uint8_t direction;
    bool at_end;              /* a read has found the end of the file */
    struct nidsd_body strays; /* bytes that came out of order or again, for file.data */
};

struct nidsd_smb_stub {
    struct nidsd_bytes bytes;
    uint32_t shown; /* how much rules see while it is unfinished */
};

/* Where one fragment of a request says that the call goes. */
struct nidsd_smb_target {
    struct nidsd_dcerpc_interface interface;
    uint16_t opnum;
    bool has_interface;
};

/* A DCERPC PDU and its answer, with all their fragments. The arrays are by direction. */
struct nidsd_smb_call {
    struct nidsd_smb_stub stubs[2];
    struct nidsd_smb_stub bare_stubs[2];
    struct nidsd_dcerpc_bindings offers; /* of a bind */
    struct nidsd_smb_target first;       /* some servers obey this fragment, and some the latest */
    struct nidsd_smb_target latest;
    uint64_t sizes[2];
    uint32_t fragments[2];
    uint32_t pipe; /* the handle's serial */
    uint32_t id;
    uint8_t types[2];
    bool seen[2];
    bool little_endian[2];
};

struct nidsd_smb_tx {
    struct nidsd_tx head;
    struct nidsd_smb_tx *older; /* among those that have not ended */
    struct nidsd_smb_tx *newer;
    struct nidsd_smb_header header; /* the request's, with the response's status */
    struct nidsd_smb_key key;
    uint8_t kind; /* enum nidsd_smb_kind */
    bool ended;
    bool has_key;
    bool has_status;
    bool only_events; /* it stands for no command, and is not logged */
    bool is_on_file;  /* these two only for rows: it opens, renames or deletes one */
    uint8_t share;    /* enum nidsd_smb_share */
    struct nidsd_bytes texts[NIDSD_SMB_TEXT_COUNT];
    union {
        struct {
            uint8_t guids[2][NIDSD_SMB_GUID_SIZE]; /* by direction */
            bool has_guid[2];
        } negotiate;
        struct {
            uint8_t version[8];
            bool has_version;
            bool has_ntlmssp;
            bool has_ticket;
            bool has_natives[2];
        } session;
        struct {
            uint8_t type; /* SMB 2's */
            bool is_pipe;
            bool is_printer;
            bool connected;
        } tree;
        struct {
            uint64_t times[4]; /* created, accessed, modified and changed, as FILETIMEs */
            uint64_t size;     /* in SMB 1, what is allocated */
            uint64_t end_of_file;
            uint32_t disposition;
            uint32_t options;
        } create;
        struct {
            bool deletes;
            bool by_path;
        } disposition;
        uint32_t function;
        struct nidsd_smb_transfer transfer;
        struct nidsd_smb_call call;
    };
};

/* An open file or pipe, or a connected tree. */
struct nidsd_smb_handle {
    struct nidsd_smb_handle *next;
    struct nidsd_smb_handle *previous;
    struct nidsd_smb_key key;
    struct nidsd_smb_key alias; /* how commands chained to its create name it; else the key */
    struct nidsd_bytes name;
    struct nidsd_bytes utf8_name;      /* only for rows */
    struct nidsd_smb_tx *transfers[2]; /* by direction */
    struct nidsd_smb_pipe *pipe;
    uint32_t serial;
    bool has_name;
    bool is_pipe; /* these two are of a tree */
    bool is_printer;
};

struct nidsd_smb_handles {
    struct nidsd_smb_handle *first; /* the latest used */
    struct nidsd_smb_handle *last;
    uint32_t count;
};

/* A request whose response will have data, but will not say of which file. */
struct nidsd_smb_read {
    uint64_t message_id;
    struct nidsd_smb_key key;
    struct nidsd_smb_key tree;
    uint64_t offset;
};

/* The data of a read, a write or a pipe's transaction, which is taken as it comes. */
struct nidsd_smb_payload {
    struct nidsd_smb_header header;
    struct nidsd_smb_key key;
    uint64_t offset; /* in the file */
    uint32_t left;
    bool to_pipe;
    bool may_queue;
};

/* Where one direction stands in its stream. */
struct nidsd_smb_reader {
    struct nidsd_smb_payload payload;
    struct nidsd_smb_key related_file; /* those of the previous command in a chain */
    struct nidsd_smb_key related_tree;
    uint32_t message_left; /* after its head */
    uint32_t record_left;  /* after that message */
    uint32_t gaps;
    uint32_t events; /* the flow's events that have been raised this way */
    bool lost;       /* it looks for the start of a record */
    bool has_begun;  /* it has read a record's header */
    bool framed;     /* the next message's frames are marked */
};

struct nidsd_smb_state {
    struct nidsd_smb_reader readers[2];
    struct nidsd_smb_tx *oldest; /* of the transactions that have not ended */
    struct nidsd_smb_tx *newest;
    struct nidsd_smb_handles files;
    struct nidsd_smb_handles trees;
    struct nidsd_bytes reads; /* of struct nidsd_smb_read, oldest first */
    struct nidsd_bytes dialect;
    uint32_t unfinished;
    uint32_t serial;
    uint32_t max_sizes[2]; /* of a write and a read, as negotiated; 0 if unknown */
    bool has_dialect;
    bool forgot_reads;
};

static inline struct nidsd_smb_state *nidsd_smb_state(const struct nidsd_parser *parser)
{
    return parser->app->own;
}

static inline struct nidsd_smb_reader *nidsd_smb_reader(const struct nidsd_parser *parser)
{
    return &nidsd_smb_state(parser)->readers[parser->direction];
}

static inline struct nidsd_slice nidsd_smb_text(const struct nidsd_smb_tx *tx, unsigned place)
{
    return nidsd_bytes_slice(&tx->texts[place]);
}

static inline bool nidsd_smb_same_key(struct nidsd_smb_key a, struct nidsd_smb_key b)
{
    return a.first == b.first && a.second == b.second;
}

/* Stands for the file that this message opens, whose ID the client cannot know yet. */
static inline struct nidsd_smb_key nidsd_smb_alias(uint64_t message_id)
{
    return (struct nidsd_smb_key){ UINT64_MAX, message_id };
}

/* transactions.c */

/* Its request has not ended yet. NULL for want of memory. */
struct nidsd_smb_tx *nidsd_smb_tx_new(struct nidsd_parser *parser,
                                      const struct nidsd_smb_header *header,
                                      enum nidsd_smb_kind kind);
/* The same for a request that is whole. */
struct nidsd_smb_tx *nidsd_smb_request(struct nidsd_parser *parser,
                                       const struct nidsd_smb_header *header,
                                       enum nidsd_smb_kind kind);
/* The transaction that waits for this response, or NULL. */
struct nidsd_smb_tx *nidsd_smb_request_of(struct nidsd_parser *parser,
                                          const struct nidsd_smb_header *response);
void nidsd_smb_set_status(struct nidsd_smb_tx *tx, const struct nidsd_smb_header *response);
void nidsd_smb_tx_end(struct nidsd_parser *parser, struct nidsd_smb_tx *tx);
void nidsd_smb_tx_release(struct nidsd_parser *parser, struct nidsd_tx *head);
/* For an event that belongs to no transaction. */
void nidsd_smb_flow_event(struct nidsd_parser *parser, enum nidsd_smb_event event);
/* A request that cannot be read is still logged, by its header. */
void nidsd_smb_malformed(struct nidsd_parser *parser, const struct nidsd_smb_header *header);
/* Appends the bytes without their NULs, which is how names in UTF-16 are read. */
void nidsd_smb_add_text(struct nidsd_parser *parser, struct nidsd_bytes *text,
                        struct nidsd_slice wire);
/* The same, with a NUL after them. */
void nidsd_smb_add_item(struct nidsd_parser *parser, struct nidsd_bytes *list,
                        struct nidsd_slice wire);
bool nidsd_smb_is_one_sided(const struct nidsd_parser *parser);

/* records.c */

enum nidsd_probe_result nidsd_smb_probe(const struct nidsd_probe *probe);
size_t nidsd_smb_parse(struct nidsd_parser *parser, struct nidsd_slice input);
void nidsd_smb_gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length);

/* fields.c and eve.c */

extern const struct nidsd_field nidsd_smb_fields[NIDSD_SMB_FIELD_COUNT];
bool nidsd_smb_describe(struct nidsd_parser *parser, struct nidsd_tx *head,
                        const struct nidsd_describe *how, struct nidsd_json *json);
void *nidsd_smb_log_options(const struct nidsd_settings *settings, const char *prefix,
                            struct nidsd_error *err);
