#include "rows/makers/ftp/ftp_transfers.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/hash.h"

enum {
    SLOTS = 16384
};

struct nidsd_ftp_transfers {
    pthread_mutex_t lock;
    struct nidsd_ftp_transfer *slots; /* a free one has port 0 */
};

struct nidsd_ftp_transfers *nidsd_ftp_transfers_new(void)
{
    struct nidsd_ftp_transfers *table = calloc(1, sizeof(*table));
    if (table)
        pthread_mutex_init(&table->lock, NULL);
    return table;
}

void nidsd_ftp_transfers_free(struct nidsd_ftp_transfers *table)
{
    if (!table)
        return;
    pthread_mutex_destroy(&table->lock);
    free(table->slots);
    free(table);
}

/* It has no secret seed, so that every run logs the same. A collision costs a row its fuid. */
static size_t place_of(const struct nidsd_ftp_transfer *transfer)
{
    return nidsd_hash_word(transfer->control_id << 13, transfer->port) % SLOTS;
}

bool nidsd_ftp_transfers_put(struct nidsd_ftp_transfers *table,
                             const struct nidsd_ftp_transfer *transfer)
{
    pthread_mutex_lock(&table->lock);
    if (!table->slots)
        table->slots = calloc(SLOTS, sizeof(*table->slots));
    bool has_room = table->slots != NULL;
    if (has_room)
        table->slots[place_of(transfer)] = *transfer;
    pthread_mutex_unlock(&table->lock);
    return has_room;
}

bool nidsd_ftp_transfers_take(struct nidsd_ftp_transfers *table,
                              struct nidsd_ftp_transfer *transfer)
{
    pthread_mutex_lock(&table->lock);
    struct nidsd_ftp_transfer *slot = table->slots ? &table->slots[place_of(transfer)] : NULL;
    bool found = slot && slot->port && slot->port == transfer->port &&
                 slot->control_id == transfer->control_id;
    if (found) {
        *transfer = *slot;
        slot->port = 0;
    }
    pthread_mutex_unlock(&table->lock);
    return found;
}
