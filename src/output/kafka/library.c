#include "output/kafka/library.h"

#include <dlfcn.h>

#include "base/error.h"

static void *find(void *handle, const char *name, const char **missing)
{
    void *function = dlsym(handle, name);
    if (!function)
        *missing = name;
    return function;
}

bool nidsd_rdkafka_load(struct nidsd_rdkafka *library, struct nidsd_error *err)
{
    void *handle = dlopen("librdkafka.so.1", RTLD_NOW);
    if (!handle)
        return nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED, "%s; install librdkafka1", dlerror());
    const char *missing = NULL;
#define X(name) library->name = find(handle, "rd_kafka_" #name, &missing);
    NIDSD_RDKAFKA_FUNCTIONS(X)
#undef X
    return !missing || nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED,
                                       "librdkafka is too old: it has no %s", missing);
}
