/* The ledger as metrics: of the sensor, of each interface and of each worker. */
#include <stdlib.h>

#include "base/text.h"
#include "daemon/account/ledger.h"
#include "daemon/monitor/metrics.h"

enum {
    STAGE_SIZE = 32
};

struct account {
    const char *owner; /* the value of the label */
    char number[NIDSD_DECIMAL_SIZE + 1];
    struct nidsd_ledger ledger;
};

struct book {
    const char *prefix;
    const char *label; /* or NULL */
    bool before_workers;
    struct account *accounts;
    size_t count;
};

static void write_lines(struct nidsd_exposition *page, const struct book *book,
                        const struct account *account, enum nidsd_port_entry entry)
{
    size_t count = account->ledger.line_count - (book->before_workers ? NIDSD_SKIP_COUNT - 1 : 0);
    for (const struct nidsd_ledger_line *line = account->ledger.lines;
         line < account->ledger.lines + count; line++) {
        if (line->entry != entry)
            continue;
        struct nidsd_slice reason = nidsd_slice_text(line->name);
        char stage[STAGE_SIZE];
        nidsd_text_printable(stage, sizeof(stage), nidsd_slice_split(&reason, '.'));
        nidsd_expose(page,
                     NIDSD_LABELS({ book->label, account->owner }, { "stage", stage },
                                  { "reason", nidsd_slice_chars(reason) }),
                     line->count);
    }
}

static void write_book(struct nidsd_exposition *page, const struct book *book)
{
    const struct account *end = book->accounts + book->count;
    nidsd_expose_family(page, book->prefix, "seen_total", "Packets that arrived");
    for (const struct account *account = book->accounts; account < end; account++)
        nidsd_expose(page, NIDSD_LABELS({ book->label, account->owner }), account->ledger.seen);

    if (book->before_workers)
        nidsd_expose_family(page, book->prefix, "to_workers_total", "Packets given to a worker");
    else
        nidsd_expose_family(page, book->prefix, "inspected_total", "Packets inspected in full");
    for (const struct account *account = book->accounts; account < end; account++)
        nidsd_expose(page, NIDSD_LABELS({ book->label, account->owner }),
                     account->ledger.inspected);

    nidsd_expose_family(page, book->prefix, "lost_total", "Packets that never reached a worker");
    for (const struct account *account = book->accounts; account < end; account++)
        write_lines(page, book, account, NIDSD_ENTRY_LOST);

    nidsd_expose_family(page, book->prefix, "skipped_total", "Packets not inspected in full");
    for (const struct account *account = book->accounts; account < end; account++)
        write_lines(page, book, account, NIDSD_ENTRY_SKIPPED);
}

bool nidsd_metrics_write_ledgers(struct nidsd_exposition *page, const struct nidsd_totals *totals)
{
    struct account *accounts =
        calloc(nidsd_max(totals->interface_count, totals->workers), sizeof(*accounts));
    if (!accounts)
        return false;
    nidsd_ledger_draw_up(&accounts[0].ledger, &totals->all);
    write_book(page, &(struct book){ "nidsd_packets_", NULL, false, accounts, 1 });

    for (size_t i = 0; i < totals->interface_count; i++) {
        accounts[i].owner = totals->interfaces[i].name;
        nidsd_ledger_draw_up(&accounts[i].ledger, &totals->interfaces[i].counts);
    }
    write_book(page, &(struct book){ "nidsd_interface_packets_", "interface", true, accounts,
                                     totals->interface_count });

    for (unsigned i = 0; i < totals->workers; i++) {
        nidsd_text_decimal(accounts[i].number, i);
        accounts[i].owner = accounts[i].number;
        nidsd_ledger_draw_up(&accounts[i].ledger, &totals->by_worker[i]);
    }
    write_book(page, &(struct book){ "nidsd_worker_packets_", "worker", false, accounts,
                                     totals->workers });
    free(accounts);
    return true;
}
