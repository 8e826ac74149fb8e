/* The report as JSON and as CSV. Both have the same rows: one for each matcher on each case. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "daemon/bench/render.h"

enum {
    FORMAT_VERSION = 1,
    COLUMN_COUNT = 24,
    LONGEST_TEXT = 4096,
};

struct cell {
    const char *name;
    enum {
        CELL_EMPTY,
        CELL_TEXT,
        CELL_BARE /* a number or a truth value */
    } kind;
    struct nidsd_slice text;
    char digits[32];
};

/* Its cells point into it, so it is filled in place. */
struct row {
    struct cell cells[COLUMN_COUNT];
    size_t count;
};

static void add_text(struct row *row, const char *name, struct nidsd_slice text)
{
    row->cells[row->count++] = (struct cell){ name, text.length ? CELL_TEXT : CELL_EMPTY, text };
}

static struct cell *add_bare(struct row *row, const char *name, bool known, const char *text)
{
    struct cell *cell = &row->cells[row->count++];
    *cell = (struct cell){ name, known ? CELL_BARE : CELL_EMPTY };
    snprintf(cell->digits, sizeof(cell->digits), "%s", text);
    cell->text = nidsd_slice_text(cell->digits);
    return cell;
}

static void add_count(struct row *row, const char *name, bool known, uint64_t count)
{
    char digits[NIDSD_DECIMAL_SIZE + 1];
    *nidsd_text_decimal(digits, count) = '\0';
    add_bare(row, name, known, digits);
}

static void add_real(struct row *row, const char *name, bool known, double value)
{
    char digits[32];
    snprintf(digits, sizeof(digits), "%.6g", value);
    add_bare(row, name, known, digits);
}

static void add_case(struct row *row, const struct nidsd_bench_report *report,
                     const struct nidsd_bench_case *bench_case)
{
    add_count(row, "patterns", true, bench_case->patterns);
    add_count(row, "generated_patterns", true, nidsd_bench_generated(report, bench_case));
    add_text(row, "data", nidsd_slice_text(nidsd_bench_data_names[bench_case->data]));
    add_text(row, "capture", nidsd_slice_text(bench_case->sample ? bench_case->sample->path : ""));
    add_count(row, "size", !bench_case->sample, bench_case->size);
    add_count(row, "packets", true, bench_case->packets);
    add_count(row, "bytes", true, bench_case->bytes);
}

static void add_checksum(struct row *row, bool known, uint64_t checksum)
{
    char digits[17];
    snprintf(digits, sizeof(digits), "%016" PRIx64, checksum);
    add_bare(row, "checksum", known, digits)->kind = known ? CELL_TEXT : CELL_EMPTY;
}

static void fill_row(struct row *row, const struct nidsd_bench_report *report,
                     const struct nidsd_bench_case *bench_case, size_t matcher)
{
    static const char *const checks[] = {
        [NIDSD_BENCH_FAILED] = "failed",
        [NIDSD_BENCH_UNCOMPARED] = "uncompared",
        [NIDSD_BENCH_SAME] = "same",
        [NIDSD_BENCH_DIFFERENT] = "different",
    };
    const struct nidsd_bench_result *result = &bench_case->results[matcher];
    bool ran = result->check != NIDSD_BENCH_FAILED;
    double ratio = nidsd_bench_ratio(report, bench_case, matcher);
    row->count = 0;
    add_case(row, report, bench_case);
    add_text(row, "matcher", nidsd_matcher_name(report->options->matchers[matcher]));
    add_text(row, "ran_as", ran ? nidsd_matcher_name(result->built_as) : nidsd_slice_text(""));
    add_real(row, "build_ms", ran, result->build_ms.median);
    add_real(row, "build_ms_min", ran, result->build_ms.low);
    add_real(row, "build_ms_max", ran, result->build_ms.high);
    add_count(row, "memory_bytes", ran, result->memory);
    add_real(row, "gbps", ran, result->gbps.median);
    add_real(row, "gbps_min", ran, result->gbps.low);
    add_real(row, "gbps_max", ran, result->gbps.high);
    add_real(row, "ns_per_packet", ran, ran ? nidsd_bench_ns_per_packet(bench_case, result) : 0);
    add_real(row, "vs_hyperscan", ratio > 0, ratio);
    add_count(row, "hits", ran, result->hits);
    add_checksum(row, ran, result->checksum);
    add_count(row, "packets_checked", ran, result->covered);
    add_bare(row, "cut_short", ran,
             nidsd_bench_is_cut_short(bench_case, result) ? "true" : "false");
    add_text(row, "check", nidsd_slice_text(checks[result->check]));
    add_text(row, "error", nidsd_slice_text(ran ? "" : result->error));
}

