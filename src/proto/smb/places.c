/* What only rows tell of a file: its share, and its name in UTF-8. Rules see names without NULs. */
#include "base/utf8.h"
#include "proto/smb/handles.h"

enum {
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    REPLACEMENT = 0xfffd,
};

static bool is_among(uint32_t unit, uint32_t surrogates)
{
    return unit >> SURROGATE_BITS == surrogates >> SURROGATE_BITS;
}

static uint32_t take_character(struct nidsd_cursor *cursor)
{
    uint32_t unit = nidsd_cursor_le16(cursor);
    if (!is_among(unit, HIGH_SURROGATES))
        return is_among(unit, LOW_SURROGATES) ? REPLACEMENT : unit;
    struct nidsd_cursor ahead = *cursor;
    uint32_t low = nidsd_cursor_le16(&ahead);
    if (!is_among(low, LOW_SURROGATES))
        return REPLACEMENT;
    *cursor = ahead;
    return 0x10000 + ((unit - HIGH_SURROGATES) << SURROGATE_BITS) + (low - LOW_SURROGATES);
}

/* A want of memory costs only a row's text, so it is not the parser's. */
static void keep(struct nidsd_parser *parser, struct nidsd_bytes *text, struct nidsd_slice bytes)
{
    nidsd_bytes_append(parser->pool, text, nidsd_slice_first(bytes, NIDSD_SMB_MAX_TEXT));
}

void nidsd_smb_note_name(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         struct nidsd_bytes *text, struct nidsd_slice wire)
{
    if (!parser->wanted.rows)
        return;
    if (message->header.version == 1 && !message->unicode) {
        keep(parser, text, nidsd_slice_split(&wire, 0));
        return;
    }
    uint8_t name[NIDSD_SMB_MAX_TEXT];
    size_t length = 0;
    struct nidsd_cursor cursor = nidsd_cursor_of(wire);
    while (length + NIDSD_UTF8_LONGEST <= sizeof(name)) {
        uint32_t character = take_character(&cursor);
        if (character == 0)
            break;
        length += nidsd_utf8_put(name + length, character);
    }
    keep(parser, text, nidsd_slice_of(name, length));
}

void nidsd_smb_note_share(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                          const struct nidsd_smb_handle *tree)
{
    if (!parser->wanted.rows || !tree)
        return;
    tx->share = tree->is_pipe      ? NIDSD_SMB_PIPES
                : tree->is_printer ? NIDSD_SMB_PRINTER
                                   : NIDSD_SMB_DISK;
    keep(parser, &tx->texts[NIDSD_SMB_PATH], nidsd_bytes_slice(&tree->utf8_name));
}

void nidsd_smb_note_file(struct nidsd_parser *parser, const struct nidsd_smb_message *message,
                         struct nidsd_smb_tx *tx, struct nidsd_slice name)
{
    if (!parser->wanted.rows)
        return;
    /* Not by nidsd_smb_handle_find(), which would change the order in which trees are forgotten. */
    const struct nidsd_smb_handle *tree = nidsd_smb_state(parser)->trees.first;
    while (tree && !nidsd_smb_same_key(tree->key, message->tree))
        tree = tree->next;
    tx->is_on_file = true;
    nidsd_smb_note_share(parser, tx, tree);
    nidsd_smb_note_name(parser, message, &tx->texts[NIDSD_SMB_UTF8_NAME], name);
}
