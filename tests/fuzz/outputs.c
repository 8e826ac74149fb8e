#include "tests/fuzz/outputs.h"

#include "output/format.h"
#include "output/zeek/render.h"
#include "proto/file.h"
#include "tests/fuzz/records.h"
#include "tests/support/fuzz.h"

enum {
    MOST_OUTPUTS = 8
};

struct fuzz_outputs {
    size_t count;
    struct output {
        const struct nidsd_format *format;
        struct nidsd_list_item section;
        void *instance;
    } items[MOST_OUTPUTS];
};

static void render_row(const struct nidsd_row *row)
{
    struct nidsd_zeek_sheet sheet;
    struct nidsd_json line = { 0 };
    if (!nidsd_zeek_sheet_init(&sheet, row->kind))
        return;
    nidsd_zeek_render_tsv(&sheet, row, &line);
    size_t tabs = 0;
    for (size_t i = 0; i + 1 < line.length; i++) {
        fuzz_require(line.data[i] == '\t' || (uint8_t)line.data[i] >= ' ');
        tabs += line.data[i] == '\t';
    }
    fuzz_require(tabs + 1 == sheet.count);
    nidsd_json_release(&line);
    nidsd_zeek_render_json(&sheet, row, &line);
    fuzz_check_json(nidsd_slice_of(line.data, line.length));
    nidsd_json_release(&line);
}

static bool hears(const struct nidsd_format *format, const struct nidsd_event *event)
{
    if (event->type == NIDSD_EVENT_ROW)
        return format->hears_notices && event->row->kind->id == NIDSD_ROW_NOTICE;
    return format->hears_packets == (event->type == NIDSD_EVENT_PACKET);
}

/* Each record gets a new buffer, all of whose spare room is hidden. */
static void render(const struct output *output, const struct nidsd_event *event)
{
    const struct nidsd_format *format = output->format;
    struct nidsd_json record = { 0 };
    uint32_t variant = 0;
    if (format->variant)
        format->variant(output->instance, event, &variant);
    if (format->write(output->instance, event, &record) && record.length) {
        struct nidsd_slice bytes = nidsd_slice_of(record.data, record.length);
        if (format == &nidsd_format_eve)
            fuzz_check_json(bytes);
        fuzz_read(bytes);
    }
    nidsd_json_release(&record);
}

void fuzz_outputs_hear(void *user, const struct nidsd_event *event)
{
    const struct fuzz_outputs *outputs = user;
    if (event->type == NIDSD_EVENT_ROW)
        render_row(event->row);
    if (event->type == NIDSD_EVENT_STORE)
        fuzz_read(nidsd_bytes_slice(&event->file->extras->held));
    for (size_t i = 0; i < outputs->count; i++) {
        if (hears(outputs->items[i].format, event))
            render(&outputs->items[i], event);
    }
}

struct fuzz_outputs *fuzz_outputs_new(void)
{
    return calloc(1, sizeof(struct fuzz_outputs));
}

/* A format that cannot work without its store or its destination is left out. */
static void choose_formats(struct fuzz_outputs *outputs, const struct nidsd_settings *settings)
{
    outputs->items[outputs->count++] =
        (struct output){ &nidsd_format_pcap, { settings, .prefix = NIDSD_PACKET_LOG } };
    struct nidsd_list list = nidsd_list_of_outputs(settings);
    struct nidsd_list_item section;
    while (outputs->count < MOST_OUTPUTS && nidsd_list_next(&list, &section)) {
        const struct nidsd_format *format = nidsd_format_for(&section);
        if (format && !format->attach && !format->meet)
            outputs->items[outputs->count++] = (struct output){ format, section };
    }
}

bool fuzz_outputs_open(struct fuzz_outputs *outputs, const struct nidsd_settings *settings,
                       const struct nidsd_ruleset *ruleset, struct nidsd_worker *worker,
                       struct nidsd_error *err)
{
    choose_formats(outputs, settings);
    for (struct output *item = outputs->items; item < outputs->items + outputs->count; item++) {
        item->instance = item->format->open(&item->section, ruleset, worker, err);
        if (!item->instance)
            return false;
    }
    return true;
}

void fuzz_outputs_free(struct fuzz_outputs *outputs)
{
    for (struct output *item = outputs->items; item < outputs->items + outputs->count; item++) {
        if (item->instance && item->format->close)
            item->format->close(item->instance);
    }
    free(outputs);
}
