#include "datasets/load.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

enum nidsd_entry_outcome nidsd_dataset_take(struct nidsd_dataset *set, struct nidsd_slice value,
                                            const struct nidsd_dataset_note *note,
                                            struct nidsd_error *cause)
{
    if (nidsd_dataset_add(set, value, note) != NIDSD_DATASET_FULL)
        return NIDSD_ENTRY_GOOD;
    if (set->memcap == UINT64_MAX)
        nidsd_error_memory(cause);
    else
        nidsd_error_set(cause, NIDSD_ERR_INVALID, "the set outgrows its memcap of %llu bytes",
                        (unsigned long long)set->memcap);
    return NIDSD_ENTRY_FATAL;
}

static enum nidsd_entry_outcome take_text(struct nidsd_dataset_loading *loading,
                                          struct nidsd_slice text,
                                          const struct nidsd_dataset_note *note,
                                          struct nidsd_error *cause)
{
    struct nidsd_slice value;
    if (!nidsd_value_parse(loading->set->type, text, loading->value_room, &value))
        return nidsd_entry_lacks(cause, nidsd_value_type_form(loading->set->type));
    return nidsd_dataset_take(loading->set, value, note, cause);
}

static enum nidsd_entry_outcome take_csv(void *loading, struct nidsd_slice line,
                                         struct nidsd_error *cause)
{
    uint8_t separator = nidsd_cell_separator(line);
    struct nidsd_slice text = nidsd_cell_next(&line, separator);
    struct nidsd_slice digits = nidsd_cell_next(&line, separator);
    uint64_t score = 0;
    if (line.length ||
        (digits.length && (!nidsd_text_unsigned(digits, 10, &score) || score > UINT16_MAX)))
        return nidsd_entry_lacks(cause, "a score from 0 to 65535 after the comma");
    return take_text(loading, text, &(struct nidsd_dataset_note){ digits.length != 0, score },
                     cause);
}

static enum nidsd_entry_outcome take_digest(void *loading, struct nidsd_slice line,
                                            struct nidsd_error *cause)
{
    size_t digits = 0;
    while (digits < line.length && nidsd_hex_value(line.data[digits]) >= 0)
        digits++;
    return take_text(loading, nidsd_slice_first(line, digits), NULL, cause);
}

bool nidsd_dataset_load(struct nidsd_dataset *set, const struct nidsd_dataset_layout *layout,
                        struct nidsd_source *source, struct nidsd_error *err)
{
    struct nidsd_dataset_loading *loading = malloc(sizeof(*loading));
    if (!loading)
        return nidsd_error_memory(err);
    loading->set = set;
    loading->layout = layout;
    nidsd_line_fn *take = layout->format == NIDSD_FORMAT_CSV ? take_csv : take_digest;
    bool loaded = nidsd_format_is_json(layout->format)
                      ? nidsd_dataset_load_json(loading, source, err)
                      : nidsd_source_lines(source, take, loading, err);
    free(loading);
    return loaded;
}
