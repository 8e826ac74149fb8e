/* What rows keep across flows that may reach different workers. It outlasts a reload. */
#pragma once

#include <stdint.h>

struct nidsd_rows_shared {
    struct nidsd_dhcp_exchanges *exchanges;
    struct nidsd_ftp_transfers *transfers;
};

/* Each table takes its memory at its first use. NULL for want of memory. */
struct nidsd_dhcp_exchanges *nidsd_dhcp_exchanges_new(uint64_t hash_seed);
void nidsd_dhcp_exchanges_free(struct nidsd_dhcp_exchanges *table);
struct nidsd_ftp_transfers *nidsd_ftp_transfers_new(void);
void nidsd_ftp_transfers_free(struct nidsd_ftp_transfers *table);
