#include "rows/notice.h"

#include "rows/cell_text.h"
#include "rows/maker.h"
#include "rows/phrase.h"

static const struct nidsd_column columns[] = {
    NIDSD_COMMON_COLUMNS,
    [NIDSD_NOTICE_FUID] = { "fuid", NIDSD_CELL_STRING },
    [NIDSD_NOTICE_FILE_MIME_TYPE] = { "file_mime_type", NIDSD_CELL_STRING },
    [NIDSD_NOTICE_FILE_DESC] = { "file_desc", NIDSD_CELL_STRING },
    [NIDSD_NOTICE_PROTO] = { "proto", NIDSD_CELL_ENUM },
    [NIDSD_NOTICE_NOTE] = { "note", NIDSD_CELL_ENUM },
    [NIDSD_NOTICE_MSG] = { "msg", NIDSD_CELL_STRING },
    [NIDSD_NOTICE_SUB] = { "sub", NIDSD_CELL_STRING },
    [NIDSD_NOTICE_SRC] = { "src", NIDSD_CELL_ADDR },
    [NIDSD_NOTICE_DST] = { "dst", NIDSD_CELL_ADDR },
    [NIDSD_NOTICE_P] = { "p", NIDSD_CELL_PORT },
    [NIDSD_NOTICE_N] = { "n", NIDSD_CELL_COUNT },
    [NIDSD_NOTICE_PEER_DESCR] = { "peer_descr", NIDSD_CELL_STRING },
    [NIDSD_NOTICE_ACTIONS] = { "actions", NIDSD_CELL_ENUM, NIDSD_SET },
    [NIDSD_NOTICE_EMAIL_DEST] = { "email_dest", NIDSD_CELL_STRING, NIDSD_SET },
    [NIDSD_NOTICE_SUPPRESS_FOR] = { "suppress_for", NIDSD_CELL_INTERVAL },
    [NIDSD_NOTICE_COUNTRY_CODE] = { "remote_location.country_code", NIDSD_CELL_STRING },
    [NIDSD_NOTICE_REGION] = { "remote_location.region", NIDSD_CELL_STRING },
    [NIDSD_NOTICE_CITY] = { "remote_location.city", NIDSD_CELL_STRING },
    [NIDSD_NOTICE_LATITUDE] = { "remote_location.latitude", NIDSD_CELL_DOUBLE },
    [NIDSD_NOTICE_LONGITUDE] = { "remote_location.longitude", NIDSD_CELL_DOUBLE },
    [NIDSD_NOTICE_EVIDENCE] = { "evidence", NIDSD_CELL_STRING, NIDSD_VECTOR },
};

const struct nidsd_row_maker nidsd_maker_notice = {
    .kind = { NIDSD_ROW_NOTICE, "notice", columns, NIDSD_COUNT_OF(columns) },
};

void nidsd_notice_start(struct nidsd_notice *notice, uint64_t time_ns,
                        const struct nidsd_flow *flow, struct nidsd_slice note)
{
    struct nidsd_row *row = &notice->row;
    notice->evidence = NULL;
    notice->evidence_count = 0;
    notice->action.text = nidsd_slice_text("Notice::ACTION_LOG");
    nidsd_row_start(row, &nidsd_maker_notice.kind, flow);
    nidsd_row_time(row, NIDSD_COLUMN_TS, time_ns);
    nidsd_row_bytes(row, NIDSD_NOTICE_NOTE, note);
    nidsd_row_list(row, NIDSD_NOTICE_ACTIONS, &notice->action, 1);
    nidsd_row_list(row, NIDSD_NOTICE_EMAIL_DEST, NULL, 0);
    if (!flow)
        return;
    struct nidsd_connection *connection = &notice->connection;
    nidsd_connection_of(flow, connection);
    nidsd_row_connection(row, NIDSD_COLUMN_UID, connection);
    nidsd_row_text(row, NIDSD_NOTICE_PROTO, connection->proto);
    nidsd_row_address(row, NIDSD_NOTICE_SRC, &connection->addresses[0]);
    nidsd_row_address(row, NIDSD_NOTICE_DST, &connection->addresses[1]);
    nidsd_row_count(row, NIDSD_NOTICE_P, connection->ports[1]);
}

static void add_value(struct nidsd_phrase *text, enum nidsd_cell_type type,
                      const struct nidsd_cell *cell)
{
    char value[NIDSD_CELL_TEXT_SIZE];
    if (nidsd_cell_is_text(type))
        nidsd_phrase_add(text, cell->text);
    else
        nidsd_phrase_add(text, nidsd_slice_of(value, nidsd_cell_text(value, type, cell) - value));
}

static struct nidsd_slice spell(const struct nidsd_evidence *item, struct nidsd_phrase text)
{
    bool is_list = item->column.shape != NIDSD_SINGLE;
    const struct nidsd_cell *values = is_list ? item->cell.list.items : &item->cell;
    size_t count = is_list ? item->cell.list.count : 1;
    nidsd_phrase_put(&text, item->column.name);
    nidsd_phrase_put(&text, "=");
    for (size_t i = 0; i < count; i++) {
        nidsd_phrase_put(&text, i ? " " : "");
        add_value(&text, item->column.type, &values[i]);
    }
    return nidsd_phrase_slice(&text);
}

void nidsd_notice_give_evidence(struct nidsd_notice *notice, const struct nidsd_evidence *items,
                                size_t count)
{
    notice->evidence = items;
    notice->evidence_count = nidsd_min(count, NIDSD_MOST_EVIDENCE);
    for (size_t i = 0; i < notice->evidence_count; i++) {
        struct nidsd_phrase room = { notice->texts[i], .room = NIDSD_EVIDENCE_TEXT_SIZE };
        notice->items[i].text = spell(&items[i], room);
    }
    nidsd_row_list_if_any(&notice->row, NIDSD_NOTICE_EVIDENCE, notice->items,
                          notice->evidence_count);
}
