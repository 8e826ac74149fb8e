#include "tests/faults/library_scenario.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "datasets/datasets.h"
#include "engine/worker.h"
#include "script/scripts.h"

enum {
    MOST_FILES = 64,
    MOST_FRAMES = 4096,
    BURST = 32,
    PCAP_HEADER = 24,
};

struct file {
    const char *name;
    struct nidsd_slice text;
};

static struct file files[MOST_FILES];
static size_t file_count;
static struct nidsd_frame frames[MOST_FRAMES];
static size_t frame_count;
static struct outcome outcome;

static bool has_ending(const struct file *file, const char *ending)
{
    const char *dot = strrchr(file->name, '.');
    return dot && strcmp(dot, ending) == 0;
}

static void read_frames(struct nidsd_slice pcap)
{
    uint32_t header[4];
    pcap = nidsd_slice_after(pcap, PCAP_HEADER);
    for (; pcap.length >= sizeof(header) && frame_count < MOST_FRAMES; frame_count++) {
        memcpy(header, pcap.data, sizeof(header));
        frames[frame_count] = (struct nidsd_frame){
            .data = pcap.data + sizeof(header),
            .captured = header[2],
            .length = header[3],
            .time_ns = header[0] * NIDSD_NS_PER_SECOND + header[1] * UINT64_C(1000),
            .number = frame_count + 1,
            .link_type = 1,
        };
        pcap = nidsd_slice_after(pcap, sizeof(header) + header[2]);
    }
}

void scenario_read(char **paths, size_t count)
{
    for (; file_count < nidsd_min(count, MOST_FILES); file_count++) {
        FILE *in = fopen(paths[file_count], "rb");
        long size = in && fseek(in, 0, SEEK_END) == 0 ? ftell(in) : -1;
        char *text = size >= 0 && fseek(in, 0, SEEK_SET) == 0 ? malloc((size_t)size + 1) : NULL;
        if (!text)
            abort();
        struct file *file = &files[file_count];
        *file = (struct file){ paths[file_count],
                               nidsd_slice_of(text, fread(text, 1, (size_t)size, in)) };
        fclose(in);
        if (has_ending(file, ".pcap"))
            read_frames(file->text);
    }
}

static const struct file *find_file(const char *name)
{
    for (size_t i = 0; i < file_count; i++) {
        if (strcmp(files[i].name, name) == 0)
            return &files[i];
    }
    return NULL;
}

static void note(uint64_t number)
{
    outcome.digest = nidsd_hash_word(outcome.digest, number);
}

static bool note_bytes(void *user, const void *bytes, size_t length)
{
    outcome.digest = nidsd_hash_bytes(outcome.digest, nidsd_slice_of(bytes, length));
    return true;
}

/* Returns false. */
static bool hear_error(const struct nidsd_error *err)
{
    if (err->code == NIDSD_ERR_MEMORY && strstr(err->text, "memory"))
        outcome.was_told = true;
    else if (!outcome.flaw.text[0])
        nidsd_error_set(&outcome.flaw, err->code, "error %d: %s", err->code, err->text);
    return false;
}

/* The rules are sound, so none may be left out, whatever the message says. */
static void hear_line(void *user, enum nidsd_load_outcome what, const char *message)
{
    if (what != NIDSD_LOAD_WARNING && !outcome.flaw.text[0])
        nidsd_error_set(&outcome.flaw, NIDSD_ERR_INVALID, "left out: %s", message);
}

static bool read_data(void *user, enum nidsd_data_place place, const char *name,
                      const char *rules_name, nidsd_data_sink *sink, void *sink_user,
                      struct nidsd_error *err)
{
    const struct file *file = find_file(name);
    if (file)
        sink(sink_user, file->text.data, file->text.length);
    return file || place == NIDSD_DATA_STATE ||
           nidsd_error_set(err, NIDSD_ERR_SYSTEM, "no such file");
}

static void hear_event(void *user, const struct nidsd_event *event)
{
    note(event->type);
    note(nidsd_event_number(event, NIDSD_NUMBER_FRAME));
    note(nidsd_event_sid(event));
    outcome.alerts += event->type == NIDSD_EVENT_ALERT;
    if (event->type != NIDSD_EVENT_TRANSACTION)
        return;
    errno = 0;
    if (!nidsd_event_write_transaction(event, note_bytes, NULL))
        outcome.was_told |= errno == ENOMEM;
}

static void note_cell(enum nidsd_cell_type type, const struct nidsd_cell *cell)
{
    if (type == NIDSD_CELL_STRING || type == NIDSD_CELL_ENUM)
        note_bytes(NULL, cell->text.data, cell->text.length);
    else if (type == NIDSD_CELL_COUNT)
        note(cell->count);
}

static void hear_row(void *user, const struct nidsd_row *row)
{
    note(row->present);
    for (uint64_t present = row->present; present;) {
        unsigned at = nidsd_bit_pop(&present);
        const struct nidsd_column *column = &row->kind->columns[at];
        const struct nidsd_cell *cell = &row->cells[at];
        if (column->shape == NIDSD_SINGLE)
            note_cell(column->type, cell);
        for (size_t i = 0; column->shape != NIDSD_SINGLE && i < cell->list.count; i++)
            note_cell(column->type, &cell->list.items[i]);
    }
}

static struct nidsd_settings *make_settings(void)
{
    struct nidsd_settings *settings = nidsd_settings_new();
    outcome.was_told |= !settings;
    for (struct nidsd_slice rest = find_file("settings")->text; settings && rest.length;) {
        char line[256];
        snprintf(line, sizeof(line), "%.*s",
                 NIDSD_SLICE_ARGS(nidsd_slice_first(rest, nidsd_slice_find(rest, '\n'))));
        nidsd_slice_split(&rest, '\n');
        char *value = line;
        const char *key = strsep(&value, "=");
        struct nidsd_error err;
        if (!nidsd_settings_set(settings, key, value, &err)) {
            hear_error(&err);
            nidsd_settings_free(settings);
            return NULL;
        }
    }
    return settings;
}

