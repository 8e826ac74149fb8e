/* The back ends' settings. Most sit in a list with an item for each interface. */
#pragma once

#include "base/settings.h"
#include "capture/af_packet/setting_table.h"
#include "capture/af_xdp/setting_table.h"
#include "capture/dpdk/setting_table.h"
#include "capture/nfqueue/setting_table.h"
#include "capture/pcap/setting_table.h"

/* clang-format off */
#define NIDSD_CAPTURE_SETTINGS(X) \
    NIDSD_AF_PACKET_SETTINGS(X) \
    NIDSD_AF_XDP_SETTINGS(X) \
    NIDSD_DPDK_SETTINGS(X) \
    NIDSD_NFQUEUE_SETTINGS(X) \
    NIDSD_PCAP_SETTINGS(X)
/* clang-format on */

#define X(id, ...) NIDSD_CAPTURE_##id,
enum nidsd_capture_option {
    NIDSD_CAPTURE_SETTINGS(X) NIDSD_CAPTURE_OPTION_COUNT
};
#undef X

extern const struct nidsd_setting_info nidsd_capture_option_info[NIDSD_CAPTURE_OPTION_COUNT];

struct nidsd_port_config {
    const char *name;
    const struct nidsd_settings *settings;
    /* Positions in the back end's list: this interface's item, and "default". -1 for none. */
    int item;
    int default_item;
};

/* From the port's item, the default item or the table. It was checked before the link was opened.
 */
const char *nidsd_port_text(const struct nidsd_port_config *port, enum nidsd_capture_option id);
uint64_t nidsd_port_number(const struct nidsd_port_config *port, enum nidsd_capture_option id);
/* The same for a key of the item that is named by its last part, such as "threads". */
const char *nidsd_port_member(const struct nidsd_port_config *port, const char *list,
                              const char *member);
