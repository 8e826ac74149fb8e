/* The table of kinds, and the columns that name a connection. */
#include "rows/maker.h"

const char *const nidsd_cell_type_names[] = {
    [NIDSD_CELL_BOOL] = "bool",     [NIDSD_CELL_COUNT] = "count",
    [NIDSD_CELL_INT] = "int",       [NIDSD_CELL_DOUBLE] = "double",
    [NIDSD_CELL_TIME] = "time",     [NIDSD_CELL_INTERVAL] = "interval",
    [NIDSD_CELL_STRING] = "string", [NIDSD_CELL_ENUM] = "enum",
    [NIDSD_CELL_ADDR] = "addr",     [NIDSD_CELL_PORT] = "port",
};

#define X(id, name) &nidsd_maker_##name,
const struct nidsd_row_maker *const nidsd_makers[] = { NIDSD_ROW_KINDS(X) };
#undef X

const struct nidsd_row_kind *nidsd_row_kind(enum nidsd_row_id id)
{
    return &nidsd_makers[id]->kind;
}

const struct nidsd_row_kind *nidsd_row_kind_find(struct nidsd_slice name)
{
    for (size_t id = 0; id < NIDSD_ROW_COUNT; id++) {
        if (nidsd_slice_is(name, nidsd_row_kind(id)->name))
            return nidsd_row_kind(id);
    }
    return NULL;
}

int nidsd_row_column_find(const struct nidsd_row_kind *kind, struct nidsd_slice name)
{
    for (size_t column = 0; column < kind->column_count; column++) {
        if (nidsd_slice_is(name, kind->columns[column].name))
            return (int)column;
    }
    return -1;
}

void nidsd_connection_of(const struct nidsd_flow *flow, struct nidsd_connection *connection)
{
    connection->uid = nidsd_flow_uid(flow);
    nidsd_connection_ends_of(flow, connection);
}

void nidsd_connection_ends_of(const struct nidsd_flow *flow, struct nidsd_connection *connection)
{
    const struct nidsd_tuple *tuple = &flow->tuple;
    size_t originator = nidsd_flow_originator(flow);
    for (size_t role = 0; role < 2; role++) {
        connection->addresses[role] = tuple->addresses[role ^ originator];
        connection->ports[role] = tuple->ports[role ^ originator];
    }
    switch (tuple->protocol) {
    case IPPROTO_TCP:
        connection->proto = "tcp";
        break;
    case IPPROTO_UDP:
        connection->proto = "udp";
        break;
    case IPPROTO_ICMP:
    case IPPROTO_ICMPV6:
        connection->proto = "icmp";
        if (tuple->ports[0] == tuple->ports[1])
            connection->ports[1] = flow->icmp_code[originator];
        break;
    default:
        connection->proto = "unknown_transport";
        connection->ports[0] = connection->ports[1] = 0;
    }
}

void nidsd_row_connection(struct nidsd_row *row, unsigned column,
                          const struct nidsd_connection *connection)
{
    nidsd_row_bytes(row, column++, nidsd_uid_slice(&connection->uid));
    for (size_t role = 0; role < 2; role++) {
        nidsd_row_address(row, column++, &connection->addresses[role]);
        nidsd_row_count(row, column++, connection->ports[role]);
    }
}

void nidsd_row_begin(struct nidsd_making *making, struct nidsd_row *row, uint64_t time_ns)
{
    nidsd_row_start(row, &making->maker->kind, making->flow);
    nidsd_row_time(row, NIDSD_COLUMN_TS, time_ns);
    nidsd_connection_of(making->flow, &making->connection);
    nidsd_row_connection(row, NIDSD_COLUMN_UID, &making->connection);
}
