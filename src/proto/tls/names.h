/* IANA's names for the numbers of TLS. Each is NULL for a number that has none. */
#pragma once

#include <stdint.h>

const char *nidsd_tls_cipher_name(uint16_t cipher);
const char *nidsd_tls_group_name(uint16_t group);
const char *nidsd_tls_alert_name(uint8_t alert);
