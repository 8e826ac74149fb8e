/*
 * ac-bnfa and ac-bnfa-q: the trie itself, followed along its failure links. One automaton serves
 * all groups, at about ten bytes for a state.
 */
#include <stdlib.h>

#include "base/bitset.h"
#include "base/error.h"
#include "matchers/aho_corasick/trie.h"

extern const struct nidsd_matcher_ops nidsd_matcher_ac_bnfa, nidsd_matcher_ac_bnfa_q;

enum {
    STATES_PER_ROW = 256 /* so that the rows cost one byte for each state */
};

struct bnfa {
    struct nidsd_matcher head;
    struct nidsd_ac_node *nodes;
    uint8_t *labels;
    /*
     * The first states have the most children and the most visits. Each has a row that says which
     * child a byte leads to, counting from 1.
     */
    uint8_t (*rows)[256];
    uint32_t row_count;
    uint64_t *accepting;
    uint32_t *accepting_before; /* each word of those bits */
    uint64_t groups;
    struct nidsd_ac_outputs outputs;
};

static void free_matcher(struct nidsd_matcher *matcher)
{
    struct bnfa *bnfa = (struct bnfa *)matcher;
    free(bnfa->nodes);
    free(bnfa->labels);
    free(bnfa->rows);
    free(bnfa->accepting);
    free(bnfa->accepting_before);
    nidsd_ac_outputs_release(&bnfa->outputs);
    free(bnfa);
}

static void fill_rows(struct bnfa *bnfa)
{
    for (uint32_t state = 0; state < bnfa->row_count; state++) {
        uint32_t first = bnfa->nodes[state].first_child;
        for (uint32_t child = first; child < bnfa->nodes[state + 1].first_child; child++) {
            uint8_t label = bnfa->labels[child];
            bnfa->rows[state][label] = child - first + 1;
            if (nidsd_is_letter(label))
                bnfa->rows[state][label ^ 0x20] = child - first + 1;
        }
    }
}

static bool take_over(struct bnfa *bnfa, struct nidsd_ac_trie *trie)
{
    size_t states = trie->state_count;
    size_t words = NIDSD_BITSET_WORDS(states);
    bnfa->nodes = trie->nodes;
    bnfa->labels = trie->labels;
    bnfa->accepting = trie->accepting;
    bnfa->groups = trie->groups;
    bnfa->outputs = trie->outputs;
    *trie = (struct nidsd_ac_trie){ .members = trie->members };

    bnfa->row_count = 1 + states / STATES_PER_ROW;
    bnfa->rows = calloc(bnfa->row_count, sizeof(*bnfa->rows));
    bnfa->accepting_before = calloc(words, sizeof(*bnfa->accepting_before));
    if (!bnfa->rows || !bnfa->accepting_before)
        return false;
    fill_rows(bnfa);
    for (size_t i = 1; i < words; i++)
        bnfa->accepting_before[i] =
            bnfa->accepting_before[i - 1] + __builtin_popcountll(bnfa->accepting[i - 1]);
    bnfa->head.memory += (states + 1) * sizeof(*bnfa->nodes) + states * sizeof(*bnfa->labels) +
                         words * (sizeof(*bnfa->accepting) + sizeof(*bnfa->accepting_before)) +
                         bnfa->row_count * sizeof(*bnfa->rows) + bnfa->outputs.memory;
    return true;
}

static struct nidsd_matcher *build(const struct nidsd_matcher_ops *ops,
                                   const struct nidsd_pattern *patterns, size_t count,
                                   struct nidsd_error *err)
{
    struct bnfa *bnfa = malloc(sizeof(*bnfa));
    if (!bnfa) {
        nidsd_error_memory(err);
        return NULL;
    }
    *bnfa = (struct bnfa){ .head = { ops, sizeof(*bnfa) } };
    struct nidsd_ac_selection all = { patterns, count, UINT64_MAX, true, true };
    struct nidsd_ac_trie trie;
    bool ok =
        nidsd_ac_trie_measure(&trie, &all) && nidsd_ac_trie_grow(&trie) && take_over(bnfa, &trie);
    nidsd_ac_trie_release(&trie);
    if (ok)
        return &bnfa->head;
    free_matcher(&bnfa->head);
    nidsd_error_memory(err);
    return NULL;
}

