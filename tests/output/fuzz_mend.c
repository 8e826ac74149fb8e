/* Whatever a log holds, mending it twice changes no more than mending it once. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/destinations/appending.h"
#include "output/format.h"
#include "tests/support/fuzz.h"

static void check(const struct nidsd_format *format, const uint8_t *data, size_t size)
{
    const struct nidsd_framing *framing = nidsd_format_framing(format);
    int fd = memfd_create("log", MFD_CLOEXEC);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size)
        abort();
    char path[64];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    enum nidsd_mending outcome = nidsd_mend(fd, path, framing);
    off_t mended = lseek(fd, 0, SEEK_END);
    if (outcome == NIDSD_MEND_FAILED || (outcome == NIDSD_MEND_FOREIGN && mended != (off_t)size) ||
        nidsd_mend(fd, path, framing) != outcome || lseek(fd, 0, SEEK_END) != mended)
        abort();
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (size_t i = 0; nidsd_formats[i]; i++)
        check(nidsd_formats[i], data, size);
    check(&nidsd_format_pcap, data, size);
    return 0;
}
