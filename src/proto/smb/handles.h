/* The trees, files and pipes that a flow has open, and the commands that both versions have. */
#pragma once

#include "proto/smb/message.h"

/* NULL if there is none. A handle is valid until the next one is added or dropped. */
struct nidsd_smb_handle *nidsd_smb_handle_find(struct nidsd_smb_handles *list,
                                               struct nidsd_smb_key key);
/* The open file with this key, which is added if it is not known. NULL for want of memory. */
struct nidsd_smb_handle *nidsd_smb_file_handle(struct nidsd_parser *parser,
                                               struct nidsd_smb_key key);
void nidsd_smb_handle_drop(struct nidsd_parser *parser, struct nidsd_smb_handles *list,
                           struct nidsd_smb_handle *handle);
/* Gives the transaction the file's key and name. */
void nidsd_smb_name_file(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                         struct nidsd_smb_key key);

/* The negotiation of this version, or with 0 of either, that waits for its response. */
struct nidsd_smb_tx *nidsd_smb_negotiation(struct nidsd_parser *parser, unsigned version);
void nidsd_smb_set_dialect(struct nidsd_parser *parser, struct nidsd_slice name);
void nidsd_smb_set_guid(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                        struct nidsd_slice guid);

void nidsd_smb_tree_connected(struct nidsd_parser *parser, const struct nidsd_smb_message *response,
                              struct nidsd_smb_tx *tx);
void nidsd_smb_tree_disconnected(struct nidsd_parser *parser,
                                 const struct nidsd_smb_message *response);

/* The name is as it was sent. NULL for want of memory. */
struct nidsd_smb_tx *nidsd_smb_open_request(struct nidsd_parser *parser,
                                            const struct nidsd_smb_message *message,
                                            enum nidsd_smb_kind kind, struct nidsd_slice name);
void nidsd_smb_create_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                              struct nidsd_slice name, uint32_t disposition, uint32_t options);
void nidsd_smb_opened(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                      struct nidsd_smb_key key);
/*
 * For the information that renames a file or marks it for deletion. The caller names the file.
 * NULL, with the cursor failed unless that is for want of memory.
 */
struct nidsd_smb_tx *nidsd_smb_set_info_request(struct nidsd_parser *parser,
                                                const struct nidsd_smb_message *message,
                                                bool renames, struct nidsd_cursor *info);
void nidsd_smb_close_request(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                             struct nidsd_smb_key key);
void nidsd_smb_close_response(struct nidsd_parser *parser, const struct nidsd_smb_message *response,
                              const struct nidsd_smb_tx *tx);

void nidsd_smb_read_note(struct nidsd_parser *parser, const struct nidsd_smb_message *request,
                         struct nidsd_smb_key key, uint64_t offset);
/* Looks for the note of a message's request, and takes it off the list if "is_last". */
bool nidsd_smb_read_find(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         bool is_last, struct nidsd_smb_read *read);

/* places.c: these do nothing unless rows are wanted. */

void nidsd_smb_note_name(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         struct nidsd_bytes *text, struct nidsd_slice wire);
/* The tree may be NULL. */
void nidsd_smb_note_share(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                          const struct nidsd_smb_handle *tree);
/* Both, for a request about a file. The name is empty if a handle stands for it. */
void nidsd_smb_note_file(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         struct nidsd_smb_tx *tx, struct nidsd_slice name);
