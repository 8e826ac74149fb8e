/* iprep and geoip: what is known of a packet's addresses. */
#include <stdio.h>

#include "base/text.h"
#include "datasets/datasets.h"
#include "ruleset/comparison.h"

/* In the order of their spellings. The first two index a tuple's addresses. */
enum side {
    SOURCE,
    DESTINATION,
    ANY,
    BOTH,
};

static const char side_names[] = "src|dst|any|both";

enum {
    LETTERS = 26
};

struct address_test {
    const struct nidsd_datasets *datasets;
    bool (*holds)(const struct address_test *test, const struct nidsd_tuple *tuple, enum side side);
    enum side side;
    bool negated;
    uint8_t category;
    struct nidsd_comparison score;
    uint32_t countries[LETTERS]; /* by first letter, a bit for each second */
};

static bool match_addresses(const void *data, struct nidsd_match *match)
{
    const struct address_test *test = data;
    const struct nidsd_tuple *tuple = &match->packet->tuple;
    if (!tuple->ip_version)
        return false;
    if (test->side == ANY)
        return test->holds(test, tuple, SOURCE) || test->holds(test, tuple, DESTINATION);
    if (test->side == BOTH)
        return test->holds(test, tuple, SOURCE) && test->holds(test, tuple, DESTINATION);
    return test->holds(test, tuple, test->side);
}

static int score_of(const struct address_test *test, const struct nidsd_tuple *tuple,
                    enum side side)
{
    return nidsd_reputation_score(&test->datasets->reputation, test->category,
                                  &tuple->addresses[side], tuple->ip_version);
}

static bool has_reputation(const struct address_test *test, const struct nidsd_tuple *tuple,
                           enum side side)
{
    int score = score_of(test, tuple, side);
    return (score >= 0 && nidsd_comparison_holds(&test->score, score)) != test->negated;
}

static bool parse_iprep(struct nidsd_draft *draft, struct nidsd_slice value)
{
    const struct nidsd_datasets *datasets = draft->rules->datasets;
    struct nidsd_slice rest = value;
    int side = nidsd_text_choice(nidsd_value_item(&rest), side_names);
    struct nidsd_slice name = nidsd_value_item(&rest);
    int presence = nidsd_text_choice(nidsd_slice_trim(rest), "isset|isnotset");
    int category = nidsd_reputation_category(&datasets->reputation, name);
    struct address_test test = {
        datasets, has_reputation, side, presence == 1, category, { .high = UINT64_MAX },
    };
    if (presence < 0 && !nidsd_comparison_parse_items(draft, &rest, UINT8_MAX, &test.score))
        return false;
    if (side < 0 || (presence < 0 && rest.length))
        return nidsd_draft_bad_value(draft, value);
    if (category < 0)
        return nidsd_draft_invalid(draft, "'%.*s' is no category of reputation-categories-file",
                                   NIDSD_SLICE_ARGS(name));
    return nidsd_draft_check(draft, NIDSD_SCOPE_TUPLE, match_addresses, &test, sizeof(test));
}

static bool is_country_code(struct nidsd_slice code)
{
    return code.length == 2 && nidsd_is_letter(code.data[0]) && nidsd_is_letter(code.data[1]);
}

static unsigned place_of(char letter)
{
    return nidsd_lower(letter) - 'a';
}

static bool country_of(const struct address_test *test, const struct nidsd_tuple *tuple,
                       enum side side, char code[2])
{
    const struct nidsd_datasets *datasets = test->datasets;
    size_t skipped = tuple->ip_version == 4 ? 12 : 0;
    return datasets->find_country(datasets->country_user, tuple->addresses[side].bytes + skipped,
                                  sizeof(struct nidsd_address) - skipped, code) &&
           is_country_code(nidsd_slice_of(code, 2));
}

/* An address of no country matches neither a list nor its negation. */
static bool is_in_countries(const struct address_test *test, const struct nidsd_tuple *tuple,
                            enum side side)
{
    char code[2];
    return country_of(test, tuple, side, code) &&
           (test->countries[place_of(code[0])] >> place_of(code[1]) & 1) != test->negated;
}

static bool parse_geoip(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_slice rest = value;
    nidsd_value_unquote(&rest);
    struct nidsd_slice after_side = rest;
    struct nidsd_slice word = nidsd_value_item(&after_side);
    int side =
        nidsd_slice_is_nocase(word, "dest") ? DESTINATION : nidsd_text_choice(word, side_names);
    struct address_test test = { draft->rules->datasets, is_in_countries, side < 0 ? ANY : side };
    rest = nidsd_slice_trim(side < 0 ? rest : after_side);
    test.negated = nidsd_value_negated(&rest);
    do {
        struct nidsd_slice code = nidsd_value_item(&rest);
        if (!is_country_code(code))
            return nidsd_draft_bad_value(draft, value);
        const char *letters = nidsd_slice_chars(code);
        test.countries[place_of(letters[0])] |= 1U << place_of(letters[1]);
    } while (rest.length);
    if (!test.datasets->find_country)
        return nidsd_draft_unsupported(draft, "it needs the setting geoip-database");
    /* Unlike iprep, Suricata tests it on every packet. */
    return nidsd_draft_check(draft, NIDSD_SCOPE_FLOW, match_addresses, &test, sizeof(test));
}

bool nidsd_check_address_fact(const struct nidsd_check *check, const struct nidsd_packet *packet,
                              unsigned side, char fact[NIDSD_ADDRESS_FACT_SIZE])
{
    const struct address_test *test = check->data;
    const struct nidsd_tuple *tuple = &packet->tuple;
    if (check->match != match_addresses || !tuple->ip_version ||
        (test->side < ANY && test->side != side))
        return false;
    char code[2];
    if (test->holds == is_in_countries && country_of(test, tuple, side, code))
        snprintf(fact, NIDSD_ADDRESS_FACT_SIZE, "is in %.2s", code);
    else if (test->holds == is_in_countries)
        snprintf(fact, NIDSD_ADDRESS_FACT_SIZE, "has no country in the database");
    else if (score_of(test, tuple, side) < 0)
        snprintf(fact, NIDSD_ADDRESS_FACT_SIZE, "has no score in that category");
    else
        snprintf(fact, NIDSD_ADDRESS_FACT_SIZE, "has the score %d", score_of(test, tuple, side));
    return true;
}

const struct nidsd_keyword nidsd_keywords_reputation[] = {
    { "iprep", "Test the score that an address has in a category", "iprep:dst,CnC,>,30;",
      parse_iprep },
    { "geoip", "Test the country of an address", "geoip:src,!DE,FR;", parse_geoip },
    { 0 },
};
