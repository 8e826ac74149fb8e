/* Seeds from what only the program reads: settings, requests, saved texts and earlier logs. */
#include "daemon/control/requests.h"
#include "daemon/monitor/scrape.h"
#include "daemon/rules/rule_archive.h"
#include "daemon/settings/yaml_loader.h"
#include "daemon/snort/import.h"
#include "daemon/text/encoding.h"
#include "output/destinations/appending.h"
#include "output/zeek/render.h"
#include "tests/fuzz/seeds/seed.h"

SEED_WRAP(nidsd_yaml_load_file);
SEED_WRAP(nidsd_yaml_load_text);
SEED_WRAP(nidsd_snort_read_conf);
SEED_WRAP(nidsd_snort_read_lua);
SEED_WRAP(nidsd_request_answer);
SEED_WRAP(nidsd_scrape_parse);
SEED_WRAP(nidsd_encoding_normalise);
SEED_WRAP(nidsd_rule_archive_read);
SEED_WRAP(nidsd_mend);
SEED_WRAP(nidsd_zeek_render_tsv);

bool wrap_nidsd_yaml_load_file(struct nidsd_settings *settings, const char *path,
                               struct nidsd_slice text, struct nidsd_error *err)
{
    seed_save("yaml", text);
    return real_nidsd_yaml_load_file(settings, path, text, err);
}

bool wrap_nidsd_yaml_load_text(struct nidsd_settings *settings, const char *name,
                               struct nidsd_slice text, struct nidsd_error *err)
{
    seed_save("yaml", text);
    return real_nidsd_yaml_load_text(settings, name, text, err);
}

static void save_snort_settings(const char *language, struct nidsd_slice text)
{
    struct seed seed = { 0 };
    seed_add_text(&seed, language);
    seed_add(&seed, text);
    seed_save("snort_settings", seed_slice(&seed));
}

bool wrap_nidsd_snort_read_conf(struct nidsd_snort_import *import, const char *name,
                                struct nidsd_slice text)
{
    save_snort_settings("2", text);
    return real_nidsd_snort_read_conf(import, name, text);
}

bool wrap_nidsd_snort_read_lua(struct nidsd_snort_import *import, struct nidsd_slice text)
{
    save_snort_settings("3", text);
    return real_nidsd_snort_read_lua(import, text);
}

void wrap_nidsd_request_answer(struct nidsd_call *call, struct nidsd_slice request)
{
    seed_save("requests", request);
    real_nidsd_request_answer(call, request);
}

struct nidsd_scrape wrap_nidsd_scrape_parse(struct nidsd_slice head)
{
    seed_save("requests", head);
    return real_nidsd_scrape_parse(head);
}

/* Most texts are plain ASCII, which the other harnesses get. */
bool wrap_nidsd_encoding_normalise(struct nidsd_json *text, size_t *raw_line,
                                   struct nidsd_error *err)
{
    for (size_t i = 0; seeds_are_wanted() && i < nidsd_min(text->length, SEED_SIZE); i++) {
        uint8_t byte = text->data[i];
        if (byte != '\n' && (byte < ' ' || byte > '~')) {
            seed_save("saved_files", nidsd_slice_of(text->data, text->length));
            break;
        }
    }
    return real_nidsd_encoding_normalise(text, raw_line, err);
}

bool wrap_nidsd_rule_archive_read(const char *path, struct nidsd_slice tar, size_t limit,
                                  nidsd_member_callback *callback, void *user,
                                  struct nidsd_error *err)
{
    seed_save("saved_files", tar);
    return real_nidsd_rule_archive_read(path, tar, limit, callback, user, err);
}

enum nidsd_mending wrap_nidsd_mend(int fd, const char *path, const struct nidsd_framing *framing)
{
    seed_save_file("mend", path);
    return real_nidsd_mend(fd, path, framing);
}

/* One text for each column and length. */
void wrap_nidsd_zeek_render_tsv(const struct nidsd_zeek_sheet *sheet, const struct nidsd_row *row,
                                struct nidsd_json *out)
{
    for (uint64_t present = seeds_are_wanted() ? row->present : 0; present;) {
        unsigned at = nidsd_bit_pop(&present);
        const struct nidsd_column *column = &row->kind->columns[at];
        if (column->type == NIDSD_CELL_STRING && column->shape == NIDSD_SINGLE)
            seed_save_as("zeek_row", at << 8 | row->cells[at].text.length % 16,
                         row->cells[at].text);
    }
    real_nidsd_zeek_render_tsv(sheet, row, out);
}
