/* Any bytes make one row with all its fields, in valid UTF-8, which reads back as those bytes. */
#include <jansson.h>
#include <stdlib.h>

#include "base/text.h"
#include "output/zeek/render.h"
#include "tests/support/fuzz.h"

static void check_field(struct nidsd_slice field, struct nidsd_slice original)
{
    fuzz_require(field.length && !nidsd_slice_is(field, "-"));
    if (nidsd_slice_is(field, "(empty)"))
        field.length = 0;
    size_t count = 0;
    for (size_t at = 0; at < field.length; at++, count++) {
        uint64_t byte = field.data[at];
        fuzz_require(byte >= ' ');
        if (byte == '\\' && field.data[++at] != '\\') {
            fuzz_require(nidsd_text_unsigned(nidsd_slice_of(field.data + at + 1, 2), 16, &byte));
            at += 2;
        }
        fuzz_require(count < original.length && original.data[count] == byte);
    }
    fuzz_require(count == original.length);
}

static void check_tsv(struct nidsd_slice line, struct nidsd_slice original)
{
    fuzz_require(line.data[0] != '#' && line.data[--line.length] == '\n');
    json_t *if_utf8 = json_stringn(nidsd_slice_chars(line), line.length);
    fuzz_require(if_utf8 != NULL);
    json_decref(if_utf8);
    check_field(nidsd_slice_split(&line, '\t'), original);
    check_field(nidsd_slice_split(&line, ','), original);
    check_field(line, original);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct nidsd_column columns[] = {
        { "one", NIDSD_CELL_STRING },
        { "two", NIDSD_CELL_STRING, NIDSD_VECTOR },
    };
    static const struct nidsd_row_kind kind = { NIDSD_ROW_CUSTOM, "test", columns, 2 };
    struct nidsd_slice text = nidsd_slice_of(data, size);
    struct nidsd_cell items[] = { { .text = text }, { .text = text } };
    struct nidsd_zeek_sheet sheet;
    struct nidsd_row row;
    nidsd_zeek_sheet_init(&sheet, &kind);
    nidsd_row_start(&row, &kind, NULL);
    nidsd_row_bytes(&row, 0, text);
    nidsd_row_list(&row, 1, items, 2);

    struct nidsd_json line = { 0 };
    nidsd_zeek_render_tsv(&sheet, &row, &line);
    check_tsv(nidsd_slice_of(line.data, line.length), text);
    line.length = 0;
    nidsd_zeek_render_json(&sheet, &row, &line);
    json_t *object = json_loadb(line.data, line.length, 0, NULL);
    fuzz_require(json_object_size(object) == 2 && !memchr(line.data, '\n', line.length - 1));
    json_decref(object);
    nidsd_json_release(&line);
    return 0;
}
