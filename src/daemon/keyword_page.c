#include "daemon/keyword_page.h"

#include "ruleset/keyword.h"

static void print_code(const char *text, FILE *out)
{
    fputc('`', out);
    for (; *text; text++) {
        if (*text == '|')
            fputc('\\', out);
        fputc(*text, out);
    }
    fputc('`', out);
}

/* Each alias gets a row, as it may belong to other dialects than the first name. */
static void print_rows(const char *names, unsigned allowed, const char *help, const char *example,
                       FILE *out)
{
    struct nidsd_slice rest = nidsd_slice_text(names);
    while (rest.length) {
        struct nidsd_slice name = nidsd_slice_split(&rest, '|');
        unsigned dialects = nidsd_dialects_of_keyword(name) & allowed;
        fprintf(out, "| `%.*s` |", NIDSD_SLICE_ARGS(name));
        for (size_t dialect = 0; dialect < NIDSD_DIALECT_COUNT; dialect++)
            fputs(dialects >> dialect & 1 ? " yes |" : " |", out);
        fprintf(out, " %s | ", help);
        if (example)
            print_code(example, out);
        fputs(" |\n", out);
    }
}

static void print_heading(const char *title, const char *subject, FILE *out)
{
    fprintf(out, "\n## %s%s\n\n| Keyword |", title, subject);
    for (size_t dialect = 0; dialect < NIDSD_DIALECT_COUNT; dialect++)
        fprintf(out, " %s |", nidsd_dialect_names[dialect]);
    fputs(" Meaning | Example |\n|---|---|---|---|---|---|\n", out);
}

/* A word that Snort 3 gives another meaning has a row for each. */
static unsigned dialects_served(const struct nidsd_keyword *list, const char *names)
{
    if (list == nidsd_keywords_snort_http)
        return NIDSD_IN_SNORT3;
    for (const struct nidsd_keyword *other = nidsd_keywords_snort_http; other->names; other++) {
        if (strcmp(other->names, names) == 0)
            return NIDSD_IN_CLASSIC;
    }
    return NIDSD_IN_ALL;
}

void nidsd_print_keywords(FILE *out)
{
    fputs("# Keywords\n\n"
          "This page is the output of `nidsd --list-keywords`.\n\n"
          "The columns say which dialects have a keyword. [rules.md](rules.md) describes the rest\n"
          "of the language, and [from-snort.md](from-snort.md) how a rule's dialect is settled.\n",
          out);
    for (const struct nidsd_keyword_list *list = nidsd_keyword_lists; list->title; list++) {
        print_heading(list->title, "", out);
        for (const struct nidsd_keyword *keyword = list->keywords; keyword->names; keyword++)
            print_rows(keyword->names, dialects_served(list->keywords, keyword->names),
                       keyword->help, keyword->example, out);
    }
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        const struct nidsd_protocol *protocol = nidsd_protocols[app];
        if (protocol->field_count)
            print_heading("The fields of ", protocol->name, out);
        for (size_t i = 0; i < protocol->field_count; i++) {
            const struct nidsd_field *field = &protocol->fields[i];
            print_rows(field->names, NIDSD_IN_ALL, field->help,
                       field->syntax ? field->syntax->example : NULL, out);
        }
    }
}
