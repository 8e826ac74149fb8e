/* A look-up is one probe of a hash table for each prefix length that its category uses. */
#include "datasets/reputation.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "datasets/load.h"

struct network {
    uint8_t category;
    uint8_t is_v6;
    uint8_t length;
    uint8_t prefix[sizeof(struct nidsd_address)];
};

/* The key is the network as far as its prefix goes. */
static struct nidsd_slice key_of(struct network *network, const struct nidsd_address *address)
{
    size_t size = (network->length + 7) / 8;
    memcpy(network->prefix, address->bytes + (network->is_v6 ? 0 : 12), size);
    if (network->length % 8)
        network->prefix[size - 1] &= 0xff << (8 - network->length % 8);
    return nidsd_slice_of(network, offsetof(struct network, prefix) + size);
}

static bool read_number(struct nidsd_slice text, uint64_t most, uint64_t *number)
{
    return nidsd_text_unsigned(nidsd_slice_trim(text), 10, number) && *number <= most;
}

static enum nidsd_entry_outcome take_category(void *user, struct nidsd_slice line,
                                              struct nidsd_error *cause)
{
    struct nidsd_reputation *reputation = user;
    uint64_t category;
    uint8_t separator = nidsd_cell_separator(line);
    bool numbered = read_number(nidsd_cell_next(&line, separator), NIDSD_CATEGORIES - 1, &category);
    struct nidsd_slice name = nidsd_cell_next(&line, separator);
    if (!numbered || name.length == 0)
        return nidsd_entry_lacks(cause, "NUMBER,NAME,DESCRIPTION with a number up to 255");
    if (reputation->names.count == NIDSD_CATEGORIES)
        return nidsd_entry_lacks(cause, "no more than 256 categories");
    uint32_t index = nidsd_map_intern(&reputation->names, name);
    if (index == NIDSD_MAP_NONE) {
        nidsd_error_memory(cause);
        return NIDSD_ENTRY_FATAL;
    }
    reputation->category_of_name[index] = category;
    return NIDSD_ENTRY_GOOD;
}

bool nidsd_reputation_load_categories(struct nidsd_reputation *reputation,
                                      struct nidsd_source *source, struct nidsd_error *err)
{
    return nidsd_source_lines(source, take_category, reputation, err);
}

static enum nidsd_entry_outcome take_score(void *user, struct nidsd_slice line,
                                           struct nidsd_error *cause)
{
    struct nidsd_reputation *reputation = user;
    uint8_t separator = nidsd_cell_separator(line);
    struct nidsd_slice suffix = nidsd_cell_next(&line, separator);
    bool is_host = nidsd_slice_find(suffix, '/') == suffix.length;
    struct nidsd_address address;
    unsigned version = nidsd_address_parse(nidsd_slice_split(&suffix, '/'), &address);
    uint64_t length = version == 4 ? 32 : 128;
    uint64_t category;
    uint64_t score;
    if (!version || (!is_host && !read_number(suffix, length, &length)))
        return nidsd_entry_lacks(cause, "an address or a network first");
    if (!read_number(nidsd_cell_next(&line, separator), NIDSD_CATEGORIES - 1, &category) ||
        !read_number(nidsd_cell_next(&line, separator), NIDSD_MAX_REPUTATION, &score))
        return nidsd_entry_lacks(cause, "ADDRESS,CATEGORY,SCORE with a score up to 127");

    struct network network = { category, version == 6, length };
    struct nidsd_slice key = key_of(&network, &address);
    /* As in Suricata, a host's last line counts, and a network's first. */
    if (is_host)
        nidsd_dataset_remove(reputation->scores, key);
    nidsd_prefix_lengths_add(&reputation->lengths[category][network.is_v6], length);
    return nidsd_dataset_take(reputation->scores, key, &(struct nidsd_dataset_note){ true, score },
                              cause);
}

bool nidsd_reputation_load_scores(struct nidsd_reputation *reputation, struct nidsd_source *source,
                                  struct nidsd_error *err)
{
    if (!reputation->scores)
        reputation->scores = nidsd_dataset_new(NIDSD_TYPE_STRING, reputation->seed);
    if (!reputation->lengths)
        reputation->lengths = calloc(NIDSD_CATEGORIES, sizeof(*reputation->lengths));
    if (!reputation->scores || !reputation->lengths)
        return nidsd_error_memory(err);
    return nidsd_source_lines(source, take_score, reputation, err);
}

void nidsd_reputation_release(struct nidsd_reputation *reputation)
{
    nidsd_map_release(&reputation->names);
    nidsd_dataset_free(reputation->scores);
    free(reputation->lengths);
}

int nidsd_reputation_category(const struct nidsd_reputation *reputation, struct nidsd_slice name)
{
    uint32_t index = nidsd_map_find(&reputation->names, name);
    return index == NIDSD_MAP_NONE ? -1 : reputation->category_of_name[index];
}

int nidsd_reputation_score(const struct nidsd_reputation *reputation, uint8_t category,
                           const struct nidsd_address *address, unsigned ip_version)
{
    if (!reputation->lengths)
        return -1;
    const struct nidsd_prefix_lengths *lengths = &reputation->lengths[category][ip_version == 6];
    for (size_t i = 0; i < lengths->count; i++) {
        struct network network = { category, ip_version == 6, lengths->items[i] };
        struct nidsd_dataset_note note;
        if (nidsd_dataset_find(reputation->scores, key_of(&network, address), &note))
            return note.score;
    }
    return -1;
}