static bool add_file(struct nidsd_ruleset *ruleset, const struct file *file,
                     struct nidsd_error *err)
{
    if (has_ending(file, ".lua"))
        return nidsd_datasets_start(ruleset->datasets, err) &&
               nidsd_scripts_add(ruleset->scripts, NIDSD_SCRIPT_POLICY, file->name, file->text,
                                 err);
    enum nidsd_text_kind kind = NIDSD_TEXT_RULES;
    if (strcmp(file->name, "classification.config") == 0)
        kind = NIDSD_TEXT_CLASSIFICATIONS;
    else if (strcmp(file->name, "reference.config") == 0)
        kind = NIDSD_TEXT_REFERENCES;
    else if (strcmp(file->name, "threshold.config") == 0)
        kind = NIDSD_TEXT_THRESHOLDS;
    else if (!has_ending(file, ".rules"))
        return true;
    return nidsd_ruleset_add(ruleset, kind, file->name, nidsd_slice_chars(file->text),
                             file->text.length, err);
}

static struct nidsd_ruleset *load(const struct nidsd_settings *settings,
                                  const struct nidsd_ruleset *predecessor)
{
    struct nidsd_error err;
    struct nidsd_ruleset *ruleset =
        predecessor ? nidsd_ruleset_new_successor(predecessor, settings, hear_line, NULL, &err)
                    : nidsd_ruleset_new(settings, hear_line, NULL, &err);
    bool ok = ruleset && nidsd_ruleset_read_data(ruleset, read_data, NULL, &err);
    for (size_t i = 0; ok && i < file_count; i++)
        ok = add_file(ruleset, &files[i], &err);
    if (ok && nidsd_ruleset_compile(ruleset, &err))
        return ruleset;
    hear_error(&err);
    nidsd_ruleset_free(ruleset);
    return NULL;
}

static struct nidsd_worker *make_worker(const struct nidsd_ruleset *ruleset)
{
    struct nidsd_error err;
    struct nidsd_worker *worker = nidsd_worker_new(ruleset, 1, hear_event, NULL, &err);
    if (!worker) {
        hear_error(&err);
        return NULL;
    }
    for (int type = NIDSD_EVENT_ALERT; type <= NIDSD_EVENT_FILE; type++)
        outcome.was_told |= !nidsd_worker_subscribe(worker, type, NULL);
    const struct nidsd_row_wishes wishes = { (1 << NIDSD_ROW_COUNT) - 1, NIDSD_FILE_MD5, hear_row };
    nidsd_worker_want_rows(worker, NIDSD_ROWS_FOR_OUTPUTS, &wishes);
    return worker;
}

static void inspect(struct nidsd_worker *worker, size_t first, size_t end)
{
    for (; first < end; first += BURST)
        nidsd_worker_inspect(worker, frames + first, nidsd_min(end - first, BURST));
}

/* Returns the rule set that the worker has afterwards. */
static struct nidsd_ruleset *reload(const struct nidsd_settings *settings,
                                    struct nidsd_ruleset *ruleset, struct nidsd_worker *worker)
{
    struct nidsd_error err;
    struct nidsd_ruleset *successor = load(settings, ruleset);
    if (!successor)
        return ruleset;
    struct nidsd_switchover *switchover = nidsd_switchover_new(worker, successor, &err);
    if (switchover)
        nidsd_switchover_commit(switchover);
    else
        hear_error(&err);
    nidsd_switchover_free(switchover);
    nidsd_ruleset_free(switchover ? ruleset : successor);
    return switchover ? successor : ruleset;
}

static void read_counters(const struct nidsd_worker *worker)
{
    static const char *const losses[] = { "memcap", "memory.", ".alloc", "script.faults",
                                          "detect.limit" };
    uint64_t accounted = 0;
    const char *name;
    for (size_t i = 0; (name = nidsd_counter_name(i)); i++) {
        uint64_t value = nidsd_worker_counter(worker, i);
        if (nidsd_slice_starts(nidsd_slice_text(name), "packets."))
            accounted += value;
        for (size_t loss = 0; loss < NIDSD_COUNT_OF(losses); loss++)
            outcome.losses += strstr(name, losses[loss]) ? value : 0;
    }
    outcome.ledger_adds_up = accounted == frame_count;
}

static void save(const struct nidsd_ruleset *ruleset)
{
    struct nidsd_error err;
    for (size_t i = 0; nidsd_ruleset_state(ruleset, i, NULL); i++) {
        if (!nidsd_ruleset_write_state(ruleset, i, note_bytes, NULL, &err))
            hear_error(&err);
    }
}

struct outcome scenario_run(void)
{
    outcome = (struct outcome){ .ledger_adds_up = true };
    struct nidsd_settings *settings = make_settings();
    struct nidsd_ruleset *ruleset = settings ? load(settings, NULL) : NULL;
    struct nidsd_worker *worker = ruleset ? make_worker(ruleset) : NULL;
    if (worker) {
        inspect(worker, 0, frame_count / 2);
        /* The rules are the same, so a reload that fails must change nothing. */
        bool was_told = outcome.was_told;
        ruleset = reload(settings, ruleset, worker);
        outcome.was_told = was_told;
        inspect(worker, frame_count / 2, frame_count);
        nidsd_worker_flush(worker);
        read_counters(worker);
        save(ruleset);
    }
    nidsd_worker_free(worker);
    nidsd_ruleset_free(ruleset);
    nidsd_settings_free(settings);
    return outcome;
}
