/* The countries of addresses, from a database in MaxMind's format. */
#pragma once

#include <nidsd/nidsd.h>

struct nidsd_geoip;

/* NULL fills *err. */
struct nidsd_geoip *nidsd_geoip_open(const char *path, struct nidsd_error *err);
/* A nidsd_country_finder, whose user is the database. */
bool nidsd_geoip_find(void *user, const uint8_t *address, size_t length, char country[2]);
void nidsd_geoip_close(struct nidsd_geoip *geoip);
