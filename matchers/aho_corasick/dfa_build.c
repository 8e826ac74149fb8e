/* Turns a trie into a table with a transition for every state and byte. */
#include <stdlib.h>

#include "base/bitset.h"
#include "matchers/aho_corasick/dfa.h"

/* A state of the trie and its failure state, by their numbers in the table. */
struct renumbered {
    uint32_t state, failure;
};

static bool needs_wide_states(const struct nidsd_ac_trie *trie)
{
    return trie->state_count > UINT16_MAX + 1;
}

static size_t column_size(const struct nidsd_ac_trie *trie)
{
    return trie->state_count * (needs_wide_states(trie) ? sizeof(uint32_t) : sizeof(uint16_t));
}

uint64_t nidsd_ac_dfa_table_size(const struct nidsd_ac_trie *trie)
{
    return (uint64_t)trie->class_count * column_size(trie);
}

static void set_cell(void *column, bool is_wide, size_t state, uint32_t next)
{
    if (is_wide)
        ((uint32_t *)column)[state] = next;
    else
        ((uint16_t *)column)[state] = next;
}

static void renumber(const struct nidsd_ac_dfa *dfa, const struct nidsd_ac_trie *trie,
                     struct renumbered *numbers)
{
    uint32_t plain = 0;
    uint32_t accepting = dfa->first_accepting;
    for (size_t i = 0; i < trie->state_count; i++) {
        numbers[i].state = nidsd_bit_test(trie->accepting, i) ? accepting++ : plain++;
        numbers[i].failure = numbers[trie->nodes[i].failure].state;
    }
}

static void write_edges(struct nidsd_ac_dfa *dfa, const struct nidsd_ac_trie *trie,
                        const struct renumbered *numbers)
{
    for (size_t i = 0; i < trie->state_count; i++) {
        uint32_t end = trie->nodes[i + 1].first_child;
        for (uint32_t child = trie->nodes[i].first_child; child < end; child++)
            set_cell(dfa->columns[trie->labels[child]], dfa->is_wide, numbers[i].state,
                     numbers[child].state);
    }
}

/* A state with no edge for the column's bytes goes where its failure state goes. */
static void complete_column(void *column, bool is_wide, const struct renumbered *numbers,
                            size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint32_t own = nidsd_ac_cell(column, is_wide, numbers[i].state);
        uint32_t inherited = nidsd_ac_cell(column, is_wide, numbers[i].failure);
        set_cell(column, is_wide, numbers[i].state, own ? own : inherited);
    }
}

struct nidsd_ac_dfa *nidsd_ac_dfa_new(struct nidsd_ac_trie *trie)
{
    size_t size = nidsd_ac_dfa_table_size(trie);
    struct nidsd_ac_dfa *dfa = malloc(sizeof(*dfa));
    uint8_t *table = calloc(trie->class_count, column_size(trie));
    struct renumbered *numbers = calloc(trie->state_count, sizeof(*numbers));
    if (!dfa || !table || !numbers) {
        free(dfa);
        free(table);
        free(numbers);
        return NULL;
    }
    *dfa = (struct nidsd_ac_dfa){
        .table = table,
        .is_wide = needs_wide_states(trie),
        .first_accepting = trie->state_count - trie->accepting_count,
        .longest = trie->longest,
        .groups = trie->groups,
        .outputs = trie->outputs,
        .memory = sizeof(*dfa) + size + trie->outputs.memory,
    };
    trie->outputs = (struct nidsd_ac_outputs){ 0 };
    for (size_t byte = 0; byte < NIDSD_COUNT_OF(dfa->columns); byte++)
        dfa->columns[byte] = table + trie->classes[byte] * column_size(trie);
    renumber(dfa, trie, numbers);
    write_edges(dfa, trie, numbers);
    for (size_t i = 1; i < trie->class_count; i++)
        complete_column(table + i * column_size(trie), dfa->is_wide, numbers, trie->state_count);
    free(numbers);
    return dfa;
}

void nidsd_ac_dfa_free(struct nidsd_ac_dfa *dfa)
{
    if (!dfa)
        return;
    free(dfa->table);
    nidsd_ac_outputs_release(&dfa->outputs);
    free(dfa);
}
