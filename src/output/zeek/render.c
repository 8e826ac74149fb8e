#include "output/zeek/render.h"

#include <math.h>

#include "base/bitset.h"
#include "base/text.h"
#include "output/zeek/escape.h"
#include "rows/cell_text.h"

enum {
    LONGEST_NAME = 128,
    /* With quotes, brackets and a separator. It covers NIDSD_ZEEK_TEXT_EXTRA too. */
    CELL_ROOM = NIDSD_CELL_TEXT_SIZE + 8,
};

static bool is_plain_name(const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    size_t length = strspn(name, allowed);
    return length && length <= LONGEST_NAME && !name[length];
}

bool nidsd_zeek_sheet_init(struct nidsd_zeek_sheet *sheet, const struct nidsd_row_kind *kind)
{
    *sheet = (struct nidsd_zeek_sheet){ .count = kind->column_count - kind->unlogged_count };
    if (!is_plain_name(kind->name) || sheet->count == 0 || sheet->count > NIDSD_MAX_COLUMNS)
        return false;
    sheet->fixed_room = CELL_ROOM;
    for (size_t i = 0; i < sheet->count; i++) {
        const struct nidsd_column *column = &kind->columns[i];
        if (!is_plain_name(column->name))
            return false;
        struct nidsd_zeek_key *key = &sheet->keys[i];
        key->length = strlen(column->name);
        memcpy(key->start, column->name, nidsd_min(key->length, sizeof(key->start)));
        sheet->fixed_room += key->length + CELL_ROOM;
        sheet->written |= 1ULL << i;
        if (nidsd_cell_is_text(column->type) || column->shape != NIDSD_SINGLE)
            sheet->unsized |= 1ULL << i;
    }
    sheet->kind = kind;
    return true;
}

static void append(struct nidsd_json *out, const char *text)
{
    nidsd_json_raw(out, text, strlen(text));
}

void nidsd_zeek_render_columns(const struct nidsd_zeek_sheet *sheet, struct nidsd_json *out)
{
    static const char *const openings[] = {
        [NIDSD_SINGLE] = "\t",
        [NIDSD_SET] = "\tset[",
        [NIDSD_VECTOR] = "\tvector[",
    };
    const struct nidsd_column *columns = sheet->kind->columns;
    append(out, "#fields");
    for (size_t i = 0; i < sheet->count; i++) {
        append(out, "\t");
        append(out, columns[i].name);
    }
    append(out, "\n#types");
    for (size_t i = 0; i < sheet->count; i++) {
        append(out, openings[columns[i].shape]);
        append(out, nidsd_cell_type_names[columns[i].type]);
        append(out, columns[i].shape == NIDSD_SINGLE ? "" : "]");
    }
    nidsd_json_raw(out, "\n", sizeof("\n"));
}

/* What the cell may need beyond CELL_ROOM. */
static inline size_t extra_room(const struct nidsd_column *column, const struct nidsd_cell *cell)
{
    if (column->shape == NIDSD_SINGLE)
        return nidsd_cell_is_text(column->type) ? NIDSD_ZEEK_LONGEST_ESCAPE * cell->text.length : 0;
    size_t room = cell->list.count * CELL_ROOM;
    for (size_t i = 0; nidsd_cell_is_text(column->type) && i < cell->list.count; i++)
        room += NIDSD_ZEEK_LONGEST_ESCAPE * cell->list.items[i].text.length;
    return room;
}

/* Makes room for the whole line at once. NULL if there is none. */
static char *begin_line(const struct nidsd_zeek_sheet *sheet, const struct nidsd_row *row,
                        struct nidsd_json *out)
{
    size_t room = sheet->fixed_room;
    for (uint64_t rest = row->present & sheet->unsized; rest;) {
        size_t i = nidsd_bit_pop(&rest);
        room += extra_room(&sheet->kind->columns[i], &row->cells[i]);
    }
    return nidsd_json_reserve(out, room) ? out->data + out->length : NULL;
}

static inline char *put_count(char *out, uint64_t count)
{
    if (count >= 10)
        return nidsd_text_decimal(out, count);
    *out = (char)('0' + count);
    return out + 1;
}

static inline char *put_tsv_single(char *out, enum nidsd_cell_type type,
                                   const struct nidsd_cell *cell)
{
    if (nidsd_cell_is_text(type))
        return nidsd_zeek_put_field(out, cell->text);
    if (type == NIDSD_CELL_COUNT || type == NIDSD_CELL_PORT)
        return put_count(out, cell->count);
    return nidsd_cell_text(out, type, cell);
}

