/*
 * Uses a matcher alone: prints LINE:COLUMN:WORD wherever standard input has a word, in either case.
 *
 *     cc find_words.c -o find_words $(pkg-config --cflags --libs nidsd)
 *     ./find_words root daemon </etc/passwd
 */
#include <nidsd/nidsd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GROUP = 0
};

struct search {
    char **words;
    size_t line_number;
};

static void print_hit(void *user, uint32_t pattern, size_t end)
{
    const struct search *search = user;
    const char *word = search->words[pattern];
    printf("%zu:%zu:%s\n", search->line_number, end - strlen(word) + 1, word);
}

static void fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static struct nidsd_matcher *compile(char **words, size_t count)
{
    struct nidsd_pattern *patterns = calloc(count, sizeof(*patterns));
    if (!patterns)
        fail("out of memory");
    for (size_t i = 0; i < count; i++) {
        patterns[i].bytes = (const uint8_t *)words[i];
        patterns[i].length = (uint32_t)strlen(words[i]);
        patterns[i].flags = NIDSD_PATTERN_NOCASE;
        patterns[i].groups = UINT64_C(1) << GROUP;
    }
    struct nidsd_error err;
    struct nidsd_matcher *matcher = nidsd_matcher_new("auto", patterns, count, &err);
    if (!matcher)
        fail(err.text);
    free(patterns);
    return matcher;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        fail("usage: find_words WORD... <TEXT");
    struct search search = { .words = argv + 1 };
    struct nidsd_error err;
    struct nidsd_matcher *matcher = compile(search.words, argc - 1);
    struct nidsd_scanner *scanner = nidsd_scanner_new(matcher, &err);
    if (!scanner)
        fail(err.text);

    char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    while ((length = getline(&line, &capacity, stdin)) > 0) {
        search.line_number++;
        nidsd_scanner_scan(scanner, GROUP, line, (uint32_t)length, print_hit, &search);
    }
    free(line);
    nidsd_scanner_free(scanner);
    nidsd_matcher_free(matcher);
    return 0;
}
