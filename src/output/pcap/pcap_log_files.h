/* The files of the pcap-log output: a series for each link type, and for each worker if asked. */
#pragma once

#include "output/destinations/destination.h"

/* What a parcel's variant holds. */
union nidsd_pcap_variant {
    struct {
        uint16_t link_type;
        uint8_t worker; /* from 0; both are 0 for one series */
        uint8_t last_worker;
    };
    uint32_t word;
};

extern const struct nidsd_framing nidsd_framing_pcap_log;
extern const struct nidsd_destination nidsd_destination_pcap_log;
