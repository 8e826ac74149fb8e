/* dce_rpc.log: one row for each call, over TCP or UDP or in one of SMB's pipes. */
#include "base/text.h"
#include "proto/dcerpc/call.h"
#include "proto/smb/smb.h"
#include "rows/maker.h"
#include "rows/makers/dce_rpc/rpc_names.h"
#include "rows/phrase.h"

enum column {
    RTT = NIDSD_COMMON_COLUMN_COUNT,
    NAMED_PIPE,
    ENDPOINT,
    OPERATION,
    COLUMN_COUNT,
};

static const struct nidsd_column columns[COLUMN_COUNT] = {
    NIDSD_COMMON_COLUMNS,
    [RTT] = { "rtt", NIDSD_CELL_INTERVAL },
    [NAMED_PIPE] = { "named_pipe", NIDSD_CELL_STRING },
    [ENDPOINT] = { "endpoint", NIDSD_CELL_STRING },
    [OPERATION] = { "operation", NIDSD_CELL_STRING },
};

static const char unknown[] = "unknown-";

struct call {
    const struct nidsd_dcerpc_interface *interface; /* NULL if its bind was not seen */
    uint16_t opnum;
    bool is_answered;
    struct nidsd_slice pipe;
};

/* Windows makes these calls all the time, and Zeek's log leaves them out. */
static bool is_routine(const char *endpoint, struct nidsd_slice operation)
{
    if (strcmp(endpoint, "winreg") == 0)
        return nidsd_text_choice(operation, "BaseRegCloseKey|BaseRegGetVersion|BaseRegOpenKey|"
                                            "BaseRegQueryValue|BaseRegDeleteKeyEx|BaseRegEnumKey|"
                                            "OpenLocalMachine|OpenClassesRoot") >= 0;
    return nidsd_slice_is(operation, "RpcClosePrinter") ||
           nidsd_slice_is(operation, "NetrWkstaGetInfo");
}

static void write_row(struct nidsd_making *making, const struct nidsd_tx *tx,
                      const struct call *call)
{
    struct nidsd_row row;
    nidsd_row_begin(making, &row, tx->started_ns);
    uint64_t answered_ns = nidsd_making_data_ns(making, NIDSD_TO_CLIENT);
    if (call->is_answered && answered_ns >= tx->started_ns)
        nidsd_row_interval(&row, RTT, (int64_t)(answered_ns - tx->started_ns));
    nidsd_row_bytes_if_any(&row, NAMED_PIPE, call->pipe);

    const struct nidsd_rpc_endpoint *endpoint = NULL;
    char other_endpoint[sizeof(unknown) + NIDSD_DCERPC_UUID_LENGTH];
    if (call->interface) {
        char *uuid = stpcpy(other_endpoint, unknown);
        nidsd_dcerpc_uuid_text(uuid, call->interface->uuid);
        endpoint = nidsd_rpc_endpoint_find(uuid);
        nidsd_row_bytes(&row, ENDPOINT,
                        endpoint ? nidsd_slice_text(endpoint->name)
                                 : nidsd_slice_of(other_endpoint, sizeof(other_endpoint) - 1));
    }
    bool is_listed = endpoint && call->opnum < endpoint->operation_count;
    const char *name = is_listed ? endpoint->operations[call->opnum] : NULL;
    struct nidsd_slice operation =
        nidsd_name_or_number(name, unknown, call->opnum, making->rows->scratch);
    nidsd_row_bytes(&row, OPERATION, operation);
    if (endpoint && is_routine(endpoint->name, operation))
        nidsd_rows_emit_to(making->rows, NIDSD_ROWS_FOR_SCRIPTS, &row);
    else
        nidsd_rows_emit(making->rows, &row);
}

static void take_piped(struct nidsd_making *making, const struct nidsd_smb_tx *tx)
{
    const struct nidsd_smb_call *own = &tx->call;
    if (tx->kind != NIDSD_SMB_DCERPC || !own->fragments[NIDSD_TO_SERVER])
        return;
    struct call call = {
        .interface = own->first.has_interface ? &own->first.interface : NULL,
        .opnum = own->first.opnum,
        .is_answered = own->seen[NIDSD_TO_CLIENT],
        .pipe = nidsd_smb_text(tx, NIDSD_SMB_PATH),
    };
    write_row(making, &tx->head, &call);
}

static void take_bare(struct nidsd_making *making, const struct nidsd_dcerpc_call *own)
{
    const struct nidsd_dcerpc_state *state = making->parser->app->own;
    const struct nidsd_dcerpc_target *target = &own->targets[0];
    if (!nidsd_dcerpc_has_request(own))
        return;
    struct call call = {
        .interface = target->bound ? &target->context.interface : NULL,
        .opnum = target->opnum,
        .is_answered = own->messages[NIDSD_TO_CLIENT].fragments || own->is_refused,
        .pipe = nidsd_bytes_slice(&state->address),
    };
    write_row(making, &own->head, &call);
}

static void transaction(struct nidsd_making *making, struct nidsd_tx *tx)
{
    if (making->flow->app_id == NIDSD_APP_SMB)
        take_piped(making, (const struct nidsd_smb_tx *)tx);
    else
        take_bare(making, (const struct nidsd_dcerpc_call *)tx);
}

const struct nidsd_row_maker nidsd_maker_dce_rpc = {
    .kind = { NIDSD_ROW_DCE_RPC, "dce_rpc", columns, COLUMN_COUNT },
    .protocols = 1 << NIDSD_APP_DCERPC | 1 << NIDSD_APP_SMB,
    .transaction = transaction,
};
