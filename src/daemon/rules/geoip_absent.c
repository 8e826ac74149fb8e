/* In the place of geoip.c, for a build without libmaxminddb. */
#include "base/error.h"
#include "daemon/rules/geoip.h"

struct nidsd_geoip *nidsd_geoip_open(const char *path, struct nidsd_error *err)
{
    nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED, "%s: this build has no libmaxminddb", path);
    return NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
bool nidsd_geoip_find(void *user, const uint8_t *address, size_t length, char country[2])
{
    return false;
}

void nidsd_geoip_close(struct nidsd_geoip *geoip)
{
}
