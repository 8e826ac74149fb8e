/* Registered numbers, spelled as in Suricata's logs. Both return NULL for one without a name. */
#pragma once

#include <stdint.h>

const char *nidsd_ip_protocol_name(uint8_t number);
const char *nidsd_link_type_name(unsigned link_type);
