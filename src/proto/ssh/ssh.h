/* What the parts of the SSH preprocessor share. A connection is one transaction. */
#pragma once

#include "base/digest.h"
#include "proto/protocol.h"

enum nidsd_ssh_stage {
    NIDSD_SSH_IN_PROGRESS,
    NIDSD_SSH_BANNER_WAIT_EOL, /* the banner is too long, and has not ended yet */
    NIDSD_SSH_BANNER_DONE,
    NIDSD_SSH_FINISHED, /* both sides have sent NEWKEYS */
};

enum nidsd_ssh_field {
    NIDSD_SSH_FIELD_HASSH,
    NIDSD_SSH_FIELD_HASSH_STRING,
    NIDSD_SSH_FIELD_SERVER_HASSH,
    NIDSD_SSH_FIELD_SERVER_HASSH_STRING,
    NIDSD_SSH_FIELD_PROTO,
    NIDSD_SSH_FIELD_SOFTWARE,
    NIDSD_SSH_FIELD_PROTO_VERSION,
    NIDSD_SSH_FIELD_SOFTWARE_VERSION,
    NIDSD_SSH_FIELD_COUNT,
};

enum {
    NIDSD_SSH_HASSH_LENGTH = 2 * NIDSD_MD5_SIZE
};

/* The lists of a KEXINIT. The last three kinds have one for each direction. */
enum nidsd_ssh_list {
    NIDSD_SSH_EXCHANGES,
    NIDSD_SSH_HOST_KEYS,
    NIDSD_SSH_CIPHERS,
    NIDSD_SSH_MACS = NIDSD_SSH_CIPHERS + 2,
    NIDSD_SSH_COMPRESSIONS = NIDSD_SSH_MACS + 2,
    NIDSD_SSH_LIST_COUNT = NIDSD_SSH_COMPRESSIONS + 2,
};

/* What one peer has sent. */
struct nidsd_ssh_side {
    struct nidsd_bytes banner;     /* without its line's end */
    struct nidsd_bytes algorithms; /* the text that HASSH is the digest of */
    struct nidsd_bytes proposal;   /* only for rows: all its lists, as they were sent */
    uint32_t record_left;
    uint16_t preamble;  /* bytes of the lines before the banner */
    uint8_t message;    /* the code of the record that is being read */
    bool wants_message; /* its body is a KEXINIT or a host key that has yet to be read */
    bool encrypted;     /* it has sent NEWKEYS */
    bool lost;          /* a gap hid where the next record starts */
};

struct nidsd_ssh_tx {
    struct nidsd_tx head;
    struct nidsd_ssh_side sides[2];
    uint8_t host_key_md5[NIDSD_MD5_SIZE]; /* only for rows */
    bool has_host_key;
};

/* "SSH-proto-software comments". Both are empty until the banner is known to be valid. */
struct nidsd_ssh_banner {
    struct nidsd_slice proto;
    struct nidsd_slice software;
};

extern const struct nidsd_field nidsd_ssh_fields[NIDSD_SSH_FIELD_COUNT];

static inline struct nidsd_ssh_side *nidsd_ssh_side_of(struct nidsd_tx *tx,
                                                       enum nidsd_direction direction)
{
    return &((struct nidsd_ssh_tx *)tx)->sides[direction];
}

struct nidsd_ssh_banner nidsd_ssh_banner_of(struct nidsd_tx *tx, enum nidsd_direction direction);
struct nidsd_slice nidsd_ssh_list_of(const struct nidsd_ssh_side *side, enum nidsd_ssh_list list);
/* Whether the settings or a rule ask for HASSH. */
bool nidsd_ssh_uses_hassh(const struct nidsd_parser *parser);
/* False if the side has sent no KEXINIT. */
bool nidsd_ssh_hassh(const struct nidsd_ssh_side *side, char hash[NIDSD_SSH_HASSH_LENGTH]);

bool nidsd_ssh_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                        const struct nidsd_describe *how, struct nidsd_json *json);
