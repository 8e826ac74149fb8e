/* The "notice" record: what a script has found. Its values are spelled as in notice.log. */
#include "rows/notice.h"

#include "output/eve/eve.h"
#include "output/zeek/render.h"

static void write_address(const char *key, const struct nidsd_cell *cell, struct nidsd_json *json)
{
    char text[NIDSD_ADDRESS_TEXT_SIZE];
    size_t length = nidsd_address_text(text, &cell->address, nidsd_cell_ip_version(cell));
    nidsd_eve_plain(json, key, text, length);
}

/* Without a connection, the notice's own addresses go where EVE's readers look for them. */
static void write_ends(const struct nidsd_row *row, struct nidsd_json *json)
{
    if (row->flow) {
        struct nidsd_eve_ends ends;
        nidsd_eve_ends_of(&row->flow->tuple, false, &ends);
        nidsd_eve_addresses(&ends, json);
        nidsd_eve_protocol(row->flow->tuple.protocol, json);
        nidsd_json_number(json, "ip_v", row->flow->tuple.ip_version);
        return;
    }
    if (nidsd_row_has(row, NIDSD_NOTICE_SRC))
        write_address("src_ip", &row->cells[NIDSD_NOTICE_SRC], json);
    if (nidsd_row_has(row, NIDSD_NOTICE_DST))
        write_address("dest_ip", &row->cells[NIDSD_NOTICE_DST], json);
    if (nidsd_row_has(row, NIDSD_NOTICE_P))
        nidsd_json_number(json, "dest_port", row->cells[NIDSD_NOTICE_P].count);
}

/* The other columns are in the record's header or its evidence, or say nothing. */
static void write_columns(const struct nidsd_row *row, struct nidsd_json *json)
{
    static const uint8_t shown[] = {
        NIDSD_NOTICE_NOTE,
        NIDSD_NOTICE_MSG,
        NIDSD_NOTICE_SUB,
        NIDSD_NOTICE_SRC,
        NIDSD_NOTICE_DST,
        NIDSD_NOTICE_P,
        NIDSD_NOTICE_N,
        NIDSD_NOTICE_FUID,
        NIDSD_NOTICE_FILE_DESC,
        NIDSD_NOTICE_FILE_MIME_TYPE,
        NIDSD_NOTICE_SUPPRESS_FOR,
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(shown); i++) {
        const struct nidsd_column *column = &row->kind->columns[shown[i]];
        const struct nidsd_cell *cell = &row->cells[shown[i]];
        if (!nidsd_row_has(row, shown[i]))
            continue;
        if (column->type == NIDSD_CELL_ADDR) {
            write_address(column->name, cell, json);
        } else {
            nidsd_json_key(json, column->name);
            nidsd_zeek_render_value(column, cell, json);
        }
    }
}

static void write_evidence(const struct nidsd_notice *notice, struct nidsd_json *json)
{
    if (notice->evidence_count == 0)
        return;
    nidsd_json_object(json, "evidence");
    for (size_t i = 0; i < notice->evidence_count; i++) {
        const struct nidsd_evidence *item = &notice->evidence[i];
        nidsd_json_escaped_key(json, nidsd_slice_text(item->column.name));
        nidsd_zeek_render_value(&item->column, &item->cell, json);
    }
    nidsd_json_end_object(json);
}

bool nidsd_eve_notice(struct nidsd_eve *eve, const struct nidsd_event *event,
                      struct nidsd_json *json)
{
    const struct nidsd_row *row = event->row;
    nidsd_json_object(json, NULL);
    nidsd_eve_time(eve, "timestamp", row->cells[NIDSD_COLUMN_TS].time_ns, json);
    if (row->flow) {
        nidsd_eve_flow_ids(eve, row->flow, json);
        nidsd_eve_interface(eve, row->flow->interface, json);
    }
    nidsd_eve_word(json, "event_type", "notice");
    write_ends(row, json);
    nidsd_eve_community_id(eve, row->flow, json);
    nidsd_json_object(json, "notice");
    write_columns(row, json);
    write_evidence(nidsd_notice_of(row), json);
    nidsd_json_end_object(json);
    nidsd_eve_footer(eve, json);
    return true;
}
