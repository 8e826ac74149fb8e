/* Seeds from capture files. */
#include "capture/file/input.h"
#include "tests/fuzz/seeds/seed.h"

SEED_WRAP(nidsd_input_open);

bool wrap_nidsd_input_open(struct nidsd_input *input, const char *path, struct nidsd_error *err)
{
    if (path)
        seed_save_file("capture_file", path);
    return real_nidsd_input_open(input, path, err);
}
