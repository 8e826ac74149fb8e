/* One SMB message, as the record layer hands it to the parser of its version. */
#pragma once

#include "proto/smb/smb.h"

enum {
    NIDSD_SMB1_HEADER_SIZE = 32,
    NIDSD_SMB2_HEADER_SIZE = 64,
};

enum nidsd_smb1_command {
    NIDSD_SMB1_OPEN = 0x02,
    NIDSD_SMB1_CREATE = 0x03,
    NIDSD_SMB1_CLOSE = 0x04,
    NIDSD_SMB1_DELETE = 0x06,
    NIDSD_SMB1_RENAME = 0x07,
    NIDSD_SMB1_READ = 0x0a,
    NIDSD_SMB1_WRITE = 0x0b,
    NIDSD_SMB1_CREATE_NEW = 0x0f,
    NIDSD_SMB1_LOCK_AND_READ = 0x13,
    NIDSD_SMB1_WRITE_AND_UNLOCK = 0x14,
    NIDSD_SMB1_LOCKING_ANDX = 0x24,
    NIDSD_SMB1_TRANS = 0x25,
    NIDSD_SMB1_TRANS_SECONDARY = 0x26,
    NIDSD_SMB1_WRITE_AND_CLOSE = 0x2c,
    NIDSD_SMB1_OPEN_ANDX = 0x2d,
    NIDSD_SMB1_READ_ANDX = 0x2e,
    NIDSD_SMB1_WRITE_ANDX = 0x2f,
    NIDSD_SMB1_TRANS2 = 0x32,
    NIDSD_SMB1_TRANS2_SECONDARY = 0x33,
    NIDSD_SMB1_TREE_DISCONNECT = 0x71,
    NIDSD_SMB1_NEGOTIATE = 0x72,
    NIDSD_SMB1_SESSION_SETUP_ANDX = 0x73,
    NIDSD_SMB1_LOGOFF_ANDX = 0x74,
    NIDSD_SMB1_TREE_CONNECT_ANDX = 0x75,
    NIDSD_SMB1_NT_TRANS_SECONDARY = 0xa1,
    NIDSD_SMB1_NT_CREATE_ANDX = 0xa2,
    NIDSD_SMB1_NT_CANCEL = 0xa4,
    NIDSD_SMB1_NO_COMMAND = 0xff,
};

enum nidsd_smb2_command {
    NIDSD_SMB2_NEGOTIATE,
    NIDSD_SMB2_SESSION_SETUP,
    NIDSD_SMB2_LOGOFF,
    NIDSD_SMB2_TREE_CONNECT,
    NIDSD_SMB2_TREE_DISCONNECT,
    NIDSD_SMB2_CREATE,
    NIDSD_SMB2_CLOSE,
    NIDSD_SMB2_FLUSH,
    NIDSD_SMB2_READ,
    NIDSD_SMB2_WRITE,
    NIDSD_SMB2_LOCK,
    NIDSD_SMB2_IOCTL,
    NIDSD_SMB2_CANCEL,
    NIDSD_SMB2_ECHO,
    NIDSD_SMB2_QUERY_DIRECTORY,
    NIDSD_SMB2_CHANGE_NOTIFY,
    NIDSD_SMB2_QUERY_INFO,
    NIDSD_SMB2_SET_INFO,
};

struct nidsd_smb_message {
    struct nidsd_smb_header header;
    struct nidsd_slice head; /* its first bytes, from the header on: all, unless it is long */
    uint32_t length;
    struct nidsd_smb_key tree;
    bool is_response;
    bool is_related; /* it goes on with the file of the command before */
    bool has_next;   /* a command is chained to it */
    bool unicode;
};

/* The parts of one SMB 1 command. */
struct nidsd_smb1_block {
    struct nidsd_cursor words; /* after those that chain commands */
    struct nidsd_cursor bytes; /* as far as the message's head goes */
    unsigned word_count;
};

static inline uint64_t nidsd_smb_le64(struct nidsd_cursor *cursor)
{
    uint64_t low = nidsd_cursor_le32(cursor);
    return low | (uint64_t)nidsd_cursor_le32(cursor) << 32;
}

/* The bytes at an offset from the header. Fails the cursor if they are not in the head. */
static inline struct nidsd_slice nidsd_smb_bytes_at(const struct nidsd_smb_message *message,
                                                    struct nidsd_cursor *cursor, size_t offset,
                                                    size_t length)
{
    struct nidsd_slice bytes = nidsd_slice_first(nidsd_slice_after(message->head, offset), length);
    cursor->failed |= bytes.length < length;
    return bytes;
}

/*
 * Each version has three steps. The first reads the header from a message's first bytes, and
 * shortens "length" if another message follows in the record. The second says from all that is
 * there how many bytes the third needs, which must not depend on how many more there are.
 */
void nidsd_smb1_read_header(struct nidsd_smb_message *message, struct nidsd_slice bytes);
size_t nidsd_smb1_head_size(const struct nidsd_smb_message *message, struct nidsd_slice bytes);
void nidsd_smb1_take(struct nidsd_parser *parser, struct nidsd_smb_message *message);

void nidsd_smb2_read_header(struct nidsd_smb_message *message, struct nidsd_slice bytes);
size_t nidsd_smb2_head_size(const struct nidsd_smb_message *message, struct nidsd_slice bytes);
void nidsd_smb2_take(struct nidsd_parser *parser, struct nidsd_smb_message *message);

/* The commands' own functions return false if the command is malformed. */

/* The file that a command names by this ID. */
struct nidsd_smb_key nidsd_smb1_file(struct nidsd_parser *parser,
                                     const struct nidsd_smb_message *message, uint16_t fid);

/* smb1_data.c: reads, writes and transactions. */
bool nidsd_smb1_read_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                             struct nidsd_smb1_block *block);
bool nidsd_smb1_read_response(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_smb1_block *block);
bool nidsd_smb1_write_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_smb1_block *block);
bool nidsd_smb1_trans_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_smb1_block *block);
bool nidsd_smb1_trans_secondary(struct nidsd_parser *parser,
                                const struct nidsd_smb_message *message,
                                struct nidsd_smb1_block *block);
bool nidsd_smb1_trans_response(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                               struct nidsd_smb1_block *block);
bool nidsd_smb1_trans2_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                               struct nidsd_smb1_block *block);

/* security.c: what a session setup request says of its user, in SPNEGO, NTLMSSP or Kerberos. */
void nidsd_smb_read_security(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                             struct nidsd_slice blob);