static void put_members(struct nidsd_json *json, const struct row *row)
{
    for (const struct cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        if (cell->kind == CELL_TEXT) {
            nidsd_json_bytes(json, cell->name, cell->text);
            continue;
        }
        struct nidsd_slice value = cell->kind == CELL_BARE ? cell->text : nidsd_slice_text("null");
        nidsd_json_key(json, cell->name);
        nidsd_json_raw(json, value.data, value.length);
        nidsd_json_raw(json, ",", 1);
    }
}

static struct nidsd_slice name_if_any(const struct nidsd_bench_report *report, int matcher)
{
    return matcher < 0 ? nidsd_slice_text("")
                       : nidsd_matcher_name(report->options->matchers[matcher]);
}

static void put_summary(struct nidsd_json *json, const struct nidsd_bench_report *report)
{
    const struct nidsd_bench_options *options = report->options;
    const char *buffers = options->all_literals ? "all" : "payload";
    bool differ = nidsd_bench_count_checks(report, NIDSD_BENCH_DIFFERENT);
    bool compared = nidsd_bench_count_checks(report, NIDSD_BENCH_SAME);
    struct nidsd_bench_advice advice = nidsd_bench_advise(report);
    struct row row = { 0 };
    add_count(&row, "format_version", true, FORMAT_VERSION);
    add_text(&row, "nidsd", nidsd_slice_text(nidsd_version()));
    add_text(&row, "processor", nidsd_slice_text(report->processor));
    add_text(&row, "literals", nidsd_slice_text(report->rule_literals ? buffers : "generated"));
    add_count(&row, "rule_literals", true, report->rule_literals);
    add_count(&row, "repeats", true, options->repeats);
    add_real(&row, "seconds", true, (double)options->time_ns / NIDSD_SECOND);
    add_bare(&row, "same_hits", differ || compared, differ ? "false" : "true");
    add_text(&row, "recommended", name_if_any(report, advice.best));
    add_text(&row, "runner_up", name_if_any(report, advice.runner_up));
    add_real(&row, "lead", advice.runner_up >= 0, advice.lead);
    add_bare(&row, "lead_within_spread", advice.runner_up >= 0, advice.is_close ? "true" : "false");
    put_members(json, &row);
}

bool nidsd_bench_write_json(const struct nidsd_bench_report *report, FILE *out)
{
    struct nidsd_json json = { 0 };
    nidsd_json_object(&json, NULL);
    put_summary(&json, report);
    nidsd_json_array(&json, "results");
    for (size_t i = 0; i < report->cases.count; i++) {
        for (size_t matcher = 0; matcher < report->options->matcher_count; matcher++) {
            struct row row;
            fill_row(&row, report, &report->cases.items[i], matcher);
            nidsd_json_object(&json, NULL);
            put_members(&json, &row);
            nidsd_json_end_object(&json);
        }
    }
    nidsd_json_end_array(&json);
    nidsd_json_end_record(&json);
    bool ok = !json.failed;
    if (ok)
        fwrite(json.data, 1, json.length, out);
    nidsd_json_release(&json);
    return ok;
}

static void put_csv_text(struct nidsd_slice text, FILE *out)
{
    char printable[LONGEST_TEXT];
    nidsd_text_printable(printable, sizeof(printable), text);
    fputc('"', out);
    if (strspn(printable, "=+-@")) /* a spreadsheet would take it for a formula */
        fputc('\'', out);
    for (const char *at = printable; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputc('"', out);
}

static void put_csv_row(const struct row *row, bool as_heading, FILE *out)
{
    for (size_t i = 0; i < row->count; i++) {
        const struct cell *cell = &row->cells[i];
        if (as_heading)
            fputs(cell->name, out);
        else if (cell->kind == CELL_TEXT)
            put_csv_text(cell->text, out);
        else if (cell->kind == CELL_BARE)
            fputs(cell->digits, out);
        fputc(i + 1 < row->count ? ',' : '\n', out);
    }
}

bool nidsd_bench_write_csv(const struct nidsd_bench_report *report, FILE *out)
{
    for (size_t i = 0; i < report->cases.count; i++) {
        for (size_t matcher = 0; matcher < report->options->matcher_count; matcher++) {
            struct row row;
            fill_row(&row, report, &report->cases.items[i], matcher);
            if (i == 0 && matcher == 0)
                put_csv_row(&row, true, out);
            put_csv_row(&row, false, out);
        }
    }
    return true;
}