static char *put_tsv_list(char *out, enum nidsd_cell_type type, const struct nidsd_cell *cell)
{
    if (cell->list.count == 0)
        return nidsd_zeek_put_field(out, (struct nidsd_slice){ 0 });
    for (size_t i = 0; i < cell->list.count; i++) {
        const struct nidsd_cell *item = &cell->list.items[i];
        out = nidsd_cell_is_text(type) ? nidsd_zeek_put_element(out, item->text)
                                       : nidsd_cell_text(out, type, item);
        *out++ = ',';
    }
    return out - 1;
}

/* Readers would take such a line for a part of the header. */
static char *escape_first_byte(char *start, char *end)
{
    const size_t growth = strlen("\\x23") - 1;
    memmove(start + growth, start, end - start);
    nidsd_zeek_put_hex(start, '#');
    return end + growth;
}

void nidsd_zeek_render_tsv(const struct nidsd_zeek_sheet *sheet, const struct nidsd_row *row,
                           struct nidsd_json *out)
{
    char *start = begin_line(sheet, row, out);
    if (!start)
        return;
    char *end = start;
    const struct nidsd_column *columns = sheet->kind->columns;
    uint64_t present = row->present;
    for (size_t i = 0, count = sheet->count; i < count; i++, present >>= 1) {
        if (!(present & 1))
            *end++ = '-';
        else if (columns[i].shape == NIDSD_SINGLE)
            end = put_tsv_single(end, columns[i].type, &row->cells[i]);
        else
            end = put_tsv_list(end, columns[i].type, &row->cells[i]);
        *end++ = '\t';
    }
    end[-1] = '\n';
    if (*start == '#')
        end = escape_first_byte(start, end);
    out->length = end - out->data;
}

static inline char *put_word(char *out, const char *word)
{
    return mempcpy(out, word, strlen(word));
}

static inline char *put_json_single(char *out, enum nidsd_cell_type type,
                                    const struct nidsd_cell *cell)
{
    switch (type) {
    case NIDSD_CELL_STRING:
    case NIDSD_CELL_ENUM:
        return nidsd_zeek_put_json_string(out, cell->text);
    case NIDSD_CELL_COUNT:
    case NIDSD_CELL_PORT:
        return put_count(out, cell->count);
    case NIDSD_CELL_BOOL:
        return cell->truth ? put_word(out, "true") : put_word(out, "false");
    case NIDSD_CELL_ADDR:
        return put_word(nidsd_cell_text(put_word(out, "\""), type, cell), "\"");
    case NIDSD_CELL_DOUBLE:
        return isfinite(cell->real) ? nidsd_cell_text(out, type, cell) : put_word(out, "null");
    default:
        return nidsd_cell_text(out, type, cell);
    }
}

static char *put_json_list(char *out, enum nidsd_cell_type type, const struct nidsd_cell *cell)
{
    *out++ = '[';
    for (size_t i = 0; i < cell->list.count; i++) {
        if (i)
            *out++ = ',';
        out = put_json_single(out, type, &cell->list.items[i]);
    }
    *out++ = ']';
    return out;
}

static inline char *put_json(char *out, const struct nidsd_column *column,
                             const struct nidsd_cell *cell)
{
    out = column->shape == NIDSD_SINGLE ? put_json_single(out, column->type, cell)
                                        : put_json_list(out, column->type, cell);
    *out++ = ',';
    return out;
}

static inline char *put_key(char *out, const struct nidsd_zeek_key *key,
                            const struct nidsd_column *column)
{
    *out++ = '"';
    if (key->length <= sizeof(key->start))
        memcpy(out, key, sizeof(*key));
    else
        memcpy(out, column->name, key->length);
    return put_word(out + key->length, "\":");
}

void nidsd_zeek_render_json(const struct nidsd_zeek_sheet *sheet, const struct nidsd_row *row,
                            struct nidsd_json *out)
{
    char *end = begin_line(sheet, row, out);
    if (!end)
        return;
    *end++ = '{';
    for (uint64_t rest = row->present & sheet->written; rest;) {
        size_t i = nidsd_bit_pop(&rest);
        const struct nidsd_column *column = &sheet->kind->columns[i];
        end = put_json(put_key(end, &sheet->keys[i], column), column, &row->cells[i]);
    }
    end -= end[-1] == ',';
    out->length = put_word(end, "}\n") - out->data;
}

void nidsd_zeek_render_value(const struct nidsd_column *column, const struct nidsd_cell *cell,
                             struct nidsd_json *out)
{
    if (nidsd_json_reserve(out, CELL_ROOM + extra_room(column, cell)))
        out->length = put_json(out->data + out->length, column, cell) - out->data;
}
