/* filemd5, filesha1 and filesha256: a file's digest, looked up in a list. */
#include <limits.h>
#include <stdio.h>

#include "datasets/datasets.h"
#include "ruleset/keywords/file.h"

struct digest_test {
    struct nidsd_dataset *list;
    enum nidsd_digest_kind kind;
    bool negated;
};

/* The digest of a part says nothing of the whole, either way. */
static bool digest_holds(const void *data, const struct nidsd_file *file)
{
    const struct digest_test *test = data;
    struct nidsd_slice digest = nidsd_file_digest(file, test->kind);
    return file->state == NIDSD_FILE_CLOSED && digest.length &&
           nidsd_dataset_find(test->list, digest, NULL) != test->negated;
}

/* Rules in one folder, or in one folder of an archive, share a list. No dataset has such a name. */
static const char *name_of_list(struct nidsd_draft *draft, const char *file)
{
    const char *rules = draft->rules->file;
    size_t folder = strlen(rules);
    while (folder && !strchr("/(", rules[folder - 1]))
        folder--;
    char name[2 * PATH_MAX];
    snprintf(name, sizeof(name), "%s,%s,%.*s", draft->keyword->names, file, (int)folder, rules);
    return nidsd_draft_text(draft, nidsd_slice_text(name));
}

static bool parse_digests(struct nidsd_draft *draft, struct nidsd_slice value)
{
    static const enum nidsd_value_type types[] = {
        [NIDSD_MD5] = NIDSD_TYPE_MD5,
        [NIDSD_SHA1] = NIDSD_TYPE_SHA1,
        [NIDSD_SHA256] = NIDSD_TYPE_SHA256,
    };
    struct digest_test test = { .kind = *(const int *)draft->keyword->argument };
    if (!nidsd_draft_file_direction(draft, &value))
        return false;
    test.negated = nidsd_value_negated(&value);
    nidsd_value_unquote(&value);
    if (value.length == 0 || value.length >= PATH_MAX)
        return nidsd_draft_bad_value(draft, value);

    struct nidsd_dataset_spec spec = nidsd_dataset_spec_empty();
    spec.type = types[test.kind];
    spec.layout.format = NIDSD_FORMAT_DIGESTS;
    spec.rules_name = draft->rules->file;
    spec.load = nidsd_draft_text(draft, value);
    spec.name = spec.load ? name_of_list(draft, spec.load) : NULL;
    const struct nidsd_declared_dataset *declared =
        spec.name ? nidsd_datasets_declare(draft->rules->datasets, &spec, draft->err) : NULL;
    if (!declared)
        return false;
    test.list = declared->set;
    return nidsd_draft_file_test(draft, 1U << test.kind, digest_holds, &test, sizeof(test));
}

const struct nidsd_keyword nidsd_keywords_file_digest[] = {
    { "filemd5", "Look a file's MD5 digest up in a list", "filemd5:bad.md5;", parse_digests,
      NIDSD_VALUE_REQUIRED, &(const int){ NIDSD_MD5 } },
    { "filesha1", "The same for SHA-1", "filesha1:bad.sha1;", parse_digests, NIDSD_VALUE_REQUIRED,
      &(const int){ NIDSD_SHA1 } },
    { "filesha256", "The same for SHA-256", "filesha256:!known.sha256;", parse_digests,
      NIDSD_VALUE_REQUIRED, &(const int){ NIDSD_SHA256 } },
    { 0 },
};
