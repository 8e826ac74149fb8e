#include "tests/fuzz/seeds/seed.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"

enum {
    MOST_SEEDS = 1500, /* of one process: a test that makes more has them from a generator */
    KEYS = 4096,
};

static const char *folder;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void find_folder(void)
{
    folder = getenv("NIDSD_FUZZ_SEEDS");
    folder = folder && *folder ? folder : NULL;
}

bool seeds_are_wanted(void)
{
    return folder != NULL;
}

bool seeds_lock(void)
{
    return folder && pthread_mutex_lock(&lock) == 0;
}

void seeds_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void seed_add(struct seed *seed, struct nidsd_slice bytes)
{
    bytes = nidsd_slice_first(bytes, SEED_SIZE - seed->length);
    memcpy(seed->bytes + seed->length, nidsd_slice_chars(bytes), bytes.length);
    seed->length += bytes.length;
}

void seed_add_text(struct seed *seed, const char *text)
{
    seed_add(seed, nidsd_slice_text(text));
}

void seed_add_number(struct seed *seed, uint64_t number, size_t size)
{
    while (size--)
        seed_add(seed, nidsd_slice_of(&(uint8_t){ number >> 8 * size }, 1));
}

void seed_add_piece(struct seed *seed, uint8_t control, struct nidsd_slice bytes)
{
    seed_add_number(seed, control, 1);
    seed_add_number(seed, nidsd_min(bytes.length, UINT16_MAX), 2);
    seed_add(seed, bytes);
}

/* A test of a full disk limits the size of files, and a write past that raises a signal. */
static bool may_write(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= SEED_SIZE;
}

static void write_file(const char *harness, uint64_t key, struct nidsd_slice bytes)
{
    char path[PATH_MAX];
    mkdir(folder, 0777);
    snprintf(path, sizeof(path), "%s/%s", folder, harness);
    mkdir(path, 0777);
    snprintf(path, sizeof(path), "%s/%s/%016llx", folder, harness, (unsigned long long)key);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return;
    if (write(fd, bytes.data, bytes.length) != (ssize_t)bytes.length)
        unlink(path);
    close(fd);
}

void seed_save_as(const char *harness, uint64_t key, struct nidsd_slice bytes)
{
    static _Atomic uint64_t recent_keys[KEYS];
    static atomic_uint count;
    if (!folder || !bytes.length)
        return;
    key = nidsd_hash_bytes(key, nidsd_slice_text(harness));
    if (atomic_exchange(&recent_keys[key % KEYS], key) == key || count++ >= MOST_SEEDS)
        return;
    int cause = errno;
    if (may_write())
        write_file(harness, key, nidsd_slice_first(bytes, SEED_SIZE));
    errno = cause;
}

void seed_save(const char *harness, struct nidsd_slice bytes)
{
    bytes = nidsd_slice_first(bytes, SEED_SIZE);
    if (folder)
        seed_save_as(harness, nidsd_hash_bytes(0, bytes), bytes);
}

void seed_save_file(const char *harness, const char *path)
{
    struct stat status;
    if (!folder || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > SEED_SIZE)
        return;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    uint8_t bytes[SEED_SIZE];
    ssize_t length = read(fd, bytes, sizeof(bytes));
    close(fd);
    if (length > 0)
        seed_save(harness, nidsd_slice_of(bytes, length));
}

uint8_t seed_profile(struct nidsd_slice bytes)
{
    return nidsd_hash_bytes(0, bytes) & FUZZ_PROFILE;
}

const char *seed_harness_of(const char *protocol)
{
    if (strcmp(protocol, "krb5") == 0)
        return "kerberos";
    if (strcmp(protocol, "doh2") == 0)
        return "http2";
    return strcmp(protocol, "ftp-data") == 0 ? NULL : protocol;
}
