#include "daemon/rules/geoip.h"

#include <errno.h>
#include <maxminddb.h>
#include <netinet/in.h>
#include <stdlib.h>

#include "base/error.h"
#include "daemon/rules/data_files.h"

struct nidsd_geoip {
    MMDB_s database;
};

struct nidsd_geoip *nidsd_geoip_open(const char *path, struct nidsd_error *err)
{
    if (!nidsd_check_regular(path, err))
        return NULL;
    struct nidsd_geoip *geoip = calloc(1, sizeof(*geoip));
    if (!geoip) {
        nidsd_error_memory(err);
        return NULL;
    }
    errno = 0;
    int status = MMDB_open(path, MMDB_MODE_MMAP, &geoip->database);
    if (status == MMDB_SUCCESS)
        return geoip;
    if (status == MMDB_OUT_OF_MEMORY_ERROR || errno == ENOMEM)
        nidsd_error_memory(err);
    else
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: %s", path,
                        status == MMDB_FILE_OPEN_ERROR ? strerror(errno) : MMDB_strerror(status));
    free(geoip);
    return NULL;
}

bool nidsd_geoip_find(void *user, const uint8_t *address, size_t length, char country[2])
{
    const struct nidsd_geoip *geoip = user;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } socket = { .v6 = { .sin6_family = length == sizeof(struct in_addr) ? AF_INET : AF_INET6 } };
    if (socket.any.sa_family == AF_INET)
        memcpy(&socket.v4.sin_addr, address, sizeof(socket.v4.sin_addr));
    else
        memcpy(&socket.v6.sin6_addr, address, sizeof(socket.v6.sin6_addr));

    int status;
    MMDB_lookup_result_s result = MMDB_lookup_sockaddr(&geoip->database, &socket.any, &status);
    MMDB_entry_data_s code;
    if (status != MMDB_SUCCESS || !result.found_entry ||
        MMDB_aget_value(&result.entry, &code,
                        (const char *const[]){ "country", "iso_code", NULL }) != MMDB_SUCCESS ||
        !code.has_data || code.type != MMDB_DATA_TYPE_UTF8_STRING || code.data_size != 2)
        return false;
    memcpy(country, code.utf8_string, 2);
    return true;
}

void nidsd_geoip_close(struct nidsd_geoip *geoip)
{
    if (geoip)
        MMDB_close(&geoip->database);
    free(geoip);
}