static struct nidsd_matcher *build_direct(const struct nidsd_pattern *patterns, size_t count,
                                          struct nidsd_error *err)
{
    return build(&nidsd_matcher_ac_bnfa, patterns, count, err);
}

static struct nidsd_matcher *build_queued(const struct nidsd_pattern *patterns, size_t count,
                                          struct nidsd_error *err)
{
    return build(&nidsd_matcher_ac_bnfa_q, patterns, count, err);
}

/* A failure leads to a shallower state, so a scan follows no more of them than it reads bytes. */
static inline uint32_t next_state(const struct bnfa *bnfa, uint32_t state, uint8_t byte)
{
    for (; state >= bnfa->row_count; state = bnfa->nodes[state].failure) {
        uint32_t child = nidsd_ac_child(bnfa->nodes, bnfa->labels, state, nidsd_lower(byte));
        if (child)
            return child;
    }
    for (; state; state = bnfa->nodes[state].failure) {
        if (bnfa->rows[state][byte])
            return bnfa->nodes[state].first_child + bnfa->rows[state][byte] - 1;
    }
    return bnfa->rows[0][byte]; /* the root's children are the states from 1 */
}

static struct nidsd_ac_arrival arrival_at(const struct bnfa *bnfa, uint32_t state, size_t end)
{
    uint64_t earlier = bnfa->accepting[state / 64] & ((1ULL << state % 64) - 1);
    return (struct nidsd_ac_arrival){
        bnfa->accepting_before[state / 64] + __builtin_popcountll(earlier), end
    };
}

/* Inlined, so that each way of reporting gets a loop of its own. */
static inline __attribute__((always_inline)) void
walk(const struct bnfa *bnfa, const struct nidsd_ac_scan scan, bool is_queued)
{
    if (!(bnfa->groups & scan.group_bit))
        return;
    struct nidsd_ac_arrival queue[NIDSD_AC_QUEUE];
    uint32_t state = 0;
    for (size_t at = 0; at < scan.data.length;) {
        size_t queued = 0;
        for (; at < scan.data.length && queued < NIDSD_AC_QUEUE; at++) {
            state = next_state(bnfa, state, scan.data.data[at]);
            if (!nidsd_bit_test(bnfa->accepting, state))
                continue;
            if (is_queued)
                queue[queued++] = arrival_at(bnfa, state, at + 1);
            else
                nidsd_ac_report(&bnfa->outputs, &scan, arrival_at(bnfa, state, at + 1));
        }
        if (queued)
            nidsd_ac_report_queue(&bnfa->outputs, &scan, queue, queued);
    }
}

static void scan_direct(const struct nidsd_matcher *matcher, struct nidsd_scratch *scratch,
                        unsigned group, struct nidsd_slice data, nidsd_hit_callback *callback,
                        void *user)
{
    const struct nidsd_ac_scan scan = { data, 1ULL << group, callback, user };
    walk((const struct bnfa *)matcher, scan, false);
}

static void scan_queued(const struct nidsd_matcher *matcher, struct nidsd_scratch *scratch,
                        unsigned group, struct nidsd_slice data, nidsd_hit_callback *callback,
                        void *user)
{
    const struct nidsd_ac_scan scan = { data, 1ULL << group, callback, user };
    walk((const struct bnfa *)matcher, scan, true);
}

const struct nidsd_matcher_ops nidsd_matcher_ac_bnfa = {
    .names = "ac-bnfa|ac-bs",
    .build = build_direct,
    .free = free_matcher,
    .scan = scan_direct,
};

const struct nidsd_matcher_ops nidsd_matcher_ac_bnfa_q = {
    .names = "ac-bnfa-q",
    .build = build_queued,
    .free = free_matcher,
    .scan = scan_queued,
};
